"""Logistic regression of two classes by Newton's method. A library's checks take longer than a small fit does."""

import numpy as np

# With more columns than this, a solver that needs no Hessian is quicker.
NEWTON_COLUMNS = 150
MOST_STEPS = 50
SETTLED = 1e-6


def fit_logistic(X: np.ndarray, targets: np.ndarray, weights: np.ndarray, penalty: float = 0.0) -> np.ndarray:
    """The coefficients, and then the intercept.

    They minimise the weighted log loss against ``targets``, which lie from 0 to 1, plus half of ``penalty`` times the
    coefficients' squares. A step costs the rows times the square of the columns.
    """
    design, hits = np.vstack([X.T, np.ones(len(X))]), targets * weights
    ridge, pull = np.append(np.full(X.shape[1], penalty), 0), design @ hits

    def evaluate(point: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = point @ design
        surprise = np.maximum(log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds)))
        return weights @ surprise + (ridge * point / 2 - pull) @ point, np.exp(log_odds - surprise)

    point, floor = np.zeros(len(design)), np.diag(ridge + 1e-9)
    point[-1] = np.log(hits.sum() / (weights - hits).sum())
    loss, chance = evaluate(point)
    for _ in range(MOST_STEPS):
        mass = chance * weights
        gradient, scaled = design @ mass - pull + ridge * point, design * np.sqrt(mass * (1 - chance))
        step = np.linalg.solve(scaled @ scaled.T + floor, gradient)
        if gradient @ step < SETTLED:
            return point - step
        while (tried := evaluate(point - step))[0] > loss and np.abs(step).max() > 1e-9:
            step = step / 2
        point, (loss, chance) = point - step, tried
    return point
