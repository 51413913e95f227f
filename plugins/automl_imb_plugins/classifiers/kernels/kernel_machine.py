"""Kernel regression on the class labels, with a learnt metric."""

from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit

from automl_imb_plugins.classifiers.base import ScoringClassifier, require_shapes
from automl_imb_plugins.classifiers.kernels.matrices import decayed, distance_matrix, kernel_sums

MOST_ROWS = 10_000
NEWTON_STEPS = 5
INTERCEPT_VARIANCE = 4.0
# Rows within this share of the mean distance count as one. The Laplace kernel has no slope there.
SAME_ROW = 1e-3
# Newton's step divides by the curvature, which vanishes where the model is sure.
LEAST_CURVATURE = 1e-4


class KernelMachineClassifier(ScoringClassifier):
    """Kernel ridge regression that stretches the features along which its own prediction changes.

    This is the recursive feature machine of Radhakrishnan, Beaglehole, Pandit and Belkin (Science 383, 2024). Time
    grows with the cube of the rows, and more than 10,000 are refused.

    Parameters
    ----------
    gamma : float, default=1.0
        How fast the kernel falls, in units of the mean distance between rows.
    alpha : float, default=0.2
        The ridge penalty.
    rounds : int, default=1
        How often the metric is learnt anew from the mean outer product of the gradients.
    diagonal : bool, default=True
        Whether the metric only rescales the features, or also rotates them.
    kernel : {"laplace", "gaussian"}, default="laplace"
    amplitude : float, default=0.0
        If positive, the last fit has a logistic loss: the mode of a Gaussian process with this variance.
    """

    def __init__(
        self,
        gamma: float = 1.0,
        alpha: float = 0.2,
        rounds: int = 1,
        diagonal: bool = True,
        kernel: str = "laplace",
        amplitude: float = 0.0,
    ) -> None:
        self.gamma = gamma
        self.alpha = alpha
        self.rounds = rounds
        self.diagonal = diagonal
        self.kernel = kernel
        self.amplitude = amplitude

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> KernelMachineClassifier:
        if self.kernel not in ("laplace", "gaussian"):
            raise ValueError(f"kernel must be 'laplace' or 'gaussian', not {self.kernel!r}.")
        X, codes, weights = self._training_rows(X, y, sample_weight)
        if len(X) > MOST_ROWS:
            raise ValueError(f"{len(X):,} rows are too many for a kernel machine; the limit is {MOST_ROWS:,}.")
        self.centre_ = X.mean(axis=0)
        self.metric_ = np.ones(X.shape[1])
        targets = self._targets(codes).T.astype(float)
        self.intercept_ = np.average(targets, axis=0, weights=weights)
        for rounds_left in range(self.rounds, -1, -1):
            self.rows_ = self._stretched(X).astype(np.float32)  # Single precision halves the time.
            distances = distance_matrix(self.rows_, root=self.kernel == "laplace")
            self.scale_ = float(distances.mean()) or 1.0
            gram = decayed(distances, self.gamma / self.scale_)
            if rounds_left or not self.amplitude:
                self.dual_coef_ = _solve(gram, self.alpha / weights, targets - self.intercept_)
            if rounds_left:
                self._learn_metric(gram, distances, weights)
        if self.amplitude:
            self._fit_logistic(self.amplitude * gram + INTERCEPT_VARIANCE, targets, weights)
        elif targets.shape[1] == 1:
            self.intercept_ = self.intercept_ - 0.5
        return self

    def check_loaded(self) -> None:
        n_rows, n_axes = self.rows_.shape
        require_shapes(
            self,
            centre_=(self.n_features_in_,),
            metric_=(n_axes,) if self.metric_.ndim == 1 else (self.n_features_in_, n_axes),
            rows_=(n_rows, self.n_features_in_ if self.metric_.ndim == 1 else n_axes),
            dual_coef_=(n_rows, self._n_scores),
            intercept_=(self._n_scores,),
        )

    def _scores(self, X: np.ndarray) -> np.ndarray:
        rate = self.gamma / self.scale_
        root = self.kernel == "laplace"
        return kernel_sums(self._stretched(X), self.rows_, self.dual_coef_.T, rate, root) + self.intercept_

    def _stretched(self, X: np.ndarray) -> np.ndarray:
        return (X - self.centre_) * self.metric_ if self.metric_.ndim == 1 else (X - self.centre_) @ self.metric_

    def _learn_metric(self, gram: np.ndarray, distances: np.ndarray, weights: np.ndarray) -> None:
        slopes = gram
        if self.kernel == "laplace":
            slopes = np.divide(gram, distances, out=np.zeros_like(gram), where=distances > SAME_ROW * self.scale_)
        gradients = np.vstack(
            [
                (slopes @ (self.rows_ * dual[:, None]) - (slopes @ dual)[:, None] * self.rows_)
                * weights[:, None] ** 0.5
                for dual in self.dual_coef_.T
            ]
        )
        gradients = gradients * self.metric_ if self.metric_.ndim == 1 else gradients @ self.metric_.T
        if not gradients.any():
            return
        if self.diagonal:
            spread = np.linalg.norm(gradients, axis=0)
            self.metric_ = spread / spread.max()
        else:
            _, spread, axes = np.linalg.svd(gradients, full_matrices=False)
            self.metric_ = axes.T * spread / spread.max()

    def _fit_logistic(self, covariance: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> None:
        duals = []
        for target in targets.T:
            log_odds = np.zeros(len(target))
            for _ in range(NEWTON_STEPS):
                chance = expit(log_odds)
                curvature = np.maximum(chance * (1 - chance), LEAST_CURVATURE)
                dual = _solve(covariance, 1 / (curvature * weights), log_odds + (target - chance) / curvature)
                log_odds = covariance @ dual
            duals.append(dual)
        self.dual_coef_ = self.amplitude * np.array(duals).T
        self.intercept_ = INTERCEPT_VARIANCE * np.sum(duals, axis=1)


def _solve(gram: np.ndarray, ridge: np.ndarray, targets: np.ndarray) -> np.ndarray:
    matrix = gram.copy()
    matrix.flat[:: len(matrix) + 1] += ridge
    factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return cho_solve(factor, targets.astype(np.float32), check_finite=False)
