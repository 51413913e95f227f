"""Distances and kernel sums, without ever holding a large matrix of them."""

from collections.abc import Callable, Iterator

import numpy as np

BLOCK_CELLS = 1 << 16


def squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    return _distances(A, _extended(B))


def kernel_sums(
    X: np.ndarray, centres: np.ndarray, coefficients: np.ndarray, kernel: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """``kernel`` of each row's squared distances to the centres, times the coefficients.

    Only the kernel runs in single precision, so a row gets the same answer in a batch of any size.
    """
    return np.concatenate([kernel(block).astype(float) @ coefficients for block in distance_blocks(X, centres)])


def distance_blocks(X: np.ndarray, centres: np.ndarray, precision: type = float) -> Iterator[np.ndarray]:
    """Squared distances, rounded to single precision, for as many rows at a time as stay in the processor's cache."""
    step, extended = max(BLOCK_CELLS // max(len(centres), 1), 32), _extended(centres.astype(precision, copy=False))
    for start in range(0, len(X), step):
        yield _distances(X[start : start + step].astype(precision, copy=False), extended)


def _extended(B: np.ndarray) -> np.ndarray:
    """With these two extra rows, one matrix product gives whole distances."""
    return np.vstack([-2 * B.T, np.ones(len(B), B.dtype), np.einsum("ij,ij->i", B, B)])


def _distances(A: np.ndarray, extended: np.ndarray) -> np.ndarray:
    distances = np.column_stack([A, np.einsum("ij,ij->i", A, A), np.ones(len(A), A.dtype)]) @ extended
    distances = distances.astype(np.float32, copy=False)
    return np.abs(distances, out=distances)
