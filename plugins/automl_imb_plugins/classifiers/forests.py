"""scikit-learn's forests, predicting without the thread pool and checks that cost more than a small tree does."""

from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.utils.validation import check_is_fitted, validate_data

from automl_imb_plugins.classifiers.base import is_plain
from automl_imb_plugins.classifiers.trees import Flattens, Trees


class _Direct(Flattens):
    estimators_: list[Any]

    def predict_proba(self, X: Any) -> np.ndarray:
        if not is_plain(self, X, fitted=True):
            check_is_fitted(self)
            X = validate_data(self, X, reset=False, dtype=np.float32, ensure_all_finite="allow-nan")
        rows = np.ascontiguousarray(X, np.float32)
        flat = self._flat_for(rows, self.estimators_[-1])
        votes = flat.sums(rows) if flat else sum(tree.tree_.predict(rows) for tree in self.estimators_)
        return np.asarray(votes) / len(self.estimators_)

    def _flatten(self) -> Trees:
        return Trees(
            (
                0,
                np.column_stack([tree.children_left, tree.children_right]),
                tree.feature,
                tree.threshold,
                tree.missing_go_to_left,
                np.zeros(tree.node_count),
                tree.value[:, 0],
            )
            for tree in (each.tree_ for each in self.estimators_)
        )


class ExtraTreesClassifier(_Direct, ensemble.ExtraTreesClassifier):
    pass


class RandomForestClassifier(_Direct, ensemble.RandomForestClassifier):
    pass
