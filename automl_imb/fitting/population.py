"""Makes sure that the rows stand for those that the model will meet: in their class shares, weights and costs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from automl_imb.errors import InputError
from automl_imb.fitting.settings import Settings
from automl_imb.schema.column import Column
from automl_imb.schema.copies import is_aggregated
from automl_imb.schema.dataset import Dataset
from automl_imb.schema.labels import RARE_SHARE
from automl_imb.schema.leaks import LeakSearch
from automl_imb.schema.values import TRUTHS, key

# Copies that change some class's share by less than this factor are left to count.
OVERSAMPLED = 1.5
# Past this many cells, repeating rows would cost too much memory.
MOST_REPEATED_CELLS = 100_000_000

Costs = dict[str, np.ndarray]


def prevalence_in_use(data: Dataset, settings: Settings, notes: list[str]) -> Any:
    """The ``prevalence`` setting, or failing that the class shares that an oversampled table had before."""
    given = settings.params["prevalence"]
    positive = data.classes.labels.tolist()[data.classes.positive]
    shares = np.bincount(data.y) / len(data.y)
    if given is not None:
        if not isinstance(given, Mapping) and settings.params["pos_label"] is None and shares.min() > RARE_SHARE:
            if TRUTHS.get(key(positive)) is False:
                raise InputError("No class is rare in this table. Name the one that the prevalence is of in pos_label.")
            notes.append(f"Took the prevalence to be that of {positive!r}. If it is another class's, set pos_label.")
        return given
    original = data.original_shares
    if original is None or data.weights is not None or np.abs(np.log(shares / original)).max() < np.log(OVERSAMPLED):
        return None
    notes.append(
        f"Without the copies {original[data.classes.positive]:.1%} of the rows are {positive!r}, so the probabilities "
        "and the estimate are for that share. For another, set the prevalence."
    )
    return dict(zip(data.classes.labels.tolist(), original.tolist(), strict=True))


def check_costs(data: Dataset, costs: Costs, settings: Settings) -> None:
    """Refuse a cost that gives the label away, since the rule would read it."""
    kept = {key(name) for name in np.atleast_1d(settings.params["keep"] or [])}
    for name, values in costs.items():
        search = LeakSearch(data.y, np.arange(len(data.y)), data.classes.positive)
        finding = search.examine(Column(name, "number"), values, None)
        if finding and finding.restates and key(name) not in kept:
            raise InputError(
                f"The cost {name!r} cannot be known when a row is decided: {finding.reason}. Use what is at stake in "
                "every row, such as its amount. If it is known beforehand, name it in --keep (keep=)."
            )


def with_counts_spread(data: Dataset, costs: Costs, settings: Settings, notes: list[str]) -> tuple[Dataset, Costs]:
    """A table of counts as the rows that were counted.

    Otherwise a fold would hold out all of a cell's positives while training on all of its negatives.
    """
    counts = data.weights
    if counts is None or (counts % 1).any() or counts.max() == 1 or data.groups is not None or data.time is not None:
        return data, costs
    columns = [*data.table.numbers.T, *data.table.codes.T]
    if data.table.counts is not None or not is_aggregated(columns, data.y):
        return data, costs
    own_folds = any(not isinstance(settings.params[each], str | int | None) for each in ("outer_cv", "inner_cv"))
    if own_folds or counts.sum() * len(columns) > MOST_REPEATED_CELLS:
        notes.append("The weights look like counts of rows, which folds cannot divide. Pass the rows, or a sample.")
        return data, costs
    rows = np.arange(len(counts)).repeat(counts.astype(int))
    notes.append(f"The weights look like counts, so the {len(counts):,} rows were repeated to make {len(rows):,}.")
    spread = replace(data, table=data.table[rows], y=data.y[rows], weights=None)
    return spread, {name: values[rows] for name, values in costs.items()}
