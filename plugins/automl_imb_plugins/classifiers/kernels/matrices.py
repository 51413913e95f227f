"""Kernels that fall exponentially with the squared distance or, with ``root``, the plain distance.

Distances come from differences, so single precision is enough, and a row gets the same answer in any batch.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from automl_imb_plugins.lazy import loaded

# A block of the kernel stays in the processor's cache.
BLOCK_CELLS = 1 << 15
_gram = partial(loaded, "classifiers.kernels.gram")


class LazyKernel(NamedTuple):
    """An RBF kernel matrix of which a solver fills only the rows that it needs, and marks them as ``known``."""

    matrix: np.ndarray
    known: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    gamma: float

    @classmethod
    def of(cls, X: np.ndarray, gamma: float, distances: np.ndarray | None) -> LazyKernel:
        """Given all the distances, it is filled at once."""
        rows, whole = _padded(X), distances is not None
        matrix = np.empty((len(X), len(X)), np.float32) if distances is None else decayed(distances, gamma)
        return cls(matrix, np.full(len(X), whole), rows, rows.T.copy(), gamma)


def distance_matrix(X: np.ndarray, root: bool = False) -> np.ndarray:
    rows, matrix = _padded(X), np.empty((len(X), len(X)), np.float32)
    _gram().measure(rows, rows.T.copy(), root, matrix)
    return matrix


def decayed(distances: np.ndarray, gamma: float, in_place: bool = False) -> np.ndarray:
    kernel = distances if in_place else distances.copy()
    _gram().decay(kernel.reshape(-1), gamma)
    return kernel


def kernel_sums(
    X: np.ndarray, centres: np.ndarray, coefficients: np.ndarray, gamma: float, root: bool = False
) -> np.ndarray:
    """By row and output, the kernel to each centre times that centre's column of ``coefficients``."""
    rows, columns, coefficients = _padded(X), _padded(centres).T.copy(), np.array(coefficients, float, order="C")
    sums, step = np.empty((len(X), len(coefficients))), max(BLOCK_CELLS // max(len(centres), 1), 8)
    spare = np.empty((min(step, len(X)), len(centres)), np.float32)
    for start in range(0, len(X), step):
        block = spare[: len(X) - start]
        _gram().measure(rows[start : start + step], columns, root, block)
        _gram().weigh(decayed(block, gamma, in_place=True), coefficients, sums[start : start + step])
    return sums


def compile_kernels() -> None:
    kernel_sums(np.ones((1, 1)), np.ones((1, 1)), np.ones((1, 1)), 1.0)


def _padded(X: np.ndarray) -> np.ndarray:
    padded = np.zeros((len(X), -(-X.shape[1] // 4) * 4), np.float32)
    padded[:, : X.shape[1]] = X
    return padded
