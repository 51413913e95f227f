"""AIH-SVM."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from optuna.distributions import FloatDistribution
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state

from automl_imb.contract import Axis, History, thin
from automl_imb_plugins.classifiers.base import ScoringClassifier
from automl_imb_plugins.classifiers.kernels.rbf_svm import RBFSVMClassifier
from automl_imb_plugins.samplers.slack import SlackReplicator
from automl_imb_plugins.selectors.mutual_info import MutualInfoSelector
from automl_imb_plugins.systems.folds import TuningFold, macro_f1, make_folds, mean_score
from automl_imb_plugins.tuners.mlp_surrogate import FINE, MLPSurrogateTuner

VARIANTS = ("full", "asbo", "adaptive", "baseline")
AXES = (Axis(FloatDistribution(0.01, 100, log=True)), Axis(FloatDistribution(0.001, 1, log=True)))
GRID = list(product((0.01, 0.1, 1.0, 10.0, 100.0), ("scale", 0.001, 0.01, 0.1, 1.0)))
TUNING_ROWS = 2000
MOST_SIZES = 30


class AIHSVMClassifier(ScoringClassifier):
    """An RBF-SVM with selected features, surrogate-tuned C and gamma, and slack-guided replication.

    From "An Adaptive Imbalance-Aware Hybrid SVM Framework for Classification of Imbalanced Datasets" (ECSA-13, 2026).
    `SlackReplicator` and `MLPSurrogateTuner` list the choices made where it is silent. Also beyond the paper: missing
    values take the median; selection and tuning use at most 2,000 rows and try at most 30 numbers of features; and
    if no subset beats always answering the common class, all features are kept rather than one.

    Parameters
    ----------
    variant : {"full", "asbo", "adaptive", "baseline"}, default="full"
        "asbo" replicates by slack with no selection, informativeness or tuning. "adaptive" replicates by
        informativeness instead of slack. "baseline" is the paper's plain SVM on the selected features.
    quantile, max_copies, slack_band
        As for `SlackReplicator`.
    cv : int, default=5
    surrogate_iterations : int, default=5000
        The most L-BFGS iterations of the surrogate.
    random_state : int or RandomState, optional

    Attributes
    ----------
    report_ : dict
        The number of missing values and duplicate rows, and the imbalance ratio.
    features_ : ndarray
        Positions of the chosen features, most informative first.
    C_, gamma_
        The final SVM's.
    minority_ : DataFrame
        Each rare row's overlap, density, distance, informativeness, slack and copies.
    surface_ : DataFrame
        The surrogate's macro-F1, by C and gamma.
    """

    gamma_: Any

    _takes_gaps = True

    def __init__(
        self,
        variant: str = "full",
        *,
        quantile: float = 0.5,
        max_copies: int = 4,
        slack_band: tuple[float, float] = (0.0, np.inf),
        cv: int = 5,
        surrogate_iterations: int = 5000,
        random_state: Any = None,
    ) -> None:
        self.variant = variant
        self.quantile = quantile
        self.max_copies = max_copies
        self.slack_band = slack_band
        self.cv = cv
        self.surrogate_iterations = surrogate_iterations
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> AIHSVMClassifier:
        if self.variant not in VARIANTS:
            raise ValueError(f"variant must be one of {VARIANTS}, not {self.variant!r}.")
        X, y, _ = self._training_rows(X, y, None)
        seed, counts = check_random_state(self.random_state).randint(2**31 - 1), np.bincount(y)
        self.report_ = {
            "missing": int(np.isnan(X).sum()),
            "duplicates": int(pd.DataFrame(X).assign(y=y).duplicated().sum()),
            "imbalance_ratio": float(counts.max() / counts.min()),
        }
        self.scaler_ = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler())
        self.scaler_.set_output(transform="default")
        X, sample = self.scaler_.fit_transform(X), thin(y, TUNING_ROWS, seed)
        self.features_ = np.arange(X.shape[1]) if self.variant == "asbo" else self._select(X[sample], y[sample], seed)
        X = X[:, self.features_]
        self._surface: Any = None
        self._minority: Any = None
        tuned = self.variant in ("full", "adaptive")
        self.C_, self.gamma_ = self._tune(X[sample], y[sample], seed) if tuned else (1.0, "scale")
        if self.variant != "baseline":
            sampler = SlackReplicator(
                self.C_,
                self.gamma_,
                quantile=self.quantile if tuned else 0,
                max_copies=self.max_copies,
                slack_band=self.slack_band,
                by="informativeness" if self.variant == "adaptive" else "slack",
                random_state=seed,
            )
            X, y = sampler.fit_resample(X, y)
            self._minority = sampler.minority_.to_dict("split")  # Plain data, which a model file can hold.
        self.svm_ = RBFSVMClassifier(self.C_, self.gamma_).fit(X, y)
        return self

    @property
    def minority_(self) -> pd.DataFrame | None:
        return self._minority and pd.DataFrame(**self._minority)

    @property
    def surface_(self) -> pd.DataFrame | None:
        C, gamma = ([axis.value(at) for at in np.linspace(0, 1, FINE)] for axis in AXES)
        if self._surface is None:
            return None
        return pd.DataFrame(self._surface, pd.Index(C, name="C"), pd.Index(gamma, name="gamma"))

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return self.svm_.decision_function(self.scaler_.transform(X)[:, self.features_]).reshape(len(X), -1)

    def _select(self, X: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
        ranked = np.argsort(-MutualInfoSelector(1, seed).fit(X, y).scores_, kind="stable")
        sizes = np.arange(1, len(ranked) + 1)
        if len(sizes) > MOST_SIZES:
            sizes = np.unique(np.geomspace(1, len(ranked), MOST_SIZES).round().astype(int))
        scores = np.array([_score(make_folds(X[:, ranked[:size]], y, self.cv, seed), 1.0, "scale") for size in sizes])
        counts = np.bincount(y)
        if scores.max() <= macro_f1(np.outer(counts, np.arange(len(counts)) == counts.argmax())) + 0.005:
            return ranked
        return ranked[: sizes[np.argmax(scores >= scores.max() - 1e-12)]]

    def _tune(self, X: np.ndarray, y: np.ndarray, seed: int) -> tuple[float, Any]:
        folds, scale = make_folds(X, y, self.cv, seed), 1 / (X.shape[1] * (X.var() or 1))
        scores = np.array([_score(folds, *point) for point in GRID])
        points = np.array([[AXES[0].position(C), AXES[1].position(scale if g == "scale" else g)] for C, g in GRID])
        surface = MLPSurrogateTuner(max_iter=self.surrogate_iterations).surface(
            History(AXES, points, scores, points), seed
        )
        fine = np.array(list(product(np.linspace(0, 1, FINE), repeat=2)))
        self._surface = surface(fine).reshape(FINE, FINE)
        best = fine[self._surface.argmax()]
        return AXES[0].value(best[0]), AXES[1].value(best[1])


def _score(folds: list[TuningFold], C: float, gamma: Any) -> float:
    return mean_score(folds, macro_f1, lambda fold: RBFSVMClassifier(C, gamma).fit(fold.X, fold.y, cache=fold.cache))
