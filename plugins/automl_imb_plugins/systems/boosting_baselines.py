"""The variants of AdaBoost that the ASWBoost paper compares with, each on the same boosting loop."""

from typing import Any

import numpy as np
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import BaseEstimator

from automl_imb_plugins.classifiers.aswboost import ASWBoostClassifier
from automl_imb_plugins.classifiers.base import LogOddsClassifier

METHODS = ("smote", "undersample", "cost")


class BalancedStump(BaseEstimator):
    """One round's learner: a Gini stump on the weighted rows, once they have been balanced by ``method``."""

    def __init__(self, method: str = "smote", random_state: Any = None) -> None:
        self.method, self.random_state = method, random_state

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray) -> "BalancedStump":
        _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        if self.method == "cost":
            sample_weight = sample_weight * np.sqrt(counts.max() / counts)[codes]
        elif self.method == "undersample":
            sampler = RandomUnderSampler(random_state=self.random_state)
            X, y = sampler.fit_resample(X, y)
            sample_weight = sample_weight[sampler.sample_indices_]
        elif counts.min() > 1:
            X, y = SMOTE(k_neighbors=min(5, counts.min() - 1), random_state=self.random_state).fit_resample(X, y)
            sample_weight = np.append(sample_weight, np.full(len(y) - len(codes), sample_weight.mean()))
        self.stump_ = ASWBoostClassifier(n_estimators=1, balanced=False).fit(X, y, sample_weight).estimators_[0][0]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        column, threshold, left, right = self.stump_
        return np.where(X[:, int(column)] <= threshold, left, right)


class _EveryRound(ASWBoostClassifier):
    """A learner fitted on other rows may do worse than chance on the real ones. Its vote is then negative."""

    def _is_last(self, error: float, alpha: float) -> bool:
        return False


class BalancedBoostClassifier(LogOddsClassifier):
    """AdaBoost whose stumps see rebalanced rows, while errors are counted on the real ones.

    Unlike imbalanced-learn's ``RUSBoostClassifier``, it does not stop at the first stump that is worse than chance.

    Parameters
    ----------
    method : {"smote", "undersample", "cost"}, default="smote"
        SMOTEBoost, whose new rows take the mean weight; RUSBoost; or cost-sensitive AdaBoost, for which the paper gives
        no formula: here a rare row counts for the square root of the imbalance ratio when a stump is chosen.
    n_estimators : int, default=50
    random_state : int or RandomState, optional
    """

    def __init__(self, method: str = "smote", n_estimators: int = 50, random_state: Any = None) -> None:
        self.method, self.n_estimators, self.random_state = method, n_estimators, random_state

    def fit(self, X: Any, y: Any) -> "BalancedBoostClassifier":
        if self.method not in METHODS:
            raise ValueError(f"method must be one of {METHODS}, not {self.method!r}.")
        X, y, _ = self._training_rows(X, y, None)
        self.model_ = _EveryRound(0.0, self.n_estimators, False, BalancedStump(self.method), self.random_state).fit(
            X, y
        )
        return self

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return 2 * self.model_.decision_function(X).reshape(len(X), -1)
