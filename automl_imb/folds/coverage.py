"""Tells the user which rows the folds leave out, with their true counts."""

import numpy as np

from automl_imb.errors import listing
from automl_imb.folds.splits import Folds
from automl_imb.schema.dataset import Dataset


def coverage_notes(data: Dataset, final: Folds, outer: Folds, outer_is_given: bool) -> list[str]:
    """``final`` holds the final search's folds, and ``outer`` those behind the estimate."""
    notes, tested, validated = [], _held_out_in(data, outer), _held_out_in(data, final)
    if outer and not tested.all():
        why = "outer_cv tests no others" if outer_is_given else _why_left_out(data, outer, tested)
        notes.append(f"The estimate is from {_counted(data, tested)}: {why}.")
        if len(untested := np.setdiff1d(np.arange(len(data.classes)), data.y[tested])):
            notes.append(
                f"The estimate leaves out {listing(data.classes.labels[untested])}, of which no row was tested."
            )
        if outer_is_given:
            notes.append(
                "The estimate's models never saw their test rows, but the model that ships is chosen and fitted on all "
                "rows, those included. Do not evaluate it on them; to keep rows apart, leave them out of the fit."
            )
    if not validated.all() and (validated != tested).any():
        notes.append(f"The model was chosen, and its threshold set, on {_counted(data, validated)}.")
    return notes


def _held_out_in(data: Dataset, folds: Folds) -> np.ndarray:
    held_out = np.zeros(len(data.y), bool)
    for _, rows in folds:
        held_out[rows] = True
    return held_out


def _counted(data: Dataset, rows: np.ndarray) -> str:
    positive = data.y == data.classes.positive
    return f"{rows.sum():,} of {len(rows):,} rows, with {positive[rows].sum():,} of {positive.sum():,} positives"


def _why_left_out(data: Dataset, folds: Folds, tested: np.ndarray) -> str:
    assert data.time is not None  # Folds of any other kind hold out every row.
    early = data.time < min(data.time[held_out].min() for _, held_out in folds)
    why = f"{early.sum():,} are earlier than any that was tested"
    if later := (~tested & ~early).sum():
        cause = "are in windows that could not be used"
        if data.groups is not None:
            cause = f"have a group or a copy among their window's training rows, or {cause}"
        why += f", and {later:,} {cause}"
    return why
