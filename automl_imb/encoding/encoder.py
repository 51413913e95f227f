"""The native view: every kind of column as numbers, with missing values and narrow categories left as they are."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer

from automl_imb.contract import thin
from automl_imb.encoding.deviations import Usual, deviations, fit_deviations
from automl_imb.encoding.shares import class_shares, inner_splits
from automl_imb.schema.categories import UNKNOWN
from automl_imb.schema.table import Table

NARROW = 16
TOPICS = 32
# The fewest and the most rows that the text's components are found from.
TOPIC_ROWS = (2000, 30_000)


class Encoder(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turns a `Table` into a matrix of numbers followed by category codes.

    A category with many values becomes each value's class shares, cross-fitted on the training rows, its frequency,
    and the row's deviations from the value's usual numbers. With ``coded`` it stays a code, as narrow ones do. Word
    counts become the leading components of their TF-IDF matrix.

    Attributes
    ----------
    levels_ : list of int
        The number of values of each of the last columns, the category codes. A new value is NaN.
    """

    # An encoder from model formats 1 to 3 has neither.
    coded = False
    usual_: Sequence[Usual] = ()

    def __init__(self, random_state: int = 0, coded: bool = False) -> None:
        self.random_state = random_state
        self.coded = coded

    def fit(self, X: Table, y: Any) -> Encoder:
        self.fit_transform(X, y)
        return self

    def fit_transform(
        self, X: Table, y: Any, groups: np.ndarray | None = None, time: np.ndarray | None = None, gap: float = 0.0
    ) -> np.ndarray:
        """With ``groups`` or ``time``, a row is encoded from other groups' rows, or from those over ``gap`` earlier."""
        present = [np.unique(codes, return_counts=True) for codes in X.codes.T]
        self.values_, self.counts_ = [each[0] for each in present], [each[1] for each in present]
        self.narrow_ = [at for at, values in enumerate(self.values_) if self.coded or len(values) <= NARROW]
        self.levels_ = [len(self.values_[at]) for at in self.narrow_]
        self.shares_: dict[int, np.ndarray] = {}
        wide = self._fit_wide(X, y, groups, time, gap)
        self.buckets_ = None if X.counts is None else np.flatnonzero(X.counts.getnnz(axis=0) > 1)
        if X.counts is not None and self.buckets_ is not None and len(self.buckets_) > 1:
            self.tfidf_ = TfidfTransformer()
            weighted = self.tfidf_.fit_transform(X.counts[:, self.buckets_])
            # With the classes on a par, the words of a rare one get components too.
            codes = np.unique(y, return_inverse=True)[1]
            balanced = int(np.clip(np.bincount(codes).min() * (codes.max() + 1), *TOPIC_ROWS))
            weighted = weighted[thin(codes, balanced, self.random_state)]
            topics = min(TOPICS * (1 if X.numbers.size or X.codes.size else 4), *weighted.shape)
            with warnings.catch_warnings(action="ignore"):
                svd = TruncatedSVD(topics, n_iter=2, random_state=self.random_state).fit(weighted)
            self.topics_ = svd.components_.T.astype(np.float32)
        return self._matrix(X, wide)

    def transform(self, X: Table) -> np.ndarray:
        if not self.values_ and X.counts is None:
            return X.numbers
        positions = {at: self._find(X, at) for at in self.shares_}
        shares = [self.shares_[at][position] for at, position in positions.items()]
        frequencies = [np.log(np.append(self.counts_[at], 1)[position]) for at, position in positions.items()]
        deviating = [deviations(usual, X.numbers, positions[int(usual["category"])]) for usual in self.usual_]
        return self._matrix(X, [*shares, *frequencies, *deviating])

    def _fit_wide(
        self, X: Table, y: Any, groups: np.ndarray | None, time: np.ndarray | None, gap: float
    ) -> list[np.ndarray]:
        """Set ``shares_`` and ``usual_``, and return the columns that stand for the training rows' wide categories."""
        self.usual_ = []
        wide = [at for at in range(len(self.values_)) if at not in self.narrow_]
        if not wide:
            return []
        classes, codes = np.unique(y, return_inverse=True)
        targets = codes[:, None] == (np.arange(len(classes)) if len(classes) > 2 else [1])
        prior = targets.mean(axis=0)
        positions = {at: self._find(X, at) for at in wide}
        shares = {at: np.empty(targets.shape) for at in wide}
        counts = {at: self.counts_[at][positions[at]].astype(float) for at in wide}
        splits = list(inner_splits(len(X), groups, time, gap, self.random_state))
        for sources, encoded in splits:
            # Where whole groups or periods are unseen, a prior of their own would tell which they are.
            source_targets = targets[sources]
            source_prior = source_targets.mean(axis=0) if groups is None and time is None else prior
            for at, position in positions.items():
                values = len(self.values_[at])
                shares[at][encoded] = class_shares(position[sources], source_targets, values, source_prior)[
                    position[encoded]
                ]
                if groups is not None:  # A value's frequency, too, would name its group.
                    elsewhere = np.bincount(position[sources], minlength=values) * len(X) / max(len(sources), 1)
                    counts[at][encoded] = elsewhere.clip(1)[position[encoded]]
        for at, position in positions.items():
            self.shares_[at] = np.vstack([class_shares(position, targets, len(self.values_[at]), prior), prior])
        deviating = fit_deviations(X.numbers_without_monotone(), positions, splits)
        self.usual_ = [usual for usual, _ in deviating]
        return [*shares.values(), *map(np.log, counts.values()), *(columns for _, columns in deviating)]

    def _find(self, X: Table, at: int) -> np.ndarray:
        """Each row's position among the training values of a category, or -1."""
        values, codes = self.values_[at], X.codes[:, at]
        position = np.minimum(np.searchsorted(values, codes), len(values) - 1)
        return np.where(values[position] == codes, position, -1)

    def _matrix(self, X: Table, wide: list[np.ndarray]) -> np.ndarray:
        parts = [X.numbers, *wide]
        if X.counts is not None:
            has_topics = hasattr(self, "topics_")
            parts.append(
                self.tfidf_.transform(X.counts[:, self.buckets_]) @ self.topics_ if has_topics else np.zeros(len(X))
            )
        if self.coded and self.narrow_:
            positions = np.column_stack([self._find(X, at) for at in self.narrow_])
            parts.append(np.where(positions < 0, np.nan, positions))
        elif self.narrow_:
            parts.append(self._narrow_positions(X))
        return np.column_stack(parts)

    def _narrow_positions(self, X: Table) -> np.ndarray:
        """`_find` for all the narrow categories at once, with NaN for -1. One row then takes a few calls in all."""
        values = [self.values_[at].tolist() for at in self.narrow_]
        # A row of the table for each category, and a column for each code from the lowest to past the highest.
        width = max(each[-1] for each in values) - UNKNOWN + 2
        table = np.full(len(values) * width, np.nan)
        starts = range(-UNKNOWN, len(table), width)
        places = [start + code for start, codes in zip(starts, values, strict=True) for code in codes]
        table[places] = [position for codes in values for position in range(len(codes))]
        return table[np.minimum(X.codes[:, self.narrow_], width + UNKNOWN - 1) + np.array(starts)]
