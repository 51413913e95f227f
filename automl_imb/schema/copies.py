"""Finds rows that were copied, which would otherwise be tested on after being trained on.

Tables of coarse columns repeat rows by nature. Those repeats recur in later data too, so they are left alone. Two
things tell copies from them. Where chance makes rows equal, it makes more of them nearly equal. And where chance
gives many rows twice, it gives some once and some three times.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
import pandas as pd

from automl_imb.schema.originals import at_common_precision, original_columns

FEWEST_DISTINCT_ROWS = 20
# With fewer of a class's rows repeated than this, the estimate hardly moves.
REPEATED_SHARE = 0.05
# The commonest class alone needs more, since accidents and balancing do not spare the rare ones.
COMMON_REPEATED_SHARE = 0.3
FEWEST_REPEATED = 3
# A few rows that are each repeated often count too, if their repeats are this share of the class.
SPARE_SHARE = 0.1
FEWEST_SPARE = 5
# So many of the repeated rows are compared with the table.
PROBES = 40
MOST_DIFFERENCES = 2
# A class holds copies if chance explains less than this share of the probes.
EXPLAINED_SHARE = 0.25
# A row is repeated beyond chance if its near neighbours lead one to expect fewer twins than this.
UNLIKELY_TWINS = 0.02
# If this share of the rare rows recurs with another label, equal rows are plainly common by nature.
OFTEN_CONTRADICTED = 0.25
STANDARD_ERRORS = 2.5
# Balancing brings a class to this share of the largest, and leaves it under this share of that one's single rows.
BALANCED_SIZES = (0.25, 1.1)
FEWER_SINGLE = 0.5
# In a class that was not copied, even by nature no more than half of the different rows recur.
SPARED_SINGLE = 0.5
# In the commonest class, a row that occurs this many times as often as the usual repeated one is a default.
DEFAULT_ROW = 20
HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def find_copies(columns: Sequence[np.ndarray], y: np.ndarray) -> np.ndarray | None:
    """A number for each row that it shares with its copies, or ``None`` if no row was copied."""
    if len(columns) < 2:  # The values of one column repeat by nature.
        return None
    parts = (_Rows(part, y) for part in original_columns(columns))
    found = [copies for rows in parts if not rows.repeat_by_nature and (copies := rows.copies()) is not None]
    if found:
        return min(found, key=lambda copies: len(pd.unique(copies)))
    return _Rows([at_common_precision(values) for values in columns], y).copies()


def shares_before_oversampling(
    columns: Sequence[np.ndarray], y: np.ndarray, originals: np.ndarray
) -> np.ndarray | None:
    """The classes' shares of the rows that are no copies, if the commonest class was plainly spared the copying."""
    sizes = np.bincount(y[originals])
    commonest = y == sizes.argmax()
    occurrences = np.unique(hash_rows([values[commonest] for values in columns]), return_counts=True)[1]
    spared = sizes.max() == commonest.sum() and np.mean(occurrences == 1) > SPARED_SINGLE
    return sizes / sizes.sum() if spared else None


def is_aggregated(columns: Sequence[np.ndarray], y: np.ndarray) -> bool:
    """Whether each row occurs once with each of its labels, as in a table of counts."""
    rows = _Rows(columns, y)
    return len(rows.counts) == len(y) and rows.contradicted > OFTEN_CONTRADICTED


def hash_rows(columns: Sequence[np.ndarray]) -> np.ndarray:
    hashes = np.zeros(len(columns[0]), np.uint64)
    for values in columns:
        hashes = hashes * HASH_FACTOR + pd.util.hash_array(values, categorize=False)
    return hashes


