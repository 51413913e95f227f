"""Cuts a training set down to size without losing rare rows."""

import numpy as np


def capped_counts(counts: np.ndarray, most: int) -> np.ndarray:
    """Class sizes that add up to at most ``most``, taken from the largest classes first."""
    ordered = np.sort(counts)
    levels = (most - np.cumsum(ordered) + ordered) // np.arange(len(counts), 0, -1)
    over = levels < ordered
    return np.minimum(counts, max(levels[over.argmax()], 1)) if over.any() else counts


def thin(y: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Positions of at most ``most`` rows: all of the rare classes, and a random part of the common ones."""
    if len(y) <= most:
        return np.arange(len(y))
    rng = np.random.default_rng(seed)
    sizes = enumerate(capped_counts(np.bincount(y), most))
    return np.sort(np.concatenate([rng.choice(np.flatnonzero(y == code), size, replace=False) for code, size in sizes]))
