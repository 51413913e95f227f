"""Which of a split's rows a candidate is fitted on. The driver and the workers must agree on this."""

import zlib

import numpy as np

from automl_imb.contract import thin


def split_seed(run_seed: int, split: int, candidate_seed: int = 0) -> int:
    """The seed of every fit on a split, unless its candidate has a seed of its own."""
    return zlib.crc32(f"{run_seed} {split}".encode(), candidate_seed) >> 1


def training_rows(train: np.ndarray, y: np.ndarray, most: int | None, seed: int) -> np.ndarray:
    """At most ``most`` of the rows ``train``, with the common classes thinned first."""
    return train[thin(y[train], most or len(train), seed)]
