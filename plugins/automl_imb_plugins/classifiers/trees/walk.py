"""Takes rows down trees, compiled.

The libraries take one row down one tree at a time, and the processor guesses wrong at about every other branch. Here
many pairs of a row and a tree go down together, a level a turn, with no branch. ``cells`` is by column and row, and
``totals`` by output and row. The other arrays are those of `Trees`.
"""

import numpy as np
from numba import uint32, uint64

from automl_imb_plugins.classifiers.compiling import compiled
from automl_imb_plugins.classifiers.trees.layout import MISSING

PAIRS = 1024
# Pairs that have reached a leaf are taken out after so many levels.
LEVELS = 3


@compiled(nogil=True)
def walk(
    cells: np.ndarray,
    roots: np.ndarray,
    outputs: np.ndarray,
    values: np.ndarray,
    links: np.ndarray,
    thresholds: np.ndarray,
    codes: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add the leaves that the rows reach from the roots."""
    n_rows = cells.shape[1]
    together = max(PAIRS // n_rows, 1)
    nodes, rows = np.empty(together * n_rows, np.uint32), np.empty(together * n_rows, np.uint32)
    for first in range(0, len(roots), together):
        count = min(together, len(roots) - first) * n_rows
        for pair in range(count):
            nodes[pair], rows[pair] = roots[first + pair // n_rows], pair % n_rows
        descend(cells, links, thresholds, codes, rows, nodes, count)
        for pair in range(count):
            for output in range(values.shape[1]):
                totals[outputs[first + pair // n_rows] + output, rows[pair]] += values[nodes[pair], output]


@compiled(inner=True)
def descend(
    cells: np.ndarray,
    links: np.ndarray,
    thresholds: np.ndarray,
    codes: np.ndarray,
    rows: np.ndarray,
    nodes: np.ndarray,
    count: int,
) -> None:
    """Replace each of the first ``count`` nodes by the leaf that its row reaches from there."""
    moving, left = np.empty((3, count), np.uint32), uint64(count)
    for at in range(left):
        moving[0, at], moving[1, at], moving[2, at] = nodes[at], rows[at], at
    while left:
        for _ in range(LEVELS):
            for at in range(left):
                node = moving[0, at]
                cell, threshold = cells[links[node, 2], moving[1, at]], thresholds[node]
                right = uint32(cell > threshold)
                if cell != cell or threshold == -np.inf:
                    right = uint32(~codes[node] >> code_of(cell) & 1)
                moving[0, at] = links[node, right]
        earlier, left = left, uint64(0)
        for at in range(earlier):
            node, row, pair = moving[0, at], moving[1, at], moving[2, at]
            nodes[pair], moving[0, left], moving[1, left], moving[2, left] = node, node, row, pair
            left += uint64(links[node, 0] != node)


@compiled(inner=True)
def code_of(cell: float) -> int:
    """The bit of a node's codes that decides for this cell. The one after `MISSING` is never set."""
    return MISSING if cell != cell else int(cell) if -1 < cell < MISSING else MISSING + 1
