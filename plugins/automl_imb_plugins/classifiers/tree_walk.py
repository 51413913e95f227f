"""Sums the leaves of many trees, compiled.

The libraries walk one row down one tree at a time, and the processor guesses wrong at about every other branch. Here a
node deals all of its rows into two piles, which takes no branch.
"""

import numpy as np
from numba import uint64

from automl_imb_plugins.classifiers.compiling import compiled

PILE = 2048


@compiled(nogil=True)
def add_leaves(
    X: np.ndarray,
    roots: np.ndarray,
    children: np.ndarray,
    features: np.ndarray,
    thresholds: np.ndarray,
    missing_left: np.ndarray,
    left_codes: np.ndarray,
    values: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add to ``totals``, by output and row. The arrays between it and ``X`` are the fields of `Trees`."""
    columns, piles = np.empty((X.shape[1], PILE)), np.empty((2, PILE), np.uint16)
    for first in range(0, len(X), PILE):
        count = min(PILE, len(X) - first)
        for row in range(count):
            for column in range(X.shape[1]):
                columns[column, row] = X[first + row, column]
        stack = [(0, 0, 0, 0)]
        for tree in range(len(roots)):
            for row in range(count):
                piles[0, row] = row
            stack.clear()
            stack.append((roots[tree, 0], 0, count, 0))
            while stack:
                node, start, end, side = stack.pop()
                if children[node, 0] < 0:
                    for output in range(values.shape[1]):
                        value = values[node, output]
                        if value:
                            total = totals[roots[tree, 1] + output, first:]
                            for at in range(uint64(start), uint64(end)):
                                total[piles[side, at]] += value
                    continue
                rule = thresholds[node], missing_left[node], left_codes[node]
                middle = _deal(columns, features[node], rule, piles, side, start, end)
                if middle < end:
                    stack.append((children[node, 1], middle, end, 1 - side))
                if start < middle:
                    stack.append((children[node, 0], start, middle, 1 - side))


@compiled(inline="always")
def _deal(
    columns: np.ndarray, column: int, rule: tuple[float, bool, int], piles: np.ndarray, side: int, start: int, end: int
) -> int:
    """Move a span of one pile to the other, left rows first, and return where the right ones begin."""
    threshold, missing_left, codes = rule
    low, high = uint64(start), uint64(end - 1)  # Unsigned positions need no check for a negative one.
    for at in range(uint64(start), uint64(end)):
        row = piles[side, at]
        cell = columns[column, row]
        if codes:
            left = -1 < cell < 32 and (codes >> int(cell)) & 1 == 1
        else:
            left = not cell > threshold if missing_left else cell <= threshold
        piles[1 - side, low] = piles[1 - side, high] = row
        low, high = low + uint64(left), high - uint64(not left)
    return np.int64(low)  # type: ignore[return-value]
