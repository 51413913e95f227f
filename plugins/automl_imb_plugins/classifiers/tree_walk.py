"""Adds up the leaves that a block of rows reaches in many trees, compiled.

The libraries walk one row down one tree at a time, and the processor guesses wrong at about every other branch. Here
a node takes all of its rows at once, with no branch. Both ways are given the block by column, the arrays of `Trees`,
the totals by output and row, and the number of the block's first row. Positions are unsigned where that spares a check.
"""

from typing import Any

import numpy as np
from numba import uint8, uint64

from automl_imb_plugins.classifiers.compiling import compiled

SWEPT_ROWS = 512
DEALT_ROWS = 2048


@compiled(nogil=True)
def sweep(
    columns: np.ndarray,
    starts: np.ndarray,
    outputs: np.ndarray,
    children: np.ndarray,
    tests: np.ndarray,
    test_of: np.ndarray,
    values: np.ndarray,
    totals: np.ndarray,
    first: int,
) -> None:
    """For small trees. A row's node fits in a byte, so each split can visit every row, 32 to an instruction."""
    count = uint64(columns.shape[1])
    answers, nodes = np.empty((len(tests), columns.shape[1]), np.uint8), np.empty(columns.shape[1], np.uint8)
    for number in range(len(tests)):
        test = tests[number]
        column, threshold, missing_left, codes = test.column, test.threshold, test.missing_left, test.codes
        for row in range(count):
            answers[number, row] = -uint8(_goes_left(columns[column, row], threshold, missing_left, codes))
    for tree in range(len(outputs)):
        root = starts[tree]
        for row in range(count):
            nodes[row] = 0
        for node in range(root, starts[tree + 1]):
            if children[node, 0] >= 0:
                here, left, right = uint8(node - root), uint8(children[node, 0]), uint8(children[node, 1])
                _move(nodes, answers[test_of[node]], here, uint8(left ^ right), uint8(here ^ right))
        for output in range(values.shape[1]):
            total, leaves = totals[outputs[tree] + output, first:], values[root:, output]
            for row in range(count):
                total[row] += leaves[nodes[row]]


@compiled(inner=True)
def _move(nodes: np.ndarray, answers: np.ndarray, here: int, to_left: int, to_right: int) -> None:
    """Take the rows at one node to its children by flipping bits, since a conditional store is not vectorised."""
    for row in range(len(nodes)):
        node = nodes[row]
        nodes[row] = node ^ uint8(uint8(-uint8(node == here)) & uint8(to_right ^ uint8(to_left & answers[row])))


@compiled(nogil=True)
def deal(
    columns: np.ndarray,
    starts: np.ndarray,
    outputs: np.ndarray,
    children: np.ndarray,
    tests: np.ndarray,
    test_of: np.ndarray,
    values: np.ndarray,
    totals: np.ndarray,
    first: int,
) -> None:
    """For deep trees. Each split deals its span of one pile of rows into the other, from both ends."""
    piles = np.empty((2, columns.shape[1]), np.uint16)
    for tree in range(len(outputs)):
        root, stack = starts[tree], [(starts[tree], 0, columns.shape[1], 0)]
        for row in range(columns.shape[1]):
            piles[0, row] = row
        while stack:
            node, start, end, side = stack.pop()
            if children[node, 0] < 0:
                for output in range(values.shape[1]):
                    value, total = values[node, output], totals[outputs[tree] + output, first:]
                    for at in range(uint64(start), uint64(end if value else start)):
                        total[piles[side, at]] += value
                continue
            test, low, high = tests[test_of[node]], uint64(start), uint64(end - 1)
            column, threshold, missing_left, codes = test.column, test.threshold, test.missing_left, test.codes
            for at in range(uint64(start), uint64(end)):
                dealt = piles[side, at]
                left = _goes_left(columns[column, dealt], threshold, missing_left, codes)
                piles[1 - side, low] = piles[1 - side, high] = dealt
                low, high = low + uint64(left), high - uint64(not left)
            middle: Any = np.int64(low)
            if middle < end:
                stack.append((root + children[node, 1], middle, end, 1 - side))
            if start < middle:
                stack.append((root + children[node, 0], start, middle, 1 - side))


@compiled(inline="always")
def _goes_left(cell: float, threshold: float, missing_left: int, codes: int) -> bool:
    if codes:
        return -1 < cell < 32 and (codes >> int(cell)) & 1 == 1
    return not cell > threshold if missing_left else cell <= threshold
