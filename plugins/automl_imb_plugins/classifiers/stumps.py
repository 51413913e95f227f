"""ASWBoost's rounds on Gini stumps, compiled. Each column is sorted once, for all rounds."""

import numpy as np
from numba import njit

# scikit-learn's trees do not split between values closer than this.
SAME_VALUE = 1e-7
# Gains closer than this differ only by rounding, and the first wins.
TIE = 1e-13


@njit(cache=True, error_model="numpy")
def vote_and_reweight(signed: np.ndarray, wrong: np.ndarray, theta: float) -> tuple[float, float]:
    """Steps 2 and 3 of a round: return the learner's error and alpha, and update the weights in place."""
    error = 0.0
    for row in range(len(signed)):
        error += abs(signed[row]) * wrong[row]
    kept = min(max(error, 1e-10), 1 - 1e-10)
    alpha = np.log((1 - kept) / ((1 + theta) * kept)) / (2 + theta)
    down, up = np.exp(-alpha), np.exp((1 + theta) * alpha)
    total = (1 - error) * down + error * up
    down, up = down / total, up / total
    for row in range(len(signed)):
        signed[row] *= up * wrong[row] + down * (1 - wrong[row])  # With no branch to mispredict.
    return kept, alpha


@njit(cache=True, error_model="numpy")
def is_last(error: float, alpha: float) -> bool:
    """Step 4. With alpha at zero the weights stay as they are, so every later round would repeat this one."""
    return error > 0.5 or abs(alpha) < 1e-12


@njit(cache=True, error_model="numpy")
def boost(
    columns: np.ndarray, order: np.ndarray, ordered: np.ndarray, signed: np.ndarray, theta: float, rounds: np.ndarray
) -> int:
    """Fill ``rounds`` with (column, threshold, left vote, right vote, alpha, error), and return how many it took.

    ``signed`` holds each row's weight, negated for the negative class; their sizes add up to 1.
    """
    n_rows = len(signed)
    wrong, gathered = np.empty(n_rows, np.bool_), np.empty(n_rows)
    for number in range(len(rounds)):
        balance = 0.0
        for row in range(n_rows):
            balance += signed[row]
        best, best_column, best_at, best_left = -1.0, 0, -1, balance
        for column in range(len(columns)):
            rows, values = order[column], ordered[column]
            left, weight = 0.0, 0.0
            # Gathering in a loop of its own lets the processor fetch many scattered weights at once.
            for at in range(n_rows):
                gathered[at] = signed[rows[at]]
            for at in range(n_rows - 1):
                left += gathered[at]
                weight += abs(gathered[at])
                # The fall in Gini impurity is gap squared over spread; this test needs no division.
                gap, spread = left - weight * balance, weight * (1 - weight)
                if gap * gap > best * spread and spread > 1e-15 and values[at + 1] > values[at] + SAME_VALUE:
                    best, best_column, best_at, best_left = gap * gap / spread + TIE, column, at, left
        threshold = np.inf
        if best_at >= 0:
            threshold = (
                np.float64(ordered[best_column, best_at]) / 2 + np.float64(ordered[best_column, best_at + 1]) / 2
            )
        left_positive, right_positive = best_left > TIE, balance - best_left > TIE
        for row in range(n_rows):
            goes_left = columns[best_column, row] <= threshold
            positive = (goes_left & left_positive) | ((not goes_left) & right_positive)
            wrong[row] = positive != (signed[row] > 0)
        error, alpha = vote_and_reweight(signed, wrong, theta)
        rounds[number, 0], rounds[number, 1] = best_column, threshold
        rounds[number, 2], rounds[number, 3] = 2.0 * left_positive - 1, 2.0 * right_positive - 1
        rounds[number, 4], rounds[number, 5] = alpha, error
        if is_last(error, alpha):
            return number + 1
    return len(rounds)
