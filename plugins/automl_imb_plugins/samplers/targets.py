"""Class sizes to sample toward, in the form that imbalanced-learn's ``sampling_strategy`` takes."""

from typing import Any

import numpy as np


def grown(ratio: float, y: np.ndarray, least: float = 0.0) -> dict[Any, int]:
    """Each class closes the share ``ratio`` of its gap to the largest, and grows by at least ``least`` of its size."""
    labels, counts = np.unique(y, return_counts=True)
    gaps = counts.max() - counts
    sizes = counts + np.ceil(np.maximum(ratio * gaps, least * counts * (gaps > 0))).astype(int)
    return dict(zip(labels.tolist(), sizes.tolist(), strict=True))


def shrunk(ratio: float, y: np.ndarray) -> dict[Any, int]:
    """Each class goes the share ``ratio`` of the way to the smallest, on a logarithmic scale."""
    labels, counts = np.unique(y, return_counts=True)
    sizes = np.round(counts * (counts.min() / counts) ** ratio).astype(int)
    return dict(zip(labels.tolist(), sizes.tolist(), strict=True))
