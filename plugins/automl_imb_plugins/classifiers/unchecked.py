"""scikit-learn's estimators, predicting plain rows without the checks that take ten times as long as the answer."""

from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn import discriminant_analysis, neural_network, svm

from automl_imb_plugins.classifiers.base import against_rest, is_plain


class MLPClassifier(neural_network.MLPClassifier):
    def predict_proba(self, X: Any) -> np.ndarray:
        if self.activation != "relu" or not is_plain(self, X, fitted=True):
            return super().predict_proba(X)
        for weights, intercepts in zip(self.coefs_[:-1], self.intercepts_, strict=False):
            X = np.maximum(X @ weights + intercepts, 0)
        scores = X @ self.coefs_[-1] + self.intercepts_[-1]
        return against_rest(scores[:, 0]) if scores.shape[1] == 1 else softmax(scores, axis=1)


class _Linear:
    coef_: np.ndarray
    intercept_: np.ndarray

    def decision_function(self, X: Any) -> np.ndarray:
        if not is_plain(self, X, fitted=True):
            return super().decision_function(X)  # type: ignore[misc]
        scores = X @ self.coef_.T + self.intercept_
        return scores[:, 0] if scores.shape[1] == 1 else scores


class LinearSVC(_Linear, svm.LinearSVC):
    pass


class LinearDiscriminantAnalysis(_Linear, discriminant_analysis.LinearDiscriminantAnalysis):
    pass
