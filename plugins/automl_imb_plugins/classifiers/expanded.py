"""A linear model on an expanded basis."""

from typing import Any

import numpy as np
from sklearn.base import clone

from automl_imb_plugins.classifiers.base import LogOddsClassifier

BLOCK_ROWS = 20_000


class ExpandedClassifier(LogOddsClassifier):
    """``basis`` and then ``classifier``. Unlike a ``Pipeline``, it takes ``sample_weight`` and predicts in blocks."""

    def __init__(self, basis: Any, classifier: Any) -> None:
        self.basis, self.classifier = basis, classifier

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "ExpandedClassifier":
        X, codes, weights = self._training_rows(X, y, sample_weight)
        self.basis_ = clone(self.basis)
        self.classifier_ = clone(self.classifier).fit(self.basis_.fit_transform(X), codes, sample_weight=weights)
        return self

    def _scores(self, X: np.ndarray) -> np.ndarray:
        blocks = (self.basis_.transform(X[start : start + BLOCK_ROWS]) for start in range(0, len(X), BLOCK_ROWS))
        return np.concatenate([self.classifier_.decision_function(block) for block in blocks]).reshape(len(X), -1)
