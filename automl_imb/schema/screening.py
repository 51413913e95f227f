"""Sets aside the columns, and joins the rows, that would flatter the estimate."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from automl_imb.errors import InputError, listing
from automl_imb.schema.column import Column
from automl_imb.schema.copies import find_copies, shares_before_oversampling
from automl_imb.schema.ids import why_id
from automl_imb.schema.leaks import LeakSearch

CONSTANT = "it never varies"


@dataclass(frozen=True)
class Screened:
    """The columns to use, a reason for each that is left out or is suspect, and what `find_copies` and
    `shares_before_oversampling` gave."""

    columns: list[Column]
    left_out: dict[str, str]
    suspect: dict[str, str]
    copies: np.ndarray | None
    original_shares: np.ndarray | None

    @property
    def notes(self) -> list[str]:
        notes = [
            f"Left out {name!r}: {why}. To use it, name it in --keep (keep=)."
            for name, why in self.left_out.items()
            if why != CONSTANT
        ]
        if constant := [name for name, why in self.left_out.items() if why == CONSTANT]:
            notes.append(f"Left out columns that never vary: {listing(constant, 10)}.")
        if self.suspect:
            notes.append(
                f"Kept {listing(self.suspect, 10)}, which alone can tell the classes apart almost perfectly. "
                "Check that this is known before the label is."
            )
        if self.copies is not None:
            repeats = len(self.copies) - len(np.unique(self.copies))
            notes.append(f"{repeats:,} rows are copies of others; copies share a fold.")
        return notes


def screen(
    columns: Sequence[Column],
    values: Mapping[str, np.ndarray],
    flags: Mapping[str, np.ndarray],
    y: np.ndarray,
    positive: int,
    keep: Collection[str],
) -> Screened:
    """Screen training columns. Those in ``keep`` are left out only if they never vary."""
    left_out = {column.name: CONSTANT for column in columns if _is_constant(values[column.name])}

    def remaining() -> list[Column]:
        return [column for column in columns if column.name not in left_out]

    def find_ids(rows: np.ndarray | slice) -> dict[str, str]:
        reasons = {column.name: why_id(column, values[column.name][rows], y[rows]) for column in remaining()}
        return {name: why for name, why in reasons.items() if why}

    # Copies may have been given ids of their own, and an id that was copied with its row looks like none.
    ids = find_ids(slice(None))
    compared = [values[column.name] for column in remaining() if column.name not in ids]
    copies = find_copies(compared, y)
    shares = None
    originals = np.arange(len(y))
    if copies is not None:
        originals = np.sort(np.unique(copies, return_index=True)[1])
        shares = shares_before_oversampling(compared, y, originals)
        ids = find_ids(originals) | ids
    left_out |= {name: why for name, why in ids.items() if name not in keep}

    search = LeakSearch(y, originals, positive)
    suspect: dict[str, str] = {}
    for column in remaining():
        if finding := search.examine(column, values[column.name], flags.get(column.name)):
            (left_out if finding.restates and column.name not in keep else suspect)[column.name] = finding.reason
    screened = Screened(remaining(), left_out, suspect, copies, shares)
    if not screened.columns:
        raise InputError(" ".join(["No column is left to learn from.", *screened.notes]))
    return screened


def _is_constant(values: np.ndarray) -> bool:
    same = pd.isna(values) if pd.isna(values[0]) else values == values[0]
    return bool(same.all())