class _Rows:
    """A table's distinct rows, with their labels. ``kinds`` says which of them each row is."""

    def __init__(self, columns: Sequence[np.ndarray], y: np.ndarray) -> None:
        self.columns = columns
        self.y = y
        self.hashes = hash_rows(columns)
        self.kinds = pd.factorize(self.hashes * HASH_FACTOR + y.astype(np.uint64))[0]
        self.counts = np.bincount(self.kinds)

    @cached_property
    def contradicted(self) -> float:
        """The share of the rarest class's rows that recur with another label, which copying does not bring about."""
        rare = self.y == np.bincount(self.y).argmin()
        return float(pd.Index(self.hashes[rare]).isin(self.hashes[~rare]).mean())

    @property
    def repeat_by_nature(self) -> bool:
        """Whether the labels show that. In a table too narrow to have near neighbours, one contradiction does."""
        return self.contradicted > (OFTEN_CONTRADICTED if len(self.columns) > MOST_DIFFERENCES else 0)

    def copies(self) -> np.ndarray | None:
        counts = self.counts
        if len(counts) == len(self.y) or len(counts) < FEWEST_DISTINCT_ROWS:
            return None
        first = np.unique(self.kinds, return_index=True)[1]
        classes = self.y[first]
        neighbours = _Neighbours([*self.columns, self.y], first)
        copied = np.zeros(len(counts), bool)
        rarest_first = np.argsort(np.bincount(classes), kind="stable").tolist()
        for code in rarest_first:
            own = classes == code
            repeated = np.flatnonzero(own & (counts > 1))
            alone_and_common = code == rarest_first[-1] and not copied.any()
            if not _are_many(counts[own], alone_and_common):
                continue
            # Where the columns settle the label, a class can be confined to a few rows without any balancing.
            if (
                _is_uneven(counts[own])
                or (self.contradicted and _is_balanced(counts, classes, code))
                or not (self.repeat_by_nature or neighbours.explain(repeated))
            ):
                usual = counts[repeated] < DEFAULT_ROW * np.median(counts[repeated])
                copied[repeated] = usual | (code != rarest_first[-1])
        if not copied.any():
            return None
        return np.where(copied[self.kinds], self.kinds, len(counts) + np.arange(len(self.y)))


def _are_many(counts: np.ndarray, alone_and_common: bool) -> bool:
    """Whether a class's repeats are enough to move an estimate. ``counts`` says how often each of its rows occurs."""
    repeated = np.count_nonzero(counts > 1)
    if alone_and_common:
        return bool(repeated >= max(COMMON_REPEATED_SHARE * len(counts), FEWEST_REPEATED))
    spare = counts.sum() - len(counts)
    widespread = repeated >= max(REPEATED_SHARE * len(counts), FEWEST_REPEATED)
    return bool(widespread or spare >= max(SPARE_SHARE * counts.sum(), FEWEST_SPARE))


def _is_uneven(counts: np.ndarray) -> bool:
    """Whether some number of repeats is commoner than any random sample could make it.

    If ``n[k]`` rows occur ``k`` times in a sample, ``k n[k]^2`` is at most about ``(k + 1) n[k - 1] n[k + 1]``.
    """
    occurring = np.bincount(counts, minlength=3)
    times = int(occurring[2:].argmax()) + 2
    fewer, these, more = np.append(occurring, 0)[times - 1 : times + 2] + 0.5
    excess = np.log(times * these**2 / ((times + 1) * fewer * more))
    return bool(excess > np.log(2) + STANDARD_ERRORS * np.sqrt(4 / these + 1 / fewer + 1 / more))


def _is_balanced(counts: np.ndarray, classes: np.ndarray, code: int) -> bool:
    """Whether a class looks oversampled: far fewer of its rows are single than of the most varied class."""
    distinct = np.bincount(classes)
    single = np.bincount(classes, counts == 1) / distinct
    sizes = np.bincount(classes, counts)
    varied = distinct.argmax()
    balanced = BALANCED_SIZES[0] <= sizes[code] / sizes[varied] <= BALANCED_SIZES[1]
    return bool(balanced and single[code] < FEWER_SINGLE * single[varied])


class _Neighbours:
    """Tells from the rows that nearly equal a row how many should equal it by chance."""

    def __init__(self, columns: Sequence[np.ndarray], distinct_rows: np.ndarray) -> None:
        self.columns = columns
        self.distinct_rows = distinct_rows

    def explain(self, repeated: np.ndarray) -> bool:
        """Whether chance can have repeated these of the distinct rows."""
        probes = repeated[:: len(repeated) // PROBES + 1]
        explained = accumulate(int(self._expected_twins(row) >= UNLIKELY_TWINS) for row in probes)
        return any(count > EXPLAINED_SHARE * len(probes) for count in explained)

    @cached_property
    def _coded(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each column's codes and their frequencies. The finest columns come first, since they rule most rows out."""
        codes = [pd.factorize(values[self.distinct_rows])[0].astype(np.int32) + 1 for values in self.columns]
        return sorted(((each, np.bincount(each)) for each in codes), key=lambda pair: pair[1].max())

    def _expected_twins(self, row: int) -> float:
        """Each near row counts by the odds that its differing cells would have had this row's values."""
        others = np.delete(np.arange(len(self.distinct_rows)), row)
        differences = np.zeros(len(others), np.int8)
        odds = np.ones(len(others))
        for codes, frequencies in self._coded:
            differs = codes[others] != codes[row]
            alike = frequencies[codes[row]] - 1
            odds[differs] *= min(alike / (len(codes) - alike), 1)
            differences += differs
            near = (differences <= MOST_DIFFERENCES) & (odds > 0)
            others, differences, odds = others[near], differences[near], odds[near]
        return float(odds.sum())
