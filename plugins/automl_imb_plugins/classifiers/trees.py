"""Fitted trees as flat arrays, which score a large batch several times as fast as their libraries do."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

# For fewer rows, flattening the trees and loading the compiled code cost more than they save.
MANY_ROWS = 10_000


class Trees(NamedTuple):
    """``roots`` has each tree's first node and first output; the other fields have an entry a node.

    A leaf's children are negative. A split on a category has the bits of the codes that go left in ``left_codes``.
    """

    roots: np.ndarray
    children: np.ndarray
    features: np.ndarray
    thresholds: np.ndarray
    missing_left: np.ndarray
    left_codes: np.ndarray
    values: np.ndarray

    @classmethod
    def joined(cls, trees: Iterable[tuple[Any, ...]]) -> "Trees":
        """From each tree's first output and its nodes' fields, with children numbered from its own root."""
        outputs, children, *rest = zip(*trees, strict=True)
        starts = np.cumsum([0, *map(len, children)])[:-1]
        moved = [np.where(each < 0, -1, each + start) for each, start in zip(children, starts, strict=True)]
        dtypes = np.int64, np.int32, float, bool, np.int64, float
        fields = (np.concatenate(each).astype(dtype, "C") for each, dtype in zip([moved, *rest], dtypes, strict=True))
        return cls(np.column_stack([starts, outputs]), *fields)

    def sums(self, X: np.ndarray) -> np.ndarray:
        """The sum of the trees' leaves, by row and output."""
        from automl_imb_plugins.classifiers.tree_walk import add_leaves  # numba is slow to import.

        totals = np.zeros((self.roots[:, 1].max() + self.values.shape[1], len(X)))
        add_leaves(np.require(X, float, ["C", "W"]), *self, totals)
        return totals.T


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
