"""The variants of AdaBoost that the ASWBoost paper compares with, each on the same boosting loop."""

from typing import Any

import numpy as np
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import BaseEstimator

from automl_imb_plugins.classifiers.base import LogOddsClassifier
from automl_imb_plugins.classifiers.stumps.aswboost import ASWBoostClassifier, check_stumps

USELESS = 0.47
METHODS = ("smote", "undersample", "cost")


class BalancedStump(BaseEstimator):
    """One round's learner: a Gini stump on the weighted rows, once they have been balanced by ``method``."""

    def __init__(self, method: str = "smote", random_state: Any = None) -> None:
        self.method = method
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray) -> BalancedStump:
        if self.method == "undersample":
            sampler = RandomUnderSampler(random_state=self.random_state)
            rows, sides = sampler.fit_resample(X, y)
            weights = sample_weight[sampler.sample_indices_]
        elif (rarest := np.bincount(y > 0).min()) > 1:
            rows, sides = SMOTE(k_neighbors=min(5, rarest - 1), random_state=self.random_state).fit_resample(X, y)
            weights = np.append(sample_weight, np.full(len(sides) - len(y), sample_weight.mean()))
        else:
            rows, sides, weights = X, y, sample_weight
        stump = ASWBoostClassifier(n_estimators=1, balanced=False)
        self.stump_ = stump.fit(rows, sides, weights).estimators_[0][0]
        # A stump at chance leaves the weights as they are, and every later round would choose it again.
        if np.average(self.predict(X) != y, weights=sample_weight) > USELESS:
            self.stump_ = stump.fit(X, y, sample_weight).estimators_[0][0]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        column, threshold, left, right = self.stump_
        return np.where(X[:, int(column)] <= threshold, left, right)


class BalancedBoostClassifier(LogOddsClassifier):
    """AdaBoost that favours the rare class, while errors are counted on the real rows.

    Unlike imbalanced-learn's ``RUSBoostClassifier``, it does not stop at the first stump that is no better than chance
    on the real rows: that round uses the real rows instead.

    Parameters
    ----------
    method : {"smote", "undersample", "cost"}, default="smote"
        SMOTEBoost, whose new rows take the mean weight; RUSBoost; or cost-sensitive AdaBoost, for which the paper gives
        no formula: here a rare row starts with the square root of the imbalance ratio.
    n_estimators : int, default=50
    random_state : int or RandomState, optional
    """

    def __init__(self, method: str = "smote", n_estimators: int = 50, random_state: Any = None) -> None:
        self.method = method
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> BalancedBoostClassifier:
        if self.method not in METHODS:
            raise ValueError(f"method must be one of {METHODS}, not {self.method!r}.")
        X, y, _ = self._training_rows(X, y, None)
        if self.method == "cost":
            self.model_ = ASWBoostClassifier(0.0, self.n_estimators, False).fit(X, y, np.bincount(y)[y] ** -0.5)
        else:
            self.model_ = ASWBoostClassifier(
                0.0, self.n_estimators, False, BalancedStump(self.method), self.random_state
            )
            self.model_.fit(X, y)
        return self

    def check_loaded(self) -> None:
        if self.method != "cost":
            stumps = [learner.stump_ for learners in self.model_.estimators_ for learner in learners]
            check_stumps(np.array(stumps), self.n_features_in_)

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return 2 * self.model_.decision_function(X).reshape(len(X), -1)
