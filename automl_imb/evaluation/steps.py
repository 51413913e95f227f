"""Pipeline steps that the search wraps around any plugin's classifier or sampler."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils.metaestimators import available_if


def class_weights(y: Any, balance: float, weights: np.ndarray | None = None) -> np.ndarray:
    """Row weights with a mean of 1, in which each class counts by its inverse share to the power ``balance``."""
    codes = np.unique(y, return_inverse=True)[1]
    weights = np.ones(len(codes)) if weights is None else weights
    weights = weights / np.bincount(codes, weights)[codes] ** balance
    return weights / weights.mean()


class _Wrapper(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Gives the scores of the classifier that it holds."""

    estimator: Any
    estimator_: Any

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator_.predict_proba(X)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        return self.estimator_.decision_function(X)


class ClassWeighted(_Wrapper):
    """A classifier fitted with class weights: ``balance`` is 0 for none, and 1 for classes of equal weight."""

    def __init__(self, estimator: Any, balance: float = 1.0) -> None:
        self.estimator = estimator
        self.balance = balance

    def fit(self, X: Any, y: Any, sample_weight: np.ndarray | None = None, **options: Any) -> ClassWeighted:
        weights = class_weights(y, self.balance, sample_weight)
        self.estimator_ = clone(self.estimator).fit(X, y, sample_weight=weights, **options)
        self.classes_ = self.estimator_.classes_
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.estimator_.predict(X)


class WholeCategories(MetaEstimatorMixin, BaseEstimator):
    """A sampler whose synthetic rows never hold part of a category.

    A row that would takes its categories from the nearest real row of its class.
    """

    def __init__(self, sampler: Any, categorical: Sequence[Sequence[int]]) -> None:
        self.sampler = sampler
        self.categorical = categorical

    def fit(self, X: np.ndarray, y: np.ndarray) -> WholeCategories:
        self.fit_resample(X, y)
        return self

    def fit_resample(self, X: np.ndarray, y: np.ndarray, **options: Any) -> tuple[np.ndarray, np.ndarray]:
        self.sampler_ = clone(self.sampler, safe=False)
        new_X, new_y = self.sampler_.fit_resample(X, y, **options)
        new_X = np.array(new_X)
        broken = np.zeros(len(new_y), bool)
        for block in self.categorical:
            flags = new_X[:, block]
            broken |= ((flags != 0) & (flags != 1)).any(axis=1) | (flags.sum(axis=1) > 1)
            broken |= (flags.sum(axis=1) == 0) & X[:, block].any(axis=1).all()
        columns = np.concatenate(self.categorical)
        for label in np.unique(new_y[broken]):
            rows, real = np.flatnonzero(broken & (new_y == label)), X[y == label]
            new_X[np.ix_(rows, columns)] = real[pairwise_distances_argmin(new_X[rows], real)][:, columns]
        return new_X, new_y


class Relabelled(_Wrapper):
    """A classifier that is fitted on class numbers, as a fold's is, and answers in the user's labels."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @classmethod
    def of(cls, fitted: Any, labels: np.ndarray) -> Relabelled:
        relabelled = cls(clone(fitted, safe=False))
        relabelled.estimator_ = fitted
        relabelled.classes_ = labels
        return relabelled

    def fit(self, X: Any, y: Any, **options: Any) -> Relabelled:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.estimator_ = clone(self.estimator, safe=False).fit(X, codes, **options)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.estimator_.predict(X)]
