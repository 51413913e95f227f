"""Distances and kernel sums, without ever holding a large matrix of them."""

from collections.abc import Callable

import numpy as np

BLOCK_CELLS = 1 << 19


def squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    distances = (-2 * A) @ B.T
    distances += np.einsum("ij,ij->i", A, A)[:, None]
    distances += np.einsum("ij,ij->i", B, B)
    return np.maximum(distances, 0, out=distances)


def kernel_sums(
    X: np.ndarray, centres: np.ndarray, coefficients: np.ndarray, kernel: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """``kernel`` of each row's squared distances to the centres, times the coefficients."""
    step = max(BLOCK_CELLS // max(len(centres), 1), 1)
    blocks = (X[start : start + step] for start in range(0, len(X), step))
    return np.concatenate([kernel(squared_distances(block, centres)) @ coefficients for block in blocks])
