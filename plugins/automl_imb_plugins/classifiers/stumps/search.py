"""Finds the best Gini stump exactly, while reading only a few of the rows.

A histogram holds each bin's weight by class. The fall in impurity is convex in the two classes' weights to the left of
a cut, so no cut within a bin beats the corners of the box that its sums span. Only bins that hold several values, and
whose corners could win, are read row by row.
"""

import numpy as np

from automl_imb_plugins.classifiers.compiling import compiled
from automl_imb_plugins.classifiers.stumps.bins import SAME_VALUE, Bins

# Gains closer than this differ only by rounding, and the first wins.
TIE = 1e-13
# Gains are never negative. These stand for no stump yet, and for a bin that has no cut and so must not beat that.
NO_STUMP = -1.0
NO_CUT = -2.0
# A side with less weight than this is empty, but for rounding.
LEAST_WEIGHT = 1e-14
# Sums over all the rows are taken in blocks of this many, which keeps their rounding errors well below a tie.
SUMMED_ROWS = 256


@compiled(inner=True)
def update_histogram(
    histogram: np.ndarray, scale: float, bins: Bins, rows: np.ndarray, signed: np.ndarray, factor: float
) -> None:
    """Scale it, and add ``factor`` times these rows' weights.

    It is by class, negative first, and by bin. The bins of the usual values stay empty, and one more bin at the end
    takes every row.
    """
    for side in range(2):
        for number in range(histogram.shape[1]):
            histogram[side, number] = histogram[side, number] * scale if scale else 0.0
    chosen = np.empty(len(rows))
    for at in range(len(rows)):
        chosen[at] = signed[rows[at]]
    negative, positive = _class_weights(chosen)
    histogram[0, -1] += factor * negative
    histogram[1, -1] += factor * positive
    cells = histogram.reshape(-1)
    one = np.uint64(1)
    for group in range(len(bins.row_starts)):
        row_bins = bins.row_bins[group]
        row_starts = bins.row_starts[group]
        first_bin = np.uint64(bins.group_first_bins[group])
        for at in range(len(rows)):
            first_cell = first_bin + np.uint64(chosen[at] > 0) * np.uint64(histogram.shape[1])
            weight = factor * abs(chosen[at])
            for place in range(np.uint64(row_starts[rows[at]]), np.uint64(row_starts[rows[at] + one])):
                cells[first_cell + row_bins[place]] += weight


@compiled(inner=True)
def best_stump(histogram: np.ndarray, bins: Bins, signed: np.ndarray) -> tuple[int, float, bool, bool]:
    """Find the column, the threshold, and whether each side votes for the positive class."""
    balance = histogram[1, -1] - histogram[0, -1]
    through, bounds = _bound_bins(histogram, bins)
    order = bins.order
    best_gain = NO_STUMP
    best_column = 0
    best_at = -1
    best_left = balance
    # The most promising bin goes first, only to set a bar. Then all go in order, so that the first of equals wins.
    most_promising = bounds.argmax()
    for turn in range(-1, len(bounds)):
        number = turn if turn >= 0 else most_promising
        if bounds[number] > best_gain:
            column = _column_of(bins.first_bins, number)
            values = bins.values[column]
            last = bins.starts[number + 1] - 1
            if bins.cuts_within[number]:
                is_first = number == bins.first_bins[column]
                negative = 0.0 if is_first else through[0, number - 1]
                positive = 0.0 if is_first else through[1, number - 1]
                for at in range(bins.starts[number], last):
                    negative -= min(signed[order[at]], 0.0)
                    positive += max(signed[order[at]], 0.0)
                    gain = _gain(negative, positive, balance)
                    if gain > best_gain and values[order[at + 1]] > values[order[at]] + SAME_VALUE:
                        best_gain, best_column, best_at, best_left = gain + TIE, column, at, positive - negative
            negative = through[0, number]
            positive = through[1, number]
            gain = _gain(negative, positive, balance)
            if gain > best_gain and bins.cuts_after[number]:
                best_gain, best_column, best_at, best_left = gain + TIE, column, last, positive - negative
        if turn < 0:
            best_gain = max(best_gain - 2 * TIE, NO_STUMP)
    threshold = np.inf
    if best_at >= 0:
        values = bins.values[best_column]
        threshold = np.float64(values[order[best_at]]) / 2 + np.float64(values[order[best_at + 1]]) / 2
    return best_column, threshold, best_left > TIE, balance - best_left > TIE


