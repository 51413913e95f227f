"""Tests whether shares of rows differ between two samples, and says in words how a column has changed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from automl_imb.schema.census import FIRST_VALUE_BIN, MISSING_BIN, NEW_BIN, Bins
from automl_imb.schema.column import Column

# The least change that counts, as Cohen's h: from 50% to 55%, from 10% to 13%, or from nothing to 0.25%.
LEAST_SIZE = 0.1
# More rows than this would make the test slower, and no more sure of a change that counts.
MOST_TESTED_ROWS = 100_000


@dataclass(frozen=True)
class Change:
    """The largest difference in some share of the rows. ``words`` describe it, if it is drift."""

    is_drift: bool
    size: float
    words: str


@dataclass(frozen=True)
class Shares:
    """For each of ``subjects``, such as "is missing", its share of two samples that have so many independent rows."""

    subjects: Sequence[str]
    before: np.ndarray
    now: np.ndarray
    rows_before: float
    rows_now: float

    @property
    def sizes(self) -> np.ndarray:
        before, now = (2 * np.arcsin(np.sqrt(each.clip(0, 1))) for each in (self.before, self.now))
        return np.abs(now - before)

    def are_drift(self, level: float) -> np.ndarray:
        """Whether each difference is large enough to matter, and beyond chance by Fisher's exact test."""
        rows_before, rows_now = (round(min(each, MOST_TESTED_ROWS)) for each in (self.rows_before, self.rows_now))
        drift = self.sizes >= LEAST_SIZE
        if drift.any():
            now = np.rint(self.now[drift] * rows_now)
            shape = rows_before + rows_now, np.rint(self.before[drift] * rows_before) + now, rows_now
            drift[drift] = 2 * np.minimum(hypergeom.cdf(now, *shape), hypergeom.sf(now - 1, *shape)) < level
        return drift

    def describe(self, at: int) -> str:
        return f"{self.subjects[at]} in {percent(self.now[at])} of the rows, against {percent(self.before[at])} before"


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.0995 or not share else f"{100 * share:.2g}%"


def column_change(column: Column, bins: Bins, before: np.ndarray, now: np.ndarray, level: float) -> Change:
    """How a column has changed, from its counts by bin. The chance of a false alarm is at most ``level``."""
    edges, (gap_clustering, value_clustering) = bins.edges, bins.clustering

    def shares(subjects: Sequence[str], early: np.ndarray, late: np.ndarray, among: slice, clustering: float) -> Shares:
        rows_before, rows_now = before[among].sum(), now[among].sum()
        return Shares(subjects, early / rows_before, late / rows_now, rows_before / clustering, rows_now / clustering)

    gaps, filled, everything = [MISSING_BIN, NEW_BIN], slice(FIRST_VALUE_BIN, None), slice(None)
    # Fewer new values than expected is no drift: the training rows themselves have none.
    late = np.array([now[MISSING_BIN], max(now[NEW_BIN], before[NEW_BIN] * now.sum() / before.sum())])
    parts = [shares(["is missing", "has a new value"], before[gaps], late, everything, gap_clustering)]
    if column.kind == "category":
        subjects = [f"is {column.words[int(code)]!r}" for code in edges]
        parts.append(shares(subjects, before[filled][:-1], now[filled][:-1], everything, value_clustering))
    elif before[filled].any() and now[filled].any():
        early, late = (counts[filled].sum() - counts[filled].cumsum()[:-1] for counts in (before, now))
        parts.append(shares([_above(column, edge) for edge in edges], early, late, filled, value_clustering))
    # The commonest values were picked among all, so all count as tested.
    tests = len(gaps) + (len(column.words) if column.kind == "category" else len(edges))
    return largest_change(parts, level / tests)


def largest_change(parts: Sequence[Shares], level: float) -> Change:
    """The largest change that is drift, or else the largest of all. ``level`` is that of each single test."""
    changes = [
        Change(bool(is_drift), float(size), part.describe(at) if is_drift else "")
        for part in parts
        for at, (is_drift, size) in enumerate(zip(part.are_drift(level), part.sizes, strict=True))
    ]
    return max(changes, key=lambda change: (change.is_drift, round(change.size, 9)))


def _above(column: Column, edge: float) -> str:
    if column.kind == "date":
        return f"is after {pd.Timestamp(np.datetime64(int(edge // 1), 'D')).date()}"
    return f"has over {edge:.0f} different words" if column.kind == "text" else f"is above {edge:.6g}"
