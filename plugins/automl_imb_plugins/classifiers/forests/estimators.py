"""scikit-learn's forests, predicting without the thread pool and checks that cost more than a small tree does."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import ensemble
from sklearn.tree._tree import Tree
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from automl_imb.contract import far_origin
from automl_imb_plugins.classifiers.base import FLOATS, is_plain
from automl_imb_plugins.classifiers.trees.flat import Flattens, Trees
from automl_imb_plugins.classifiers.trees.layout import MISSING


class _Direct(Flattens):
    estimators_: list[Any]
    classes_: np.ndarray
    n_estimators: int
    # What is taken from each column before the trees see it, if any lies too far from zero for single precision.
    origin_: np.ndarray | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        if not (getattr(self, "warm_start", False) and hasattr(self, "estimators_")):
            numbers = X if is_plain(self, X) else check_array(X, True, dtype=FLOATS, ensure_all_finite="allow-nan")
            self.origin_ = None if sparse.issparse(numbers) else far_origin(numbers)
        return super().fit(self._moved(X), y, sample_weight)  # type: ignore[misc]

    def apply(self, X: Any) -> np.ndarray:
        return super().apply(self._moved(X))  # type: ignore[misc]

    def decision_path(self, X: Any) -> tuple[Any, np.ndarray]:
        return super().decision_path(self._moved(X))  # type: ignore[misc]

    def _moved(self, X: Any) -> Any:
        return X if self.origin_ is None else X - self.origin_

    def check_loaded(self) -> None:
        classes = {tree.tree_.max_n_classes for tree in self.estimators_}
        if len(self.estimators_) != self.n_estimators or classes != {len(self.classes_)}:
            raise ValueError("a forest lacks some of its trees, or they have other classes")

    def predict_proba(self, X: Any) -> np.ndarray:
        if not is_plain(self, X, fitted=True):
            check_is_fitted(self)
            X = validate_data(self, X, reset=False, dtype=FLOATS, ensure_all_finite="allow-nan")
        rows = np.ascontiguousarray(self._moved(X), np.float32)
        flat = self._flat_for(rows, self.estimators_[-1])
        votes = flat.sums(rows) if flat else sum(tree.tree_.predict(rows) for tree in self.estimators_)
        return np.asarray(votes) / len(self.estimators_)

    def __getstate__(self) -> dict[str, Any]:
        """The trees as one of them and a few long arrays, which are far quicker to store than an object each."""
        state = super().__getstate__()
        if trees := state.get("estimators_"):
            parts = [each.tree_.__getstate__() for each in trees]
            state["estimators_"] = {
                "first": trees[0],
                "each": np.array([(each.random_state, each.tree_.max_depth, each.tree_.node_count) for each in trees]),
                "nodes": np.concatenate([part["nodes"] for part in parts], dtype=parts[0]["nodes"].dtype),
                "values": np.concatenate([part["values"] for part in parts]),
            }
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if isinstance(packed := state.get("estimators_"), dict):
            state = {**state, "estimators_": list(_unpacked(**packed))}
        super().__setstate__(state)  # type: ignore[misc]

    def _flatten(self) -> Trees:
        trees = [each.tree_ for each in self.estimators_]
        counts = np.array([tree.node_count for tree in trees])

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(tree, name) for tree in trees])

        roots, children = counts.cumsum() - counts, np.array([joined("children_left"), joined("children_right")])
        return Trees(
            roots=roots,
            outputs=np.zeros(len(trees), int),
            children=np.where(children < 0, np.arange(counts.sum()), children + roots.repeat(counts)).T,
            values=joined("value")[:, 0],
            columns=joined("feature"),
            thresholds=joined("threshold"),
            codes=joined("missing_go_to_left").astype(np.int64) << MISSING,
            sizes=joined("n_node_samples"),
        )


def _unpacked(first: Any, each: np.ndarray, nodes: np.ndarray, values: np.ndarray) -> Iterator[Any]:
    shape = first.tree_.n_features, first.tree_.n_classes, first.tree_.n_outputs
    for (seed, depth, count), end in zip(each.tolist(), each[:, 2].cumsum(), strict=True):
        tree, own = copy.copy(first), slice(end - count, end)
        tree.random_state, tree.tree_ = seed, Tree(*shape)
        tree.tree_.__setstate__({"max_depth": depth, "node_count": count, "nodes": nodes[own], "values": values[own]})
        yield tree


class ExtraTreesClassifier(_Direct, ensemble.ExtraTreesClassifier):
    pass


class RandomForestClassifier(_Direct, ensemble.RandomForestClassifier):
    pass
