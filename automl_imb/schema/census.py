"""Counts how a table's rows fall into bins, column by column, so that later rows can be compared with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from automl_imb.schema.categories import MISSING
from automl_imb.schema.column import Column
from automl_imb.schema.table import DAYS_PLACE, Table, parts

# Each column's first bins. A value is new if training had it at most once, which is how often to expect unseen ones.
MISSING_BIN = 0
NEW_BIN = 1
FIRST_VALUE_BIN = 2
QUANTILES = np.array([0, 0.01, *np.linspace(0.05, 0.95, 19), 0.99, 1])
MOST_VALUES = 50


@dataclass(frozen=True)
class Bins:
    """One column's bins, and the ``counts`` of training rows by class and bin.

    ``edges`` holds the upper ends of a quantity's bins, or the codes of a category's commonest values. A last bin takes
    the rest. ``clustering`` says how many rows tell as much as one independent row does, of the column's gaps and of
    its values. It is above 1 where the rows of a group are alike.
    """

    edges: np.ndarray
    counts: np.ndarray
    clustering: np.ndarray

    @classmethod
    def of(
        cls, column: Column, values: np.ndarray, sample: np.ndarray, y: np.ndarray, groups: np.ndarray | None
    ) -> Bins:
        """From the ``sample`` of a column's `measures`. ``y`` holds each row's class by position."""
        if column.kind == "category":
            known = values >= 0
            sizes = np.bincount(values[known], minlength=1)
            edges = np.sort(np.argsort(-sizes, kind="stable")[: min(MOST_VALUES, np.count_nonzero(sizes > 1))])
            places = _places(column, edges, values[sample])
            places[known[sample] & (sizes[values[sample].clip(0)] == 1)] = NEW_BIN
        else:
            edges = _edges(values[sample])
            places = _places(column, edges, values[sample])
        counts = np.zeros((y.max() + 1, FIRST_VALUE_BIN + len(edges) + 1), int)
        np.add.at(counts, (y[sample], places), 1)
        if groups is None:
            return cls(edges, counts, np.ones(2))
        group = np.unique_inverse(groups[sample]).inverse_indices
        return cls(edges, counts, np.array([_clustering(each, group) for each in (places < FIRST_VALUE_BIN, places)]))

    def count(self, column: Column, values: np.ndarray) -> np.ndarray:
        """How many of these `measures` fall into each bin."""
        return np.bincount(_places(column, self.edges, values), minlength=self.counts.shape[1])


def measures(columns: Sequence[Column], table: Table) -> Iterator[np.ndarray]:
    """What is compared of each column: a number, a category's code, a date in days, or a text's different words.

    The column that holds the time is bound to move on, so only whether it is filled counts.
    """
    for column, (block, span) in zip(columns, parts(columns), strict=True):
        cells = getattr(table, block)
        if column.kind == "text":
            words = cells[:, span].getnnz(axis=1)
            yield np.where(words > 0, words, np.nan)
        elif column.kind == "clock":
            yield 0 * cells[:, span.start]
        else:
            yield cells[:, span.start + DAYS_PLACE * (column.kind == "date")]


def _clustering(values: np.ndarray, groups: np.ndarray) -> float:
    """The design effect: by what factor groups raise the variance of the values' mean."""
    centred, totals = values - values.mean(), np.bincount(groups, values - values.mean())
    return max(totals @ totals / (centred @ centred), 1.0) if centred.any() else 1.0


def _edges(values: np.ndarray) -> np.ndarray:
    filled = values[~np.isnan(values)]
    if not len(filled):
        return filled
    edges = np.unique(np.quantile(filled, QUANTILES, method="inverted_cdf"))
    return np.append(np.nextafter(edges[0], -np.inf), edges)


def _places(column: Column, edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    places = np.searchsorted(edges, values)
    if column.kind != "category":
        return np.where(np.isnan(values), MISSING_BIN, FIRST_VALUE_BIN + places)
    places = FIRST_VALUE_BIN + np.where(np.isin(values, edges), places, len(edges))
    return np.select([values == MISSING, values < MISSING], [MISSING_BIN, NEW_BIN], places)
