"""Logistic regression of two classes by Newton's method. A library's checks take longer than a small fit does."""

from collections.abc import Callable

import numpy as np

# With more columns than this, a solver that needs no Hessian is quicker.
NEWTON_COLUMNS = 150
MOST_STEPS = 50


def suits_newton(n_columns: int, n_classes: int) -> bool:
    """Whether `fit_logistic` can fit such a table, and faster than a library."""
    return n_classes == 2 and n_columns <= NEWTON_COLUMNS


def fit_logistic(
    X: np.ndarray, targets: np.ndarray, weights: np.ndarray, penalty: float = 0.0, settled: float = 1e-6
) -> np.ndarray:
    """The coefficients, and then the intercept.

    They minimise the weighted log loss against ``targets``, which lie from 0 to 1, plus half of ``penalty`` times the
    coefficients' squares. A step costs the rows times the square of the columns. ``settled`` is as for `newton`.
    """
    size = X.shape[1] + 1
    design, ridge, start = np.empty((size, len(X))), np.zeros(size), np.zeros(size)
    design[:-1], design[-1], ridge[:-1] = X.T, 1, penalty
    pull, floor = design @ (targets * weights), np.diag(ridge + 1e-9)
    start[-1] = np.log(pull[-1] / (weights @ (1 - targets)))

    def evaluate(point: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = point.dot(design)
        surprise = np.maximum(log_odds, 0.0) + np.log1p(np.exp(-np.abs(log_odds)))
        return weights.dot(surprise) + (0.5 * ridge * point - pull).dot(point), np.exp(log_odds - surprise)

    def derivatives(point: np.ndarray, chance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mass = chance * weights
        scaled = design * np.sqrt(mass - mass * chance)
        return design.dot(mass) - pull + ridge * point, scaled.dot(scaled.T) + floor

    return newton(evaluate, derivatives, start, settled)


def newton(
    evaluate: Callable[[np.ndarray], tuple[float, np.ndarray]],
    derivatives: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]],
    point: np.ndarray,
    settled: float,
) -> np.ndarray:
    """Minimise a convex loss. The step that promises to lower it by less than half of ``settled`` is the last.

    ``evaluate`` gives a point's loss and its probabilities, and ``derivatives`` the gradient and Hessian from those.
    """
    from scipy.linalg.lapack import dgesv  # Listing the plugins need not wait for SciPy.

    loss, proba = evaluate(point)
    for _ in range(MOST_STEPS):
        gradient, hessian = derivatives(point, proba)
        *_, step, singular = dgesv(hessian, gradient)
        if singular:  # Equal columns of huge numbers swamp the penalty.
            step = np.linalg.lstsq(hessian, gradient)[0]
        if gradient.dot(step) < settled:
            return point - step
        while (tried := evaluate(point - step))[0] > loss and np.abs(step).max() > 1e-9:
            step = step / 2
        point, (loss, proba) = point - step, tried
    return point
