"""An RBF support vector machine whose distances and kernels are shared between fits."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.svm import SVC

from automl_imb.contract import Cache, uncached
from automl_imb_plugins.classifiers.base import ScoringClassifier, require_shapes
from automl_imb_plugins.classifiers.kernels.matrices import LazyKernel, distance_matrix, kernel_sums
from automl_imb_plugins.limits import KERNEL_ROWS

# With more columns, computing all the distances once is quicker than computing those that each kernel needs.
WIDE_COLUMNS = 50


class RBFSVMClassifier(ScoringClassifier):
    """The model of scikit-learn's ``SVC``, for each class against the rest.

    It is fitted by ``SVC`` past 4,500 rows, and where a huge ``C`` needs more than 2,000 steps a row.

    Parameters
    ----------
    C : float, default=1.0
    gamma : float, "scale" or "auto", default="scale"
        As in ``SVC``.
    """

    def __init__(self, C: float = 1.0, gamma: float | str = "scale") -> None:
        self.C = C
        self.gamma = gamma

    def fit(self, X: Any, y: Any, sample_weight: Any = None, cache: Cache = uncached) -> RBFSVMClassifier:
        X, codes, weights = self._training_rows(X, y, sample_weight)
        spread = (cache(("variance", len(X)), X.var) or 1) if self.gamma == "scale" else 1
        self.gamma_ = float(1 / (X.shape[1] * spread) if self.gamma in ("scale", "auto") else self.gamma)
        if not (self.C > 0 and self.gamma_ > 0):
            raise ValueError(f"C and gamma must be positive, not {self.C!r} and {self.gamma!r}.")
        # A repeated row is the same problem as one row with the sum of their weights.
        self.centre_, X, codes, which = cache(("distinct", len(X)), partial(_distinct, X, codes))
        targets = self._targets(codes)
        weights = np.bincount(which, weights)
        coefficients = np.zeros(targets.shape)
        self.intercept_ = np.full(len(targets), np.nan)
        if len(X) <= KERNEL_ROWS:
            from automl_imb_plugins.classifiers.kernels.smo import solve  # numba is slow to import.

            kernel = cache(("rbf", len(which), self.gamma_), lambda: self._kernel(X, cache))
            for at, target in enumerate(targets):
                self.intercept_[at] = solve(*kernel, np.where(target, self.C, -self.C) * weights, coefficients[at])
        for at in np.flatnonzero(np.isnan(self.intercept_)).tolist():
            svm = SVC(C=self.C, gamma=self.gamma_).fit(X, targets[at], sample_weight=weights)
            coefficients[at] = 0
            coefficients[at, svm.support_] = svm.dual_coef_[0]
            self.intercept_[at] = svm.intercept_[0]
        support = coefficients.any(axis=0)
        self.support_vectors_ = X[support]
        self.dual_coef_ = coefficients[:, support]
        return self

    def check_loaded(self) -> None:
        n_vectors = len(self.support_vectors_)
        require_shapes(
            self,
            centre_=(self.n_features_in_,),
            support_vectors_=(n_vectors, self.n_features_in_),
            dual_coef_=(self._n_scores, n_vectors),
            intercept_=(self._n_scores,),
        )

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return kernel_sums(X - self.centre_, self.support_vectors_, self.dual_coef_, self.gamma_) + self.intercept_

    def _kernel(self, X: np.ndarray, cache: Cache) -> LazyKernel:
        distances = cache(("distances", len(X)), lambda: distance_matrix(X)) if X.shape[1] > WIDE_COLUMNS else None
        return LazyKernel.of(X, self.gamma_, distances)


def _distinct(X: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, ...]:
    """The rows' centre, the distinct rows less that, their classes, and which of them each row is.

    Centred rows lose fewer digits in single precision.
    """
    centre = X.mean(axis=0)
    first = np.arange(len(X))
    which = first
    if len(np.unique(X[:, 0])) < len(X):
        rows = np.ascontiguousarray(np.column_stack([X, codes]))
        _, first, which = np.unique(rows.view(f"V{rows.strides[0]}").ravel(), return_index=True, return_inverse=True)
    return centre, X[first] - centre, codes[first], which


def compile_solver() -> None:
    RBFSVMClassifier().fit([[0.0], [1.0]], [0, 1]).predict([[0.0]])
