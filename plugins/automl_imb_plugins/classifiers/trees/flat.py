"""Scores rows with fitted trees as flat arrays, several times as fast as their libraries do.

Left to the libraries, a default model's whole prediction takes 1.7 to 3 times as long for one row, and 7 to 13 times as
long for 100,000.
"""

from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np

from automl_imb.contract import DataSummary
from automl_imb_plugins.classifiers.derived import CachesDerived
from automl_imb_plugins.classifiers.trees.layout import LAYERS
from automl_imb_plugins.lazy import loaded

# For one batch of fewer rows, flattening the trees and loading the compiled code cost more than they save. Without this
# wait, a default model's first prediction of one row takes 0.59 s instead of 0.02 s.
MANY_ROWS = 10_000
# After so many batches, more are likely to follow.
MANY_CALLS = 2
# Rows are sifted in blocks that stay in the processor's cache.
BLOCK_ROWS = 2048
# Sifting pays for a whole block, so fewer rows walk. Both ways are needed: with walking alone a default model's whole
# prediction of 100,000 rows takes 3.4 to 6 times as long, and with sifting alone that of one row about 3 times.
FEWEST_SIFTED_ROWS = BLOCK_ROWS // 5
# A split is busy if this share of the rows reaches it. For fewer, walking is quicker than sifting them all.
BUSY = 0.007


class Trees:
    """Adds up the leaves that rows reach in many trees.

    ``roots`` and ``outputs`` are by tree, and the other arrays by node.

    A tree adds its leaf's ``values`` to the outputs from its own on. A leaf is its own two ``children``. A row goes
    left if its cell is at most the threshold, or if its bit in ``codes`` is set. A category's threshold is -inf.
    ``sizes`` counts the training rows that reached each split.
    """

    def __init__(
        self,
        *,
        roots: np.ndarray,
        outputs: np.ndarray,
        children: np.ndarray,
        values: np.ndarray,
        columns: np.ndarray,
        thresholds: np.ndarray,
        codes: np.ndarray,
        sizes: np.ndarray,
    ) -> None:
        splits = children[:, 0] != np.arange(len(children))
        self._used_columns, columns = np.unique(columns * splits, return_inverse=True)
        self._tests = columns, np.where(splits, thresholds, 0.0), (codes * splits).astype(np.int64)
        links = np.column_stack([children, columns]).astype(np.uint32, order="C")
        values = np.ascontiguousarray(np.where(splits[:, None], 0.0, values))
        self._arrays = roots.astype(np.uint32), outputs.astype(np.uint32), values, links, *self._tests[1:]
        self._n_outputs = int(outputs.max()) + values.shape[1]
        self._busy_splits = np.flatnonzero(splits & (sizes >= BUSY * sizes.max()))

    def sums(self, X: np.ndarray) -> np.ndarray:
        """The sum of the trees' leaves, by row and output."""
        if len(X) < FEWEST_SIFTED_ROWS:
            totals = np.zeros((self._n_outputs, len(X)))
            loaded("classifiers.trees.walk").walk(
                np.ascontiguousarray(X.T[self._used_columns], float), *self._arrays, totals
            )
            return totals.T
        from automl_imb_plugins.classifiers.trees.sift import answer, sift  # numba is slow to import.

        starts, thresholds, codes, test_of = self._distinct_tests
        answers = np.empty((len(thresholds) + 1, BLOCK_ROWS // LAYERS), np.uint16)
        cells = np.zeros((len(self._used_columns), BLOCK_ROWS))
        totals = np.zeros((-(-len(X) // BLOCK_ROWS), self._n_outputs, BLOCK_ROWS))
        for number, total in enumerate(totals):
            block = X[number * BLOCK_ROWS : (number + 1) * BLOCK_ROWS]
            cells[:, : len(block)] = block.T[self._used_columns]
            answer(cells, starts, thresholds, codes, answers)
            sift(cells, *self._arrays, total, answers, test_of, len(self._busy_splits) + 1)
        return totals.swapaxes(1, 2).reshape(-1, self._n_outputs)[: len(X)]

    @cached_property
    def _distinct_tests(self) -> tuple[np.ndarray, ...]:
        """The busy splits' tests in order: where each column's begin, their thresholds and codes, and each node's."""
        nodes = self._busy_splits[np.lexsort([each[self._busy_splits] for each in reversed(self._tests)])]
        columns, thresholds, codes = tests = [each[nodes] for each in self._tests]
        new = np.ones(len(nodes), bool)
        test_of = np.full(len(self._tests[0]), -1, np.int32)
        new[1:] = np.any([each[1:] != each[:-1] for each in tests], axis=0)
        test_of[nodes] = new.cumsum() - 1
        return (
            np.searchsorted(columns[new], np.arange(len(self._used_columns) + 1)),
            thresholds[new],
            codes[new],
            test_of,
        )


def warm_up(library: str, data: DataSummary) -> None:
    """Import a library of trees. If its models will score large batches, compile the code for that."""
    import_module(library)
    if data.n_scored >= MANY_ROWS:
        zeros = dict.fromkeys(("roots", "outputs", "columns", "thresholds", "codes", "sizes"), np.zeros(1, int))
        Trees(children=np.zeros((1, 2), int), values=np.zeros((1, 1)), **zeros).sums(np.zeros((BLOCK_ROWS, 1)))


class Flattens(CachesDerived):
    """An estimator that flattens its trees once it meets a large batch, or several batches."""

    def _flatten(self) -> Trees | None:
        """Make the flat arrays, or return ``None`` if these trees do not fit them."""
        raise NotImplementedError

    def _flat_for(self, X: np.ndarray, fitted: object) -> Trees | None:
        """The flat trees, or ``None`` if the library is to score ``X``. Each fit must replace ``fitted``."""
        derived: dict[str, Any] = self._derived_from(fitted)
        if "flat" not in derived:
            derived["calls"] = derived.get("calls", 0) + 1
            if len(X) < MANY_ROWS and derived["calls"] <= MANY_CALLS:
                return None
            derived["flat"] = self._flatten()
        return derived["flat"]
