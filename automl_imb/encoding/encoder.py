"""The native view: every kind of column as numbers, with missing values and narrow categories left as they are."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

from automl_imb.schema.table import Table

NARROW = 16
TOPICS = 32


class Encoder(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turns a `Table` into a matrix of numbers followed by category codes.

    A category with many values becomes each value's class shares, cross-fitted on the training rows, and its
    frequency. Word counts become the leading components of their TF-IDF matrix.

    Attributes
    ----------
    levels_ : list of int
        The number of values of each of the last columns, the category codes. A new value is NaN.
    """

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: Table, y: Any) -> "Encoder":
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Table, y: Any) -> np.ndarray:
        present = [np.unique(codes, return_counts=True) for codes in X.codes.T]
        self.values_, self.counts_ = [each[0] for each in present], [each[1] for each in present]
        self.narrow_ = [at for at, values in enumerate(self.values_) if len(values) <= NARROW]
        self.levels_ = [len(self.values_[at]) for at in self.narrow_]
        self.shares_: dict[int, np.ndarray] = {}
        shares = []
        if wide := [at for at in range(len(present)) if at not in self.narrow_]:
            y = np.unique(y, return_inverse=True)[1]
            folds = KFold(5, shuffle=True, random_state=self.random_state)
            encoder = TargetEncoder(categories=[self.values_[at] for at in wide], smooth=20.0, cv=folds)
            shares = np.hsplit(encoder.fit_transform(X.codes[:, wide], y), len(wide))
            means = np.atleast_1d(encoder.target_mean_)
            for order, at in enumerate(wide):
                learnt = encoder.encodings_[order * len(means) : (order + 1) * len(means)]
                self.shares_[at] = np.vstack([np.column_stack(learnt), means])
        self.buckets_ = None if X.counts is None else np.flatnonzero(X.counts.getnnz(axis=0) > 1)
        if X.counts is not None and self.buckets_ is not None and len(self.buckets_) > 1:
            self.tfidf_ = TfidfTransformer()
            weighted = self.tfidf_.fit_transform(X.counts[:, self.buckets_])
            topics = min(TOPICS * (1 if X.numbers.size or X.codes.size else 4), *weighted.shape)
            with warnings.catch_warnings(action="ignore"):
                svd = TruncatedSVD(topics, n_iter=2, random_state=self.random_state).fit(weighted)
            self.topics_ = svd.components_.T.astype(np.float32)
        return self._matrix(X, shares)

    def transform(self, X: Table) -> np.ndarray:
        if not self.values_ and X.counts is None:
            return X.numbers
        return self._matrix(X, [shares[self._find(X, at)] for at, shares in self.shares_.items()])

    def _find(self, X: Table, at: int) -> np.ndarray:
        """Each row's position among the training values of a category, or -1."""
        values, codes = self.values_[at], X.codes[:, at]
        position = np.minimum(np.searchsorted(values, codes), len(values) - 1)
        return np.where(values[position] == codes, position, -1)

    def _matrix(self, X: Table, shares: list[np.ndarray]) -> np.ndarray:
        parts = [X.numbers, *shares]
        parts += [np.log(np.append(self.counts_[at], 1))[self._find(X, at)] for at in self.shares_]
        if X.counts is not None:
            known = hasattr(self, "topics_")
            parts.append(
                self.tfidf_.transform(X.counts[:, self.buckets_]) @ self.topics_ if known else np.zeros(len(X))
            )
        for at in self.narrow_:
            position = self._find(X, at)
            parts.append(np.where(position < 0, np.nan, position))
        return np.column_stack(parts)
