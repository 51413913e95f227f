"""Decision trees on a `Tensor`, and the tables of steps and of values that they can stand for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from automl_imb.contract.tensor import Tensor, apply

# ONNX's number for the test "at most".
AT_MOST = 0


class Tree(NamedTuple):
    """A tree that adds one of its ``leaves`` to the column ``output``. The other arrays are by split, the root first.

    A row goes ``left`` if its cell is at most the threshold, or if it is NaN and ``missing_left`` is set. A child of 0
    or more is a split, and any other is the leaf ``~child``.
    """

    columns: np.ndarray
    thresholds: np.ndarray
    missing_left: np.ndarray
    left: np.ndarray
    right: np.ndarray
    leaves: np.ndarray
    output: int = 0


def sum_of_trees(X: Tensor, trees: Sequence[Tree]) -> Tensor:
    trees = [tree if len(tree.columns) else _stump(tree) for tree in trees]
    n_splits, n_leaves = np.array([(len(tree.columns), len(tree.leaves)) for tree in trees]).T
    first_split, first_leaf = n_splits.cumsum() - n_splits, n_leaves.cumsum() - n_leaves

    def joined(name: str, dtype: type = int) -> np.ndarray:
        return np.concatenate([getattr(tree, name) for tree in trees]).astype(dtype)

    links: dict[str, list[int]] = {}
    for side, children in (("true", joined("left")), ("false", joined("right"))):
        places = np.where(
            children < 0, ~children + first_leaf.repeat(n_splits), children + first_split.repeat(n_splits)
        )
        links |= {f"nodes_{side}nodeids": places.tolist(), f"nodes_{side}leafs": (children < 0).astype(int).tolist()}
    outputs = np.array([tree.output for tree in trees])
    return apply(
        "TreeEnsemble",
        X,
        n_targets=int(outputs.max()) + 1,
        tree_roots=first_split.tolist(),
        nodes_featureids=joined("columns").tolist(),
        nodes_splits=joined("thresholds", float),
        nodes_modes=np.full(n_splits.sum(), AT_MOST, np.uint8),
        nodes_missing_value_tracks_true=joined("missing_left").tolist(),
        leaf_targetids=outputs.repeat(n_leaves).tolist(),
        leaf_weights=joined("leaves", float),
        **links,
    )


class Steps(NamedTuple):
    """A function of one ``column``: a cell up to the first of the rising ``edges`` gets the first of ``values``.

    A cell above all the edges gets the last, so there is one more value than edges. NaN gets ``missing``.
    """

    column: int
    edges: np.ndarray
    values: np.ndarray
    missing: float

    @classmethod
    def of_table(cls, column: int, keys: np.ndarray, values: np.ndarray, other: float, missing: float) -> Steps:
        """A cell that equals one of the rising ``keys`` gets its value, and any other gets ``other``."""
        keys = np.asarray(keys, float)
        edges = np.column_stack([np.nextafter(keys, -np.inf), keys]).ravel()
        return cls(column, edges, np.append(np.column_stack([np.full(len(keys), other), values]), other), missing)


def stepped(X: Tensor, functions: Sequence[Steps]) -> Tensor:
    """A column for each function. Each is a binary search, so a long table costs little."""
    return sum_of_trees(X, [_search_tree(each, output) for output, each in enumerate(functions)])


def _search_tree(steps: Steps, output: int) -> Tree:
    """The root sends NaN to a leaf of its own. Split ``i + 1`` tests edge ``i``."""
    count = len(steps.edges)
    left, right = np.empty((2, count + 1), int)

    def subtree(low: int, high: int) -> int:
        if low == high:
            return ~low
        middle = (low + high) // 2
        left[middle + 1], right[middle + 1] = subtree(low, middle), subtree(middle + 1, high)
        return middle + 1

    left[0], right[0] = subtree(0, count), ~(count + 1)
    columns, thresholds = np.full(count + 1, steps.column), np.append(np.inf, steps.edges)
    return Tree(columns, thresholds, np.zeros(count + 1), left, right, np.append(steps.values, steps.missing), output)


def _stump(tree: Tree) -> Tree:
    """ONNX has no tree that is only a leaf."""
    zero = np.zeros(1, int)
    return Tree(zero, zero, zero, ~zero, ~(zero + 1), tree.leaves.repeat(2), tree.output)
