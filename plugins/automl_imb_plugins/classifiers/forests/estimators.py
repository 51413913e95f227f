"""scikit-learn's forests, scored by compiled code and safe from columns that lie far from zero."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn import ensemble
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from automl_imb.contract import far_origin
from automl_imb_plugins.classifiers.base import FLOATS, is_plain
from automl_imb_plugins.classifiers.forests.packed import unpacked_trees
from automl_imb_plugins.classifiers.trees.flat import Flattens, Trees
from automl_imb_plugins.classifiers.trees.layout import MISSING


class _FlatForest(Flattens):
    """What is added to each of scikit-learn's forests."""

    estimators_: list[Any]
    classes_: np.ndarray
    n_estimators: int
    # What is taken from each column before the trees see it, if any lies too far from zero for single precision.
    origin_: np.ndarray | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        if not (getattr(self, "warm_start", False) and hasattr(self, "estimators_")):
            numbers = X if is_plain(self, X) else check_array(X, True, dtype=FLOATS, ensure_all_finite="allow-nan")
            self.origin_ = None if sparse.issparse(numbers) else far_origin(numbers)
        return super().fit(self._from_origin(X), y, sample_weight)  # type: ignore[misc]

    def apply(self, X: Any) -> np.ndarray:
        return super().apply(self._from_origin(X))  # type: ignore[misc]

    def decision_path(self, X: Any) -> tuple[Any, np.ndarray]:
        return super().decision_path(self._from_origin(X))  # type: ignore[misc]

    def _from_origin(self, X: Any) -> Any:
        return X if self.origin_ is None else X - self.origin_

    def check_loaded(self) -> None:
        classes = {tree.tree_.max_n_classes for tree in self.estimators_}
        if len(self.estimators_) != self.n_estimators or classes != {len(self.classes_)}:
            raise ValueError("a forest lacks some of its trees, or they have other classes")

    def predict_proba(self, X: Any) -> np.ndarray:
        if not is_plain(self, X, fitted=True):
            check_is_fitted(self)
            X = validate_data(self, X, reset=False, dtype=FLOATS, ensure_all_finite="allow-nan")
        rows = np.ascontiguousarray(self._from_origin(X), np.float32)
        if flat := self._flat_for(rows, self.estimators_[-1]):
            return flat.sums(rows) / len(self.estimators_)
        votes = sum(tree.predict_proba(rows, check_input=False) for tree in self.estimators_)
        return np.asarray(votes) / len(self.estimators_)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if isinstance(packed := state.get("estimators_"), dict):
            state = {**state, "estimators_": list(unpacked_trees(**packed))}
        super().__setstate__(state)  # type: ignore[misc]

    def _flatten(self) -> Trees:
        trees = [each.tree_ for each in self.estimators_]
        counts = np.array([tree.node_count for tree in trees])

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(tree, name) for tree in trees])

        roots = counts.cumsum() - counts
        children = np.array([joined("children_left"), joined("children_right")])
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


class ExtraTreesClassifier(_FlatForest, ensemble.ExtraTreesClassifier):
    """Extremely randomised trees, with scikit-learn's parameters."""


class RandomForestClassifier(_FlatForest, ensemble.RandomForestClassifier):
    """A random forest, with scikit-learn's parameters."""
