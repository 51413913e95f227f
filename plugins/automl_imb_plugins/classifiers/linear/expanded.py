"""A linear model on an expanded basis."""

from functools import cache
from typing import Any

import numpy as np
from scipy.interpolate import BSpline
from sklearn.base import BaseEstimator, TransformerMixin, clone

from automl_imb_plugins.classifiers.base import LogOddsClassifier

# An expanded row is many times as wide, so rows are expanded in blocks.
BLOCK_ROWS = 20_000


class ExpandedClassifier(LogOddsClassifier):
    """Fits ``classifier`` on the features that ``basis`` makes.

    Unlike a ``Pipeline``, it takes ``sample_weight`` and predicts in blocks.
    """

    def __init__(self, basis: Any, classifier: Any) -> None:
        self.basis = basis
        self.classifier = classifier

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> ExpandedClassifier:
        X, codes, weights = self._training_rows(X, y, sample_weight)
        self.basis_ = clone(self.basis)
        self.classifier_ = clone(self.classifier).fit(self.basis_.fit_transform(X), codes, sample_weight=weights)
        return self

    def _scores(self, X: np.ndarray) -> np.ndarray:
        blocks = (self.basis_.transform(X[start : start + BLOCK_ROWS]) for start in range(0, len(X), BLOCK_ROWS))
        return np.concatenate([self.classifier_.decision_function(block) for block in blocks]).reshape(len(X), -1)


class Splines(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Quadratic B-splines of each column with over two values, flat outside its range.

    Unlike scikit-learn's transformer, its fitted state holds none of SciPy's private objects, so it can be stored.
    """

    def __init__(self, n_knots: int = 4) -> None:
        self.n_knots = n_knots

    def fit(self, X: np.ndarray, y: Any = None) -> Splines:
        low = X.min(axis=0)
        high = X.max(axis=0)
        self.curved_ = ((low < X) & (high > X)).any(axis=0)
        self.low_ = low[self.curved_]
        self.range_ = (high - low)[self.curved_]
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        curves = _basis(self.n_knots)(np.clip((X[:, self.curved_] - self.low_) / self.range_, 0, 1))
        return np.hstack([curves.reshape(len(X), -1), X[:, ~self.curved_]])


@cache
def _basis(n_knots: int) -> BSpline:
    return BSpline(np.arange(-2, n_knots + 2) / (n_knots - 1), np.eye(n_knots + 1), 2)
