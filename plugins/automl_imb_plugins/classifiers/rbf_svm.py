"""An RBF support vector machine whose distances and kernels are shared between fits."""

from typing import Any

import numpy as np
from sklearn.svm import SVC

from automl_imb.contract import Cache, uncached
from automl_imb_plugins.classifiers.base import ScoringClassifier
from automl_imb_plugins.classifiers.kernels import distance_blocks, kernel_sums
from automl_imb_plugins.limits import KERNEL_ROWS

# With fewer columns, distances are quicker to compute again than to keep.
WIDE = 50
# While gamma times the rows' squared lengths is below this, single precision gives the kernel to five digits.
NEAR = 100


class RBFSVMClassifier(ScoringClassifier):
    """The model of scikit-learn's ``SVC``, for each class against the rest. Past 4,500 rows it is fitted by ``SVC``.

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
        spread = (X.var() or 1) if self.gamma == "scale" else 1
        self.gamma_ = float(1 / (X.shape[1] * spread) if self.gamma in ("scale", "auto") else self.gamma)
        if not (self.C > 0 and self.gamma_ > 0):
            raise ValueError(f"C and gamma must be positive, not {self.C!r} and {self.gamma!r}.")
        self.centre_ = X.mean(axis=0)  # Distances between centred rows lose fewer digits.
        # A repeated row is the same problem as one row with the sum of their weights.
        first, which = cache(("distinct", len(X)), lambda: _distinct(X, codes))
        X, targets, weights = X[first] - self.centre_, self._targets(codes[first]), np.bincount(which, weights)
        coefficients, self.intercept_ = np.zeros(targets.shape), np.zeros(len(targets))
        if len(X) <= KERNEL_ROWS:
            from automl_imb_plugins.classifiers.smo import solve  # numba is slow to import.

            kernel = cache(("rbf", len(X), self.gamma_), lambda: self._matrix(X, cache))
            for at, target in enumerate(targets):
                self.intercept_[at] = solve(kernel, np.where(target, self.C, -self.C) * weights, coefficients[at])
        else:
            for at, target in enumerate(targets):
                svm = SVC(C=self.C, gamma=self.gamma_).fit(X, target, sample_weight=weights)
                coefficients[at, svm.support_], self.intercept_[at] = svm.dual_coef_[0], svm.intercept_[0]
        support = coefficients.any(axis=0)
        self.support_vectors_, self.dual_coef_ = X[support], coefficients[:, support]
        return self

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return kernel_sums(X - self.centre_, self.support_vectors_, self.dual_coef_.T, self._kernel) + self.intercept_

    def _matrix(self, X: np.ndarray, cache: Cache) -> np.ndarray:
        """In single precision, as LIBSVM keeps it."""
        from automl_imb_plugins.classifiers.gram import decay

        if X.shape[1] > WIDE or self.gamma_ * np.einsum("ij,ij->i", X, X).max() > NEAR:
            blocks: Any = distance_blocks(X, X)
            blocks = cache(("distances", len(X)), lambda: list(blocks)) if X.shape[1] > WIDE else blocks
        else:
            blocks = distance_blocks(X, X, np.float32)
        matrix, start = np.empty((len(X), len(X)), np.float32), 0
        for block in blocks:
            decay(block.ravel(), self.gamma_, matrix[start : (start := start + len(block))].ravel())
        np.fill_diagonal(matrix, 1)
        return matrix

    def _kernel(self, distances: np.ndarray) -> np.ndarray:
        exponents = -self.gamma_ * distances
        return np.exp(exponents.clip(-60, 0, out=exponents), out=exponents)  # Smaller numbers are slow.


def _distinct(X: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of equal rows, and for every row the number of its set."""
    rows = np.ascontiguousarray(np.column_stack([X, codes]))
    return np.unique(rows.view(f"V{rows.strides[0]}").ravel(), return_index=True, return_inverse=True)[1:]


def compile_solver() -> None:
    RBFSVMClassifier().fit([[0.0], [1.0]], [0, 1])
