"""scikit-learn's forests, predicting without the thread pool and checks that cost more than a small tree does."""

from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.utils.validation import check_is_fitted, validate_data


class _Direct:
    estimators_: list[Any]

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=np.float32, order="C", ensure_all_finite="allow-nan")
        return np.asarray(sum(tree.tree_.predict(rows) for tree in self.estimators_)) / len(self.estimators_)


class ExtraTreesClassifier(_Direct, ensemble.ExtraTreesClassifier):
    pass


class RandomForestClassifier(_Direct, ensemble.RandomForestClassifier):
    pass
