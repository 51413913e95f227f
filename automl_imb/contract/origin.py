"""Keeps a large common offset, such as that of a timestamp or a serial number, from swamping single precision."""

import numpy as np

# A column whose median is this many times its spread from zero would lose over a third of its 24 bits.
FAR = 512
# Below this, single precision tells apart values that differ by a millionth.
NEAR = 16
# So many rows show where a column lies. More would take longer than a small fit.
SAMPLE_ROWS = 255


def far_origin(X: np.ndarray) -> np.ndarray | None:
    """What to take from each column before rounding it to single precision, or ``None`` if there is no need.

    It is the median for a column that lies far from zero, and zero for the others, whose splits stay as they were.
    """
    if X.dtype == np.float32:
        return None
    sample = X[np.linspace(0, len(X) - 1, min(len(X), SAMPLE_ROWS)).astype(int)]
    # Standardised columns, which is what a search passes, are ruled out at once.
    if np.abs(sample).max() < NEAR:
        return None
    middle = _medians(sample)
    for column in np.flatnonzero(np.isnan(middle)):  # Its few values may all lie outside the sample.
        middle[column] = _medians(X[:, [column]])[0]
    distances = np.abs(sample - middle)
    spread = np.nan_to_num(_medians(np.where(distances > 0, distances, np.nan)), nan=1.0)
    far = np.abs(middle) > FAR * spread
    return np.where(far, middle, 0.0) if far.any() else None


def _medians(X: np.ndarray) -> np.ndarray:
    """Each column's middle value, not counting NaN. NumPy's ``nanmedian`` is slower, and warns of an empty column."""
    counts = len(X) - np.isnan(X).sum(axis=0)
    return np.sort(X, axis=0)[counts // 2, np.arange(X.shape[1])]
