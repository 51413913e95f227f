"""Finds the best Gini stump exactly, while reading only a few of the rows.

Each sorted column is cut into bins of equal length, and a histogram holds each bin's weight by class. The fall in
impurity is convex in the two classes' weights to the left of a cut, so no cut within a bin beats the corners of the
box that its sums span. Only bins whose corners could win are read row by row.
"""

import numpy as np

from automl_imb_plugins.classifiers.compiling import compiled

# scikit-learn's trees do not split between values closer than this.
SAME_VALUE = 1e-7
# Gains closer than this differ only by rounding, and the first wins.
TIE = 1e-13


@compiled(inner=True)
def update(
    histogram: np.ndarray, scale: float, bins: np.ndarray, rows: np.ndarray, signed: np.ndarray, factor: float
) -> None:
    """Scale it, and add ``factor`` times these rows' weights. It has a negative and a positive cell for each bin."""
    sides, weights = np.empty(len(rows), np.uint8), np.empty(len(rows))
    for at in range(len(rows)):
        sides[at], weights[at] = signed[rows[at]] > 0, factor * abs(signed[rows[at]])
    for column in range(len(bins)):
        cells, places = histogram[column], bins[column]
        for at in range(len(cells)):
            cells[at] = cells[at] * scale if scale else 0.0
        for at in range(len(rows)):
            cells[np.uint32(2 * places[rows[at]] + sides[at])] += weights[at]


@compiled(inner=True)
def best_stump(
    histogram: np.ndarray, order: np.ndarray, ordered: np.ndarray, length: int, signed: np.ndarray
) -> tuple[int, float, bool, bool]:
    """The column, the threshold, and whether each side votes for the positive class."""
    n_columns, n_bins, last = len(histogram), histogram.shape[1] // 2, len(signed) - 1
    balance, top, top_bound = 0.0, 0, -2.0
    for at in range(n_bins):
        balance += histogram[0, 2 * at + 1] - histogram[0, 2 * at]
    before, bounds = np.empty((n_columns, 2 * n_bins)), np.empty((n_columns, n_bins))
    for column in range(n_columns):
        negative = positive = edge = 0.0
        for at in range(n_bins):
            before[column, 2 * at], before[column, 2 * at + 1] = negative, positive
            more_negative = negative + histogram[column, 2 * at]
            more_positive = positive + histogram[column, 2 * at + 1]
            bound = max(edge, _gain(more_negative, positive, balance), _gain(negative, more_positive, balance))
            negative, positive, edge = more_negative, more_positive, _gain(more_negative, more_positive, balance)
            varies = ordered[column, min((at + 1) * length, last)] > ordered[column, at * length] + SAME_VALUE
            bounds[column, at] = max(bound, edge) + TIE if varies else -2.0
            if bounds[column, at] > top_bound:
                top, top_bound = column * n_bins + at, bounds[column, at]

    best, best_column, best_at, best_left = -1.0, 0, -1, balance
    # The most promising bin goes first, only to set a bar. Then all go in order, so that the first of equals wins.
    for turn in range(-1, bounds.size):
        column, number = divmod(turn if turn >= 0 else top, n_bins)
        if bounds[column, number] > best:
            rows, values = order[column], ordered[column]
            negative, positive = before[column, 2 * number], before[column, 2 * number + 1]
            for at in range(number * length, min((number + 1) * length, last)):
                negative, positive = negative - min(signed[rows[at]], 0.0), positive + max(signed[rows[at]], 0.0)
                gain = _gain(negative, positive, balance)
                if gain > best and values[at + 1] > values[at] + SAME_VALUE:
                    best, best_column, best_at, best_left = gain + TIE, column, at, positive - negative
        if turn < 0:
            best = max(best - 2 * TIE, -1.0)
    threshold = np.inf
    if best_at >= 0:
        threshold = np.float64(ordered[best_column, best_at]) / 2 + np.float64(ordered[best_column, best_at + 1]) / 2
    return best_column, threshold, best_left > TIE, balance - best_left > TIE


@compiled(inner=True)
def _gain(negative: float, positive: float, balance: float) -> float:
    """The fall in impurity, given the weights to the left of a cut. It is zero where one side has no weight."""
    weight = negative + positive
    gap, spread = positive - negative - weight * balance, weight * (1 - weight)
    return gap * gap / spread if spread > 1e-14 else 0.0
