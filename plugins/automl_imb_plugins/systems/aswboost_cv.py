"""ASWBoost under its paper's protocol."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from automl_imb_plugins.classifiers.base import LogOddsClassifier
from automl_imb_plugins.classifiers.stumps.aswboost import ASWBoostClassifier
from automl_imb_plugins.systems.folds import TuningFold, balanced_accuracy, make_folds, mean_score


class ASWBoostCV(LogOddsClassifier):
    """`ASWBoostClassifier` with theta chosen by cross-validated balanced accuracy.

    Parameters
    ----------
    thetas : sequence of float, optional
        By default the paper's for real data: 20 even steps from -0.99 to 0.99.
    n_estimators : int, default=50
    cv : int, default=3
    random_state : int or RandomState, optional

    Attributes
    ----------
    theta_ : float
    scores_ : ndarray
        The mean score of each theta.
    """

    _dtype = np.float32
    _single_precision = True

    def __init__(
        self, thetas: Sequence[float] | None = None, n_estimators: int = 50, cv: int = 3, random_state: Any = None
    ) -> None:
        self.thetas = thetas
        self.n_estimators = n_estimators
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> ASWBoostCV:
        X, y, _ = self._training_rows(X, y, None)
        thetas = np.linspace(-0.99, 0.99, 20) if self.thetas is None else np.asarray(self.thetas, float)
        folds = make_folds(X, y, self.cv, self.random_state)
        self.scores_ = np.array([self._score(folds, theta) for theta in thetas])
        self.theta_ = float(thetas[self.scores_.argmax()])
        self.model_ = ASWBoostClassifier(self.theta_, self.n_estimators).fit(X, y)
        return self

    def _score(self, folds: list[TuningFold], theta: float) -> float:
        model = ASWBoostClassifier(theta, self.n_estimators)
        return mean_score(folds, balanced_accuracy, lambda fold: model.fit(fold.X, fold.y, cache=fold.cache))

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return 2 * self.model_.decision_function(X).reshape(len(X), -1)
