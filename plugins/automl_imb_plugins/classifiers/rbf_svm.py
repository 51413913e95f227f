"""An RBF support vector machine whose distances and kernels are shared between fits."""

from typing import Any

import numpy as np
from sklearn.svm import SVC

from automl_imb.contract import Cache, uncached
from automl_imb_plugins.classifiers.base import ScoringClassifier
from automl_imb_plugins.classifiers.kernels import kernel_sums, squared_distances

KERNEL_ROWS = 4500


class RBFSVMClassifier(ScoringClassifier):
    """scikit-learn's ``SVC`` on a kernel matrix computed by BLAS, each class against the rest.

    Parameters
    ----------
    C : float, default=1.0
    gamma : float, "scale" or "auto", default="scale"
        As in ``SVC``.
    """

    def __init__(self, C: float = 1.0, gamma: float | str = "scale") -> None:
        self.C, self.gamma = C, gamma

    def fit(self, X: Any, y: Any, sample_weight: Any = None, cache: Cache = uncached) -> "RBFSVMClassifier":
        X, codes, weights = self._training_rows(X, y, sample_weight)
        named = {"scale": 1 / (X.shape[1] * (X.var() or 1)), "auto": 1 / X.shape[1]}
        self.gamma_ = float(named.get(self.gamma, self.gamma))  # type: ignore[arg-type]
        self.centre_ = X.mean(axis=0)  # Distances between centred rows lose fewer digits.
        X, svm = X - self.centre_, SVC(C=self.C, gamma=self.gamma_)
        matrix = X
        if len(X) <= KERNEL_ROWS:
            distances = cache(("distances", len(X)), lambda: squared_distances(X, X))
            matrix, svm.kernel = cache(("rbf", len(X), self.gamma_), lambda: self._kernel(distances)), "precomputed"
        targets = self._targets(codes)
        coefficients, self.intercept_ = np.zeros(targets.shape), np.zeros(len(targets))
        for at, target in enumerate(targets):
            svm.fit(matrix, target, sample_weight=None if sample_weight is None else weights)
            coefficients[at, svm.support_], self.intercept_[at] = svm.dual_coef_[0], svm.intercept_[0]
        support = coefficients.any(axis=0)
        self.support_vectors_, self.dual_coef_ = X[support], coefficients[:, support]
        return self

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return kernel_sums(X - self.centre_, self.support_vectors_, self.dual_coef_.T, self._kernel) + self.intercept_

    def _kernel(self, distances: np.ndarray) -> np.ndarray:
        exponents = -self.gamma_ * distances
        return np.exp(exponents, out=exponents)
