"""Fitted trees as flat arrays, which score a large batch several times as fast as their libraries do."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

import numpy as np

from automl_imb.contract import DataSummary

# For fewer rows, flattening the trees and loading the compiled code cost more than they save.
MANY_ROWS = 10_000
# The most nodes that a byte can number.
SMALL_TREE = 255
# A split on a category has the bits of the codes that go left in ``codes``.
TEST = np.dtype([("column", np.int64), ("threshold", float), ("missing_left", np.int64), ("codes", np.int64)])


class Trees:
    """Each of ``trees`` is its first output and, by node: children, the four fields of `TEST`, and leaf values.

    Nodes are numbered within their tree, with parents first. A leaf's children are negative.
    """

    def __init__(self, trees: Iterable[tuple[Any, ...]]) -> None:
        outputs, children, *fields, values = zip(*trees, strict=True)
        self.starts, self.outputs = np.cumsum([0, *map(len, children)]), np.array(outputs)
        self.children, self.values = np.concatenate(children).astype(np.int32), np.concatenate(values)
        tests = np.empty(len(self.values), TEST)
        for name, field in zip(TEST.names or (), fields, strict=True):
            tests[name] = np.concatenate(field)
        tests[self.children[:, 0] < 0] = 0
        # Boosted trees repeat their tests, and each is then made once.
        distinct, self.test_of = np.unique(tests.view(f"V{TEST.itemsize}"), return_inverse=True)
        self.tests = distinct.view(TEST)

    def sums(self, X: np.ndarray) -> np.ndarray:
        """The sum of the trees' leaves, by row and output."""
        from automl_imb_plugins.classifiers import tree_walk  # numba is slow to import.

        small = np.diff(self.starts).max() <= SMALL_TREE
        add, step = (tree_walk.sweep, tree_walk.SWEPT_ROWS) if small else (tree_walk.deal, tree_walk.DEALT_ROWS)
        totals = np.zeros((self.outputs.max() + self.values.shape[1], len(X)))
        trees = self.starts, self.outputs, self.children, self.tests, self.test_of, self.values
        for first in range(0, len(X), step):
            add(np.array(X[first : first + step].T, float, order="C"), *trees, totals, first)
        return totals.T


def warm_up(library: str, data: DataSummary) -> None:
    """Import a library of trees. If its models will score large batches, compile both ways of doing so."""
    import_module(library)
    for nodes in (1, SMALL_TREE + 1) if data.n_scored >= MANY_ROWS else ():
        leaves = 0, np.full((nodes, 2), -1), *np.zeros((len(TEST.names or ()), nodes)), np.zeros((nodes, 1))
        Trees([leaves]).sums(np.zeros((1, 1)))


class Flattens:
    """An estimator that flattens its trees once it meets a large batch. The flat copy is never stored."""

    def _flatten(self) -> Trees | None:
        raise NotImplementedError

    def _flat_for(self, X: np.ndarray, fitted: object) -> Trees | None:
        """``fitted`` is what holds the trees; a new fit replaces it."""
        if len(X) < MANY_ROWS:
            return None
        if getattr(self, "_flat", (None,))[0] is not fitted:
            self._flat = fitted, self._flatten()
        return self._flat[1]

    def __getstate__(self) -> dict[str, Any]:
        state: Any = super().__getstate__()
        return {name: value for name, value in state.items() if name != "_flat"}
