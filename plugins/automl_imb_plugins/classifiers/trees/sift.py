"""Takes a block of rows through the busy splits of trees, compiled, with a set of rows held as one bit a row.

A split is then two bitwise operations, on 256 rows to an instruction. The few rows that go on past the busy splits
walk. The arguments are as in `walk`, and positions are unsigned where that spares a check.
"""

import numpy as np
from numba import uint16, uint64

from automl_imb_plugins.classifiers.compiling import compiled
from automl_imb_plugins.classifiers.trees.layout import LAYERS, MISSING
from automl_imb_plugins.classifiers.trees.walk import code_of, descend


@compiled(nogil=True)
def answer(
    cells: np.ndarray, starts: np.ndarray, thresholds: np.ndarray, codes: np.ndarray, answers: np.ndarray
) -> None:
    """Fill ``answers`` with the set of rows that each test sends left.

    A column's tests begin at its entry in ``starts``, lowest threshold first.
    """
    words = uint64(answers.shape[1])
    places, by_code = np.empty(answers.shape[1], np.uint32), np.empty((MISSING + 2, answers.shape[1]), np.uint16)
    for column in range(len(starts) - 1):
        start, end, coded = uint64(starts[column]), uint64(starts[column + 1]), False
        if start == end:
            continue
        for test in range(start, end + uint64(1)):  # One more takes the rows that pass no test.
            for word in range(words):
                answers[test, word] = 0
        for layer in range(LAYERS):
            first = uint64(layer) * words
            # A binary search for each row's first test. The rows go in step, so that none waits for another.
            for word in range(words):
                places[word] = start
                coded |= cells[column, first + word] != cells[column, first + word]
            span = end - start + uint64(1)
            while span > 1:
                half = span >> uint64(1)
                for word in range(words):
                    passes = cells[column, first + word] <= thresholds[places[word] + half - uint64(1)]
                    places[word] += half * uint64(not passes)
                span -= half
            for word in range(words):
                answers[places[word], word] |= uint16(1 << layer)
        for test in range(start + uint64(1), end):
            for word in range(words):
                answers[test, word] |= answers[test - uint64(1), word]
        if coded or thresholds[start] == -np.inf:
            for code in range(len(by_code)):
                for word in range(words):
                    by_code[code, word] = 0
            for layer in range(LAYERS):
                for word in range(words):
                    by_code[code_of(cells[column, uint64(layer) * words + word]), word] |= uint16(1 << layer)
            for test in range(start, end):
                for code in range(0 if thresholds[test] == -np.inf else MISSING, MISSING + 1):
                    for word in range(words if codes[test] >> code & 1 else uint64(0)):
                        answers[test, word] |= by_code[code, word]


@compiled(nogil=True)
def sift(
    cells: np.ndarray,
    roots: np.ndarray,
    outputs: np.ndarray,
    values: np.ndarray,
    links: np.ndarray,
    thresholds: np.ndarray,
    codes: np.ndarray,
    totals: np.ndarray,
    answers: np.ndarray,
    test_of: np.ndarray,
    most_ends: int,
) -> None:
    """Add the leaves that the rows reach. ``test_of`` has a busy split's place in ``answers``, and else -1.

    The nodes at which sifting ends are met from left to right and numbered by a Gray code, which changes one bit from
    each to the next. So each flips that bit for all the rows that are still ahead, and a row is left with the number
    of its own.
    """
    words = uint64(answers.shape[1])
    stack, sets = np.empty(most_ends, np.uint32), np.empty((most_ends, answers.shape[1]), np.uint16)
    ahead, bits = np.empty(answers.shape[1], np.uint16), np.empty((17, answers.shape[1]), np.uint16)
    ends, goes_on = np.empty(2 * most_ends, np.uint32), np.empty(2 * most_ends, np.uint16)
    numbers, leaves = np.empty(cells.shape[1], np.uint16), np.empty((values.shape[1], 2 * most_ends))
    nodes, rows = np.empty(cells.shape[1], np.uint32), np.empty(cells.shape[1], np.uint32)
    for tree in range(len(roots)):
        stack[0], depth, met, used, finished = roots[tree], 0, 0, 0, True
        for word in range(words):
            sets[0, word] = ahead[word] = 0xFFFF
        while depth >= 0:
            top, node = uint64(depth), stack[uint64(depth)]
            if test_of[node] >= 0:
                test, above = uint64(test_of[node]), top + uint64(1)
                for word in range(words):
                    left = sets[top, word] & answers[test, word]
                    sets[top, word], sets[above, word] = sets[top, word] ^ left, left
                stack[top], stack[above], depth = links[node, 1], links[node, 0], depth + 1
                continue
            number = met ^ met >> 1
            ends[number], goes_on[number] = node, links[node, 0] != node
            for output in range(values.shape[1]):
                leaves[output, number] = values[node, output]
            met, depth, bit, finished = met + 1, depth - 1, 0, finished and links[node, 0] == node
            while not met >> bit & 1:
                bit += 1
            if bit == used and depth >= 0:
                used += 1
                for word in range(words):
                    bits[bit, word] = 0
            for word in range(words):
                ahead[word] ^= sets[top, word]
                bits[uint64(bit), word] ^= ahead[word]
        _read_numbers(bits, used, numbers)
        count = uint64(0)
        for row in range(uint64(0 if finished else len(rows))):
            rows[count] = row
            count += uint64(goes_on[numbers[row]])
        for at in range(count):
            nodes[at] = ends[numbers[rows[at]]]
        descend(cells, links, thresholds, codes, rows, nodes, np.int64(count))
        for output in range(values.shape[1]):
            total = uint64(outputs[tree] + output)
            for row in range(uint64(len(rows))):
                totals[total, row] += leaves[output, numbers[row]]
            for at in range(count):
                totals[total, rows[at]] += values[nodes[at], output]


@compiled(inner=True)
def _read_numbers(bits: np.ndarray, used: int, numbers: np.ndarray) -> None:
    """From the set of the rows that have each bit, to a number a row."""
    words = uint64(bits.shape[1])
    for row in range(len(numbers)):
        numbers[row] = 0
    for layer in range(LAYERS):
        here, first = uint16(1 << layer), uint64(layer) * words
        for bit in range(used):
            worth = uint16(1 << bit)
            for word in range(words):
                numbers[first + word] |= uint16(-uint16(uint16(bits[bit, word] & here) != 0)) & worth
