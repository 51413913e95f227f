"""What a model keeps of its training rows: a few typical ones to explain against, and counts to notice drift by."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.stats import rankdata

from automl_imb.errors import InputError
from automl_imb.schema.census import Bins, measures
from automl_imb.schema.column import Column
from automl_imb.schema.table import Table

BACKGROUND_ROWS = 128
# They are picked among so many rows, by so many columns.
CANDIDATES = 1000
MOST_COLUMNS = 100
FREQUENCIES = (1, 2, 4, 8)
# On a large table, so many cells are counted, but never fewer rows than the least.
COUNTED_CELLS = 1_000_000
LEAST_COUNTED_ROWS = 1000


@dataclass(frozen=True)
class TrainingData:
    """A summary of the training rows.

    Attributes
    ----------
    background
        Rows with their history. The leading ones, however many are taken, are typical of all.
    bins
        For each column in use.
    class_shares
        Those of all the rows, each counted once.
    explained
        By class, the number of walks that explanations need and their offsets, once found. They are not stored.
    """

    background: Table
    bins: Sequence[Bins]
    class_shares: np.ndarray
    explained: dict[Hashable, tuple[int, np.ndarray]] = field(default_factory=dict, compare=False)

    @classmethod
    def of(
        cls, columns: Sequence[Column], table: Table, y: np.ndarray | None = None, groups: np.ndarray | None = None
    ) -> TrainingData:
        """Without ``y``, the rows are taken to be of one class."""
        if len(table) < 2:
            raise InputError("The training rows must be two or more.")
        y = np.zeros(len(table), int) if y is None else y.astype(int)
        size = min(max(COUNTED_CELLS // len(columns), LEAST_COUNTED_ROWS), len(table))
        sample = np.random.default_rng(0).choice(len(table), size, replace=False)
        shares = np.bincount(y) / len(y)
        measured = zip(columns, measures(columns, table), strict=True)
        bins = [Bins.of(column, values, sample, y, groups) for column, values in measured]
        candidates = sample[:CANDIDATES]
        typical = candidates[_typical_first(table[candidates], y[candidates])]
        return cls(table[typical], bins, shares)


def _typical_first(table: Table, y: np.ndarray) -> np.ndarray:
    """Rows in such an order that each brings the ranks of those so far closest to all the rows' (kernel herding)."""
    columns = table.columns[:MOST_COLUMNS]
    ranks = np.array([rankdata(np.nan_to_num(each, nan=-np.inf)) for each in (y, *measures(columns, table))]).T
    # With both waves of each frequency, every row's traits have the same length, so no kind of row is favoured.
    angles = np.pi * ranks / len(ranks)
    traits = np.hstack([wave(each * angles) / np.sqrt(each) for each in FREQUENCIES for wave in (np.sin, np.cos)])
    traits -= traits.mean(axis=0)
    # By how much each row would add to the squared length of the chosen rows' summed traits.
    harm = (traits**2).sum(axis=1)
    chosen = []
    for _ in range(min(BACKGROUND_ROWS, len(table))):
        chosen.append(best := int(harm.argmin()))
        harm += 2 * traits @ traits[best]
        harm[best] = np.inf
    return np.array(chosen)
