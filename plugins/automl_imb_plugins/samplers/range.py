"""Range sampling."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from imblearn.over_sampling.base import BaseOverSampler
from scipy import sparse
from sklearn.utils import check_random_state

# Rows are drawn in blocks that stay in the processor's cache.
BLOCK_ROWS = 4096


class RangeSampler(BaseOverSampler):
    """Draws new rows uniformly from the box that a rare class spans, then removes duplicates.

    From "Imbalanced Data Classification Using SVM Based on Improved Simulated Annealing Featuring Synthetic Data
    Generation and Reduction". Beyond the paper: ``ratio``; categorical and integer features; each smaller class in
    turn; and the label counts as part of a row when duplicates are sought.

    Parameters
    ----------
    ratio : float, default=1.0
        The share of the rows that ``sampling_strategy`` asks for that is generated.
    categorical_features : sequence, default=()
        Positions of columns that are drawn among the class's own values. A nested sequence is drawn as one, as the
        columns of a one-hot encoding must be.
    remove_duplicates : bool, default=True
        Whether only the first of equal rows is kept, original or new.
    sampling_strategy : str, float, dict or callable, default="auto"
        As in imbalanced-learn; by default every class grows to the size of the largest.
    random_state : int or RandomState, optional
    """

    def __init__(
        self,
        ratio: float = 1.0,
        *,
        categorical_features: Sequence[int | Sequence[int]] = (),
        remove_duplicates: bool = True,
        sampling_strategy: Any = "auto",
        random_state: Any = None,
    ) -> None:
        super().__init__(sampling_strategy=sampling_strategy)
        self.ratio = ratio
        self.categorical_features = categorical_features
        self.remove_duplicates = remove_duplicates
        self.random_state = random_state

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        # The library gives all the columns one type before it passes them on.
        return super().fit_resample(X, y, dtypes=X.dtypes if isinstance(X, pd.DataFrame) else None)

    def _fit_resample(self, X: Any, y: np.ndarray, dtypes: pd.Series | None = None) -> tuple[Any, np.ndarray]:
        """Resample checked input. This is the method that imbalanced-learn has a sampler write."""
        if not 0 <= self.ratio <= 1:
            raise ValueError(f"ratio must lie from 0 to 1, not {self.ratio!r}.")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        dense = X.toarray() if sparse.issparse(X) else X
        wanted = {label: int(np.ceil(self.ratio * count)) for label, count in self.sampling_strategy_.items()}
        rows = np.empty((len(y) + sum(wanted.values()), X.shape[1]), X.dtype)
        rows[: len(y)] = dense
        is_whole = np.array([dtype.kind in "iub" for dtype in ([X.dtype] * X.shape[1] if dtypes is None else dtypes)])
        start = len(y)
        for label, count in wanted.items():
            self._draw(dense[y == label], rows[start : start + count], is_whole, rng)
            start += count
        labels = np.concatenate([y, np.repeat(np.array(list(wanted), y.dtype), list(wanted.values()))])
        if self.remove_duplicates and not (first := _first_of_equals(rows, labels)).all():
            rows, labels = rows[first], labels[first]
        return type(X)(rows) if sparse.issparse(X) else rows, labels

    def _draw(self, members: np.ndarray, new: np.ndarray, is_whole: np.ndarray, rng: np.random.Generator) -> None:
        """Fill ``new`` with rows from the box of a class's ``members``."""
        low = members.min(axis=0).astype(float)
        high = members.max(axis=0).astype(float)
        for start in range(0, len(new), BLOCK_ROWS):
            block = rng.random(new[start : start + BLOCK_ROWS].shape)
            block *= high - low + is_whole
            block += low
            block[:, is_whole] = np.floor(block[:, is_whole])
            new[start : start + BLOCK_ROWS] = block
        for feature in self.categorical_features:
            columns = np.atleast_1d(feature)
            values = np.unique(members[:, columns], axis=0)
            new[:, columns] = values[rng.integers(len(values), size=len(new))]


def _first_of_equals(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    # Equal rows are equal in every column, so each column leaves fewer rows to compare.
    suspects = np.arange(len(rows))
    group = pd.factorize(labels)[0]
    for column in rows.T:
        codes, distinct = pd.factorize(column[suspects])
        group = codes if len(distinct) == len(codes) else pd.factorize(group * len(distinct) + codes)[0]
        shared = np.bincount(group)[group] > 1
        suspects, group = suspects[shared], group[shared]
    first = np.ones(len(rows), bool)
    first[suspects[pd.Series(group).duplicated().to_numpy()]] = False
    return first