@compiled(inner=True)
def _bound_bins(histogram: np.ndarray, bins: Bins) -> tuple[np.ndarray, np.ndarray]:
    """For each bin, each class's weight from the column's start to its end, and a bound on the gain of its cuts."""
    all_negative = histogram[0, -1]
    all_positive = histogram[1, -1]
    balance = all_positive - all_negative
    through = np.empty(histogram.shape)
    bounds = np.empty(histogram.shape[1] - 1)
    cuts_within = bins.cuts_within
    cuts_after = bins.cuts_after
    for column in range(len(bins.usual_bins)):
        first = np.uint64(bins.first_bins[column])
        usual = np.uint64(bins.usual_bins[column])
        end = np.uint64(bins.first_bins[column + 1])
        # Sums run in from both ends, so the usual value's own weight is never needed.
        negative = positive = 0.0
        for number in range(first, usual):
            negative += histogram[0, number]
            positive += histogram[1, number]
            through[0, number] = negative
            through[1, number] = positive
        negative = positive = 0.0
        for step in range(end - usual):
            from_end = end - np.uint64(1) - step
            through[0, from_end] = all_negative - negative
            through[1, from_end] = all_positive - positive
            negative += histogram[0, from_end]
            positive += histogram[1, from_end]
        negative = positive = gain_before = 0.0
        for number in range(first, end):
            more_negative = through[0, number]
            more_positive = through[1, number]
            gain_after = _gain(more_negative, more_positive, balance)
            if cuts_within[number]:
                corners = max(_gain(more_negative, positive, balance), _gain(negative, more_positive, balance))
                bounds[number] = max(gain_before, corners, gain_after) + TIE
            else:
                bounds[number] = gain_after + TIE if cuts_after[number] else NO_CUT
            negative, positive, gain_before = more_negative, more_positive, gain_after
    return through, bounds


@compiled(inner=True)
def _column_of(first_bins: np.ndarray, number: int) -> int:
    low = 0
    high = len(first_bins) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if first_bins[middle] <= number:
            low = middle
        else:
            high = middle
    return low


@compiled(inner=True)
def _class_weights(signed: np.ndarray) -> tuple[float, float]:
    """The weight of the negative class and of the positive one. Each block's rounding error is carried to the next."""
    sums = np.zeros(2)
    lost = np.zeros(2)
    for start in range(0, len(signed), SUMMED_ROWS):
        block_sums = _block_weights(signed[start : start + SUMMED_ROWS])
        for side in range(2):
            added = block_sums[side] + lost[side]
            total = sums[side] + added
            lost[side] = added - (total - sums[side])
            sums[side] = total
    return sums[0], sums[1]


@compiled(inner=True, fastmath={"reassoc"})
def _block_weights(signed: np.ndarray) -> tuple[float, float]:
    negative = positive = 0.0
    for row in range(len(signed)):
        negative += -signed[row] if signed[row] < 0 else 0.0
        positive += signed[row] if signed[row] > 0 else 0.0
    return negative, positive


@compiled(inner=True)
def _gain(negative: float, positive: float, balance: float) -> float:
    """The fall in impurity, given the weights to the left of a cut. It is zero where one side has no weight."""
    weight = negative + positive
    gap = positive - negative - weight * balance
    spread = weight * (1 - weight)
    return gap * gap / spread if spread > LEAST_WEIGHT else 0.0
