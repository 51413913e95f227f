"""Range sampling with an annealed linear SVM."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from optuna.distributions import FloatDistribution
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import LinearSVC
from sklearn.utils import check_random_state

from automl_imb.contract import Axis, History
from automl_imb_plugins.classifiers.base import ScoringClassifier
from automl_imb_plugins.samplers.range import RangeSampler
from automl_imb_plugins.systems.folds import balanced_accuracy, make_folds, mean_score
from automl_imb_plugins.tuners.annealing import AnnealingTuner

C_AXIS = Axis(FloatDistribution(1e-3, 1e3, log=True))


class AnnealedSVMClassifier(ScoringClassifier):
    """Normalises, balances by range sampling, removes duplicates, and fits a linear SVM whose C is annealed.

    From "Imbalanced Data Classification Using SVM Based on Improved Simulated Annealing Featuring Synthetic Data
    Generation and Reduction". The paper anneals training accuracy, which rewards overfitting; here the score is
    balanced accuracy on real rows of inner folds. The SVM has a squared hinge loss, and C runs from 0.001 to 1,000.

    Parameters
    ----------
    n_steps : int, default=250
    temperature, cooling, schedule : default=1.5, 0.8, "improved"
        As for `AnnealingTuner`; these defaults are the paper's.
    ratio : float, default=1.0
        As for `RangeSampler`.
    cv : int, default=3
    random_state : int or RandomState, optional

    Attributes
    ----------
    C_ : float
        The best seen.
    trace_ : DataFrame
        A row a step: C, its score, the temperature, and whether the walk moved there.
    """

    def __init__(
        self,
        n_steps: int = 250,
        *,
        temperature: float | None = 1.5,
        cooling: float = 0.8,
        schedule: str = "improved",
        ratio: float = 1.0,
        cv: int = 3,
        random_state: Any = None,
    ) -> None:
        self.n_steps = n_steps
        self.temperature = temperature
        self.cooling = cooling
        self.schedule = schedule
        self.ratio = ratio
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> AnnealedSVMClassifier:
        X, y, _ = self._training_rows(X, y, None)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        self.scaler_ = MinMaxScaler().set_output(transform="default")
        X, sampler = self.scaler_.fit_transform(X), RangeSampler(self.ratio, random_state=seed)
        folds = []
        for fold in make_folds(X, y, self.cv, seed):
            balanced_X, balanced_y = sampler.fit_resample(fold.X, fold.y)
            folds.append(replace(fold, X=balanced_X, y=balanced_y))
        tuner, rng = (
            AnnealingTuner(seed, None, self.temperature, self.cooling, self.schedule),
            np.random.default_rng(seed),
        )
        points, scores = np.empty((0, 1)), np.empty(0)
        while len(scores) <= self.n_steps:
            point: Any = tuner.propose(History([C_AXIS], points, scores, points), rng)
            svm = _svm(C_AXIS.value(point[0]))
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # The score tells.
                score = mean_score(folds, balanced_accuracy, lambda fold: svm.fit(fold.X, fold.y))  # noqa: B023
            points, scores = np.vstack([points, point]), np.append(scores, score)
        self._trace: dict[str, np.ndarray] = {
            "C": np.array([C_AXIS.value(at) for at in points[:, 0]]),
            "score": scores,
            "temperature": np.append(np.nan, tuner.temperatures(scores)),
            "accepted": np.equal(tuner.walk(scores), np.arange(len(scores))),
        }
        self.C_ = float(self._trace["C"][scores.argmax()])
        self.svm_ = _svm(self.C_).fit(*sampler.fit_resample(X, y))
        return self

    @property
    def trace_(self) -> pd.DataFrame:
        return pd.DataFrame(self._trace).rename_axis("step")

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return self.svm_.decision_function(self.scaler_.transform(X)).reshape(len(X), -1)


def _svm(C: float) -> LinearSVC:
    return LinearSVC(C=C, dual=False)
