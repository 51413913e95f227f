"""ASWBoost's rounds on Gini stumps, compiled."""

import numpy as np

from automl_imb_plugins.classifiers.compiling import compiled
from automl_imb_plugins.classifiers.stumps.bins import Bins
from automl_imb_plugins.classifiers.stumps.search import best_stump, update_histogram

# The histogram is counted anew once its rounding errors may have grown by this much.
MOST_DRIFT = 30.0
# What one update adds to those errors, as a share of the errors of a whole count.
DRIFT_A_ROUND = 0.1
# An error stays this far from 0 and 1, so that a perfect learner gets a finite vote.
LEAST_ERROR = 1e-10
# A smaller vote is zero, but for rounding.
LEAST_ALPHA = 1e-12


@compiled(fastmath={"reassoc"})
def vote_and_reweight(signed: np.ndarray, wrong: np.ndarray, theta: float) -> tuple[float, float, float, float]:
    """Update the weights in place, which is steps 2 and 3 of a round.

    Returns the learner's error and alpha, and the factors for the rows that it got right and wrong.
    """
    error = whole = 0.0
    for row in range(len(signed)):
        error += abs(signed[row]) if wrong[row] else 0.0
        whole += abs(signed[row])
    clipped_error = min(max(error, LEAST_ERROR), 1 - LEAST_ERROR)
    alpha = np.log((1 - clipped_error) / ((1 + theta) * clipped_error)) / (2 + theta)
    right_factor = np.exp(-alpha)
    wrong_factor = np.exp((1 + theta) * alpha)
    total = (whole - error) * right_factor + error * wrong_factor
    right_factor /= total
    wrong_factor /= total
    for row in range(len(signed)):
        signed[row] *= wrong_factor if wrong[row] else right_factor
    return clipped_error, alpha, right_factor, wrong_factor


@compiled()
def is_last(error: float, alpha: float) -> bool:
    """Whether to stop, which is step 4. With alpha at zero the weights stay, so every later round would be this one."""
    return error > 0.5 or abs(alpha) < LEAST_ALPHA


@compiled()
def boost(bins: Bins, signed: np.ndarray, theta: float, rounds: np.ndarray) -> int:
    """Fill ``rounds`` with (column, threshold, left vote, right vote, alpha, error), and return how many it took.

    ``signed`` holds each row's weight, negated for the negative class; their sizes add up to 1.
    """
    n_rows = len(signed)
    wrong = np.empty(n_rows, np.bool_)
    rows = np.empty(n_rows, np.uint32)
    histogram = np.empty((2, bins.first_bins[-1] + 1))
    drift = np.inf
    n_wrong = 0
    right_factor = wrong_factor = 1.0
    for number in range(len(rounds)):
        # Scaling the histogram accounts for the larger of the two sets of rows, so only the smaller is read.
        fewer_are_wrong = 2 * n_wrong < n_rows
        scale = right_factor if fewer_are_wrong else wrong_factor
        factor_of_fewer = wrong_factor if fewer_are_wrong else right_factor
        drift = drift * scale + DRIFT_A_ROUND
        if drift > MOST_DRIFT:
            scale = 0.0
            drift = 1.0
        count = np.uint64(0)
        for row in range(n_rows):
            rows[count] = row
            count += np.uint64(scale == 0 or wrong[row] == fewer_are_wrong)
        update_histogram(histogram, scale, bins, rows[:count], signed, 1 - scale / factor_of_fewer)
        column, threshold, left, right = best_stump(histogram, bins, signed)
        values = bins.values[column]
        n_wrong = 0
        for row in range(n_rows):
            wrong[row] = (left if values[row] <= threshold else right) != (signed[row] > 0)
            n_wrong += wrong[row]
        error, alpha, right_factor, wrong_factor = vote_and_reweight(signed, wrong, theta)
        rounds[number, 0] = column
        rounds[number, 1] = threshold
        rounds[number, 2] = 1.0 if left else -1.0
        rounds[number, 3] = 1.0 if right else -1.0
        rounds[number, 4] = alpha
        rounds[number, 5] = error
        if is_last(error, alpha):
            return number + 1
    return len(rounds)
