"""ASWBoost's rounds on Gini stumps, compiled. Each column is sorted once, for all rounds."""

import numpy as np

from automl_imb_plugins.classifiers.compiling import compiled
from automl_imb_plugins.classifiers.stumps.search import best_stump, update

# The histogram is counted anew once its rounding errors may have grown by this much.
MOST_DRIFT = 30.0


@compiled(fastmath={"reassoc"})
def vote_and_reweight(signed: np.ndarray, wrong: np.ndarray, theta: float) -> tuple[float, float, float, float]:
    """Steps 2 and 3 of a round: update the weights in place.

    Returns the learner's error and alpha, and the factors for the rows that it got right and wrong.
    """
    error = whole = 0.0
    for row in range(len(signed)):
        error += abs(signed[row]) if wrong[row] else 0.0
        whole += abs(signed[row])
    kept = min(max(error, 1e-10), 1 - 1e-10)
    alpha = np.log((1 - kept) / ((1 + theta) * kept)) / (2 + theta)
    down, up = np.exp(-alpha), np.exp((1 + theta) * alpha)
    total = (whole - error) * down + error * up
    down, up = down / total, up / total
    for row in range(len(signed)):
        signed[row] *= up if wrong[row] else down
    return kept, alpha, down, up


@compiled()
def is_last(error: float, alpha: float) -> bool:
    """Step 4. With alpha at zero the weights stay as they are, so every later round would repeat this one."""
    return error > 0.5 or abs(alpha) < 1e-12


@compiled()
def boost(
    columns: np.ndarray,
    order: np.ndarray,
    ordered: np.ndarray,
    bins: np.ndarray,
    length: int,
    signed: np.ndarray,
    theta: float,
    rounds: np.ndarray,
) -> int:
    """Fill ``rounds`` with (column, threshold, left vote, right vote, alpha, error), and return how many it took.

    ``signed`` holds each row's weight, negated for the negative class; their sizes add up to 1.
    """
    n_rows = len(signed)
    wrong, rows = np.empty(n_rows, np.bool_), np.empty(n_rows, np.uint32)
    histogram, drift = np.empty((len(columns), 2 * -(-n_rows // length))), np.inf
    n_wrong, down, up = 0, 1.0, 1.0
    for number in range(len(rounds)):
        # Scaling the histogram accounts for the larger of the two sets of rows, so only the smaller is read.
        fewer, count = 2 * n_wrong < n_rows, np.uint64(0)
        common, other = (down, up) if fewer else (up, down)
        drift = drift * common + 0.1  # Old errors are scaled too, and each round adds a little.
        if drift > MOST_DRIFT:
            common, drift = 0.0, 1.0
        for row in range(n_rows):
            rows[count] = row
            count += np.uint64(common == 0 or wrong[row] == fewer)
        update(histogram, common, bins, rows[:count], signed, 1 - common / other)
        column, threshold, left, right = best_stump(histogram, order, ordered, length, signed)
        values, n_wrong = columns[column], 0
        for row in range(n_rows):
            wrong[row] = (left if values[row] <= threshold else right) != (signed[row] > 0)
            n_wrong += wrong[row]
        error, alpha, down, up = vote_and_reweight(signed, wrong, theta)
        rounds[number, 0], rounds[number, 1] = column, threshold
        rounds[number, 2], rounds[number, 3] = 2.0 * left - 1, 2.0 * right - 1
        rounds[number, 4], rounds[number, 5] = alpha, error
        if is_last(error, alpha):
            return number + 1
    return len(rounds)


def sorted_columns(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int]:
    """The first five arguments of `boost`: by column, its values, rows in order, values in order and rows' bins."""
    columns, rows, length = np.array(X.T, order="C"), np.arange(len(X)), int(len(X) ** 0.5)
    order, bins, numbers = np.empty(columns.shape, np.uint32), np.empty(columns.shape, np.uint16), rows // length
    for at, bits in enumerate(columns.view(np.int32)):
        # These whole numbers sort as the values do, with the row in their lower half. That is quicker than argsort.
        keys = (bits ^ (bits >> 31 & 0x7FFFFFFF)).astype(np.int64) << 32 | rows
        keys.sort()
        order[at] = keys = keys & 0xFFFFFFFF
        bins[at][keys] = numbers
    return columns, order, np.sort(columns), bins, length
