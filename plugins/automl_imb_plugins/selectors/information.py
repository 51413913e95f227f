"""The mutual information of each column with the class, as scikit-learn's ``mutual_info_classif`` estimates it.

That function builds several search trees a column. In one dimension a sort finds the same neighbours.
"""

import numpy as np
from scipy.special import digamma, rel_entr

NEIGHBOURS = 3


def of_flags(flags: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For columns of zeros and ones."""
    members = (codes == np.unique(codes)[:, None]) / len(codes)
    joint = np.array([members @ flags, members @ (1 - flags)])
    return rel_entr(joint, joint.sum(axis=0) * joint.sum(axis=1, keepdims=True)).sum(axis=(0, 1)).round(12)


def of_numbers(numbers: np.ndarray, codes: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    """By Ross's estimator (PLoS One 9(2) e87357, 2014). A little noise breaks ties."""
    spread = numbers.std(axis=0)
    numbers = numbers / np.where(spread > 1e-15, spread, 1)
    numbers += 1e-10 * np.maximum(1, np.abs(numbers).mean(axis=0)) * rng.standard_normal(numbers.shape)
    counts, columns, digammas = np.bincount(codes), numbers.T.copy(), digamma(np.arange(len(codes) + 1).clip(1))
    everyone = np.sort(columns.compress(counts[codes] > 1, axis=1))
    information = np.zeros(len(everyone))
    for code in np.flatnonzero(counts > 1):
        own, count = np.sort(columns.compress(codes == code, axis=1)), counts[code]
        rank = min(NEIGHBOURS, count - 1)
        reach = _distance_to_neighbour(own, rank) * (1 - 1e-12)
        for at, (column, low, high) in enumerate(zip(everyone, own - reach, own + reach, strict=True)):
            nearer = column.searchsorted(high) - column.searchsorted(low, "right")
            information[at] -= digammas.take(nearer, mode="clip").sum()
        information += count * (digammas[everyone.shape[1]] + digammas[rank] - digammas[count])
    return np.maximum(information / max(everyone.shape[1], 1), 0)


def _distance_to_neighbour(ordered: np.ndarray, rank: int) -> np.ndarray:
    """Along each sorted row, how far each value's neighbour of that rank is. Some of the nearer ones lie below it."""
    padded, count = np.pad(ordered, [(0, 0), (rank, rank)], constant_values=(-np.inf, np.inf)), ordered.shape[1]
    ends = [(padded[:, at : at + count], padded[:, at + rank : at + rank + count]) for at in range(rank + 1)]
    return np.min([np.maximum(ordered - low, high - ordered) for low, high in ends], axis=0)
