"""The dual problem of a support vector machine, solved by sequential minimal optimisation.

Pairs are chosen as in Fan, Chen and Lin (JMLR 6, 2005), which is also LIBSVM's rule. Calling scikit-learn's ``SVC``
instead costs more in checks than a small problem takes to solve.
"""

import numpy as np
from numba import njit

TOLERANCE = 5e-4
MOST_STEPS_A_ROW = 2000


@njit(cache=True, error_model="numpy")
def solve(kernel: np.ndarray, bounds: np.ndarray, coefficients: np.ndarray) -> float:
    """Fill ``coefficients``, which start at zero, and return the intercept.

    ``kernel`` has ones on its diagonal. ``bounds`` holds C times each row's weight, negated for the negative class.
    """
    n_rows = len(bounds)
    # Each row's label less its score, and what to add to that to rule out a row that cannot rise, or fall.
    residuals, can_rise, can_fall = np.empty(n_rows), np.empty(n_rows), np.empty(n_rows)
    gains = np.empty(n_rows)
    for row in range(n_rows):
        positive = bounds[row] > 0
        residuals[row] = 1.0 if positive else -1.0
        can_rise[row], can_fall[row] = (0.0, np.inf) if positive else (-np.inf, 0.0)
    highest = lowest = 0.0
    for _ in range(MOST_STEPS_A_ROW * n_rows):
        highest, lowest, first = -np.inf, np.inf, 0
        for row in range(n_rows):
            if residuals[row] + can_rise[row] > highest:
                highest, first = residuals[row], row
            if residuals[row] + can_fall[row] < lowest:
                lowest = residuals[row]
        if highest - lowest < TOLERANCE:
            break
        near_first = kernel[first]
        for row in range(n_rows):
            gap = max(highest - residuals[row] - can_fall[row], 0.0)
            gains[row] = gap * gap / max(1 - near_first[row], 1e-12)
        second, best = 0, 0.0
        for row in range(n_rows):
            if gains[row] > best:
                second, best = row, gains[row]
        rise = max(bounds[first], 0.0) - coefficients[first]
        fall = coefficients[second] - min(bounds[second], 0.0)
        step = min((highest - residuals[second]) / max(2 - 2 * near_first[second], 1e-12), rise, fall)
        coefficients[first] = max(bounds[first], 0.0) if step == rise else coefficients[first] + step
        coefficients[second] = min(bounds[second], 0.0) if step == fall else coefficients[second] - step
        can_rise[first], can_fall[first] = -np.inf if step == rise else 0.0, 0.0
        can_rise[second], can_fall[second] = 0.0, np.inf if step == fall else 0.0
        near_second = kernel[second]
        for row in range(n_rows):
            residuals[row] -= step * (near_first[row] - near_second[row])
    return (highest + lowest) / 2
