"""ASWBoost's rounds on Gini stumps, compiled. Each column is sorted once, for all rounds."""

import numpy as np
from numba import njit

from automl_imb_plugins.classifiers.stump_search import add_rows, best_stump

# The histogram is counted anew once its rounding errors may have grown by this much.
MOST_DRIFT = 30.0


@njit(cache=True, error_model="numpy", fastmath={"reassoc"})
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


@njit(cache=True, error_model="numpy")
def is_last(error: float, alpha: float) -> bool:
    """Step 4. With alpha at zero the weights stay as they are, so every later round would repeat this one."""
    return error > 0.5 or abs(alpha) < 1e-12


@njit(cache=True, error_model="numpy")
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
    for number in range(len(rounds)):
        if drift > MOST_DRIFT:
            histogram.fill(0)
            add_rows(histogram, bins, np.arange(n_rows, dtype=np.uint32), signed, 1.0)
            drift = 1.0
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
        # Scaling the histogram accounts for the larger of the two sets of rows, so only the smaller is read.
        fewer, count = 2 * n_wrong < n_rows, np.uint64(0)
        common, other = (down, up) if fewer else (up, down)
        for row in range(n_rows):
            rows[count] = row
            count += np.uint64(wrong[row] == fewer)
        histogram *= common
        add_rows(histogram, bins, rows[:count], signed, 1 - common / other)
        drift = drift * common + 0.1
    return len(rounds)


@njit(cache=True)
def sort_keys(values: np.ndarray, keys: np.ndarray) -> None:
    """Whole numbers that sort as the values do, with the row in their lower half. They sort faster than `argsort`."""
    bits = values.view(np.int32)
    for row in range(len(bits)):
        keys[row] = (np.int64(bits[row] ^ ((bits[row] >> 31) & 0x7FFFFFFF)) << 32) | row


@njit(cache=True)
def unpack_keys(keys: np.ndarray, length: int, order: np.ndarray, ordered: np.ndarray, bins: np.ndarray) -> None:
    bits = ordered.view(np.int32)
    for at in range(len(keys)):
        order[at], bits[at] = keys[at] & 0xFFFFFFFF, (keys[at] >> 32) ^ ((keys[at] >> 63) & 0x7FFFFFFF)
    for number, start in enumerate(range(0, len(keys), length)):
        for row in order[start : start + length]:
            bins[row] = number


def sorted_columns(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int]:
    """The first five arguments of `boost`: by column, its values, rows in order, values in order and rows' bins."""
    columns, keys, length = np.array(X.T, order="C"), np.empty(len(X), np.int64), int(len(X) ** 0.5)
    order, ordered, bins = (np.empty(columns.shape, dtype) for dtype in (np.uint32, np.float32, np.uint16))
    for values, *outputs in zip(columns, order, ordered, bins, strict=True):
        sort_keys(values, keys)
        keys.sort()
        unpack_keys(keys, length, *outputs)
    return columns, order, ordered, bins, length
