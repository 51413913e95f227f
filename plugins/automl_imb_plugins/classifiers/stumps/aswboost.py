"""ASWBoost."""

from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import has_fit_parameter

from automl_imb.contract import Cache, uncached
from automl_imb_plugins.classifiers.base import ScoringClassifier, against_rest

if TYPE_CHECKING:
    from automl_imb_plugins.classifiers.stumps.bins import Bins

# A round is recorded as its stump's four numbers, and then these two.
ALPHA = 4
ERROR = 5
# Rows are scored in blocks whose comparisons stay in the processor's cache.
BLOCK_ROWS = 512


class ASWBoostClassifier(ScoringClassifier):
    """AdaBoost whose weight update treats right and wrong rows asymmetrically.

    From Meng, Yan, Liu, Xu and Li, PLoS One 21(8) e0356889, 2026. A learner with weighted error e gets the vote
    alpha = ln((1 - e) / ((1 + theta) e)) / (2 + theta). Rows that it gets right are then weighted by exp(-alpha), and
    the others by exp((1 + theta) alpha).

    Beyond the paper: classes start with equal weight, as in the authors' code; boosting stops once alpha is zero; and
    with more than two classes, one model is boosted for each class against the rest, on one shared sort.

    Parameters
    ----------
    theta : float, default=0.0
        Between -1 and 1. Zero is AdaBoost. The paper offers negative values for noisy labels, positive for imbalance.
    n_estimators : int, default=50
        The most rounds.
    balanced : bool, default=True
        Whether each side starts with half of the weight.
    estimator : classifier, optional
        A base learner that takes ``sample_weight``. By default, Gini stumps on a compiled path.
    random_state : int or RandomState, optional
        Seeds ``estimator``.

    Attributes
    ----------
    estimator_weights_, estimator_errors_ : ndarray
        Each round's alpha and e. With more than two classes, a list of such arrays.
    estimators_ : list
        For each boosted model, its fitted base learners, or its stumps as rows of (column, threshold, left vote,
        right vote).
    origin_ : ndarray or None
        What is taken from each column before the learners see it, if any lies too far from zero for single precision.
    """

    # As in scikit-learn's trees, so that the stumps are the same.
    _dtype = np.float32
    _single_precision = True
    estimators_: list[Any]
    estimator_weights_: Any

    def __init__(
        self,
        theta: float = 0.0,
        n_estimators: int = 50,
        balanced: bool = True,
        estimator: Any = None,
        random_state: Any = None,
    ) -> None:
        self.theta = theta
        self.n_estimators = n_estimators
        self.balanced = balanced
        self.estimator = estimator
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, cache: Cache = uncached) -> ASWBoostClassifier:
        if not -1 < self.theta < 1:
            raise ValueError(f"theta must lie between -1 and 1, not {self.theta!r}.")
        if not isinstance(self.n_estimators, Integral) or self.n_estimators < 1:
            raise ValueError(f"n_estimators must be a positive whole number, not {self.n_estimators!r}.")
        if self.estimator is not None and not has_fit_parameter(self.estimator, "sample_weight"):
            raise ValueError(f"{type(self.estimator).__name__} cannot be boosted: its fit takes no sample_weight.")
        X, codes, weights = self._training_rows(X, y, sample_weight)
        bins = cache(("bins", len(X)), lambda: _binned(X)) if self.estimator is None else None
        models = []
        for side, target in enumerate(self._targets(codes)):
            totals = np.bincount(target, weights) * 2 if self.balanced else np.full(2, weights.sum())
            signed = weights / np.where(target, totals[1], -totals[0])
            if bins is None:
                models.append(self._boost_any(X, target, signed))
            else:
                # A shorter run is the start of a longer one, so each goes on from where the last with its theta ended.
                shared = cache if sample_weight is None else uncached
                run = shared(("run", side, self.theta, self.balanced), partial(_Run, signed))
                models.append(run.first(self.n_estimators, bins, float(self.theta)))
        self.estimators_, alphas, errors = (list(each) for each in zip(*models, strict=True))
        self.estimator_weights_, self.estimator_errors_ = (alphas, errors) if models[1:] else (alphas[0], errors[0])
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return against_rest(2 * self.decision_function(X))

    def check_loaded(self) -> None:
        if len(self.estimators_) != self._n_scores:
            raise ValueError("an ASWBoost model does not have learners for each class")
        for learners, alphas in zip(self.estimators_, self._votes(), strict=True):
            if np.shape(alphas) != (len(learners),) or not np.isfinite(alphas).all():
                raise ValueError("an ASWBoost model does not have a vote for each learner")
            if isinstance(learners, np.ndarray):
                check_stumps(learners, self.n_features_in_)

    def _votes(self) -> list[np.ndarray]:
        return self.estimator_weights_ if len(self.estimators_) > 1 else [self.estimator_weights_]

    def _scores(self, X: np.ndarray) -> np.ndarray:
        scores = np.zeros((len(self.estimators_), len(X)))
        for score, learners, alphas in zip(scores, self.estimators_, self._votes(), strict=True):
            if isinstance(learners, np.ndarray):
                column, threshold, left, right = learners.T
                score += alphas @ right
                # Compared in the rows' own precision, so the thresholds are rounded down to it.
                cuts = threshold.astype(X.dtype)
                cuts = np.where(cuts > threshold, np.nextafter(cuts, -np.inf), cuts)[:, None]
                for start in range(0, len(X), BLOCK_ROWS):
                    goes_left = X[start : start + BLOCK_ROWS].T[column.astype(int)] <= cuts
                    score[start : start + BLOCK_ROWS] += (alphas * (left - right)) @ goes_left
            else:
                score += sum(alpha * learner.predict(X) for alpha, learner in zip(alphas, learners, strict=True))
        return scores.T

    def _boost_any(self, X: np.ndarray, target: np.ndarray, signed: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
        from automl_imb_plugins.classifiers.stumps.rounds import is_last, vote_and_reweight

        sides = np.where(target, 1, -1)
        rng = check_random_state(self.random_state)
        learners = []
        rounds = []
        for _ in range(self.n_estimators):
            learner = clone(self.estimator)
            seeds = {name: rng.randint(2**31 - 1) for name in learner.get_params() if name.endswith("random_state")}
            # A mean weight of 1 keeps a regularised learner's penalty as its user set it.
            learners.append(learner.set_params(**seeds).fit(X, sides, sample_weight=np.abs(signed) * len(signed)))
            rounds.append(vote_and_reweight(signed, learner.predict(X) != sides, float(self.theta))[:2])
            if is_last(*rounds[-1]):
                break
        errors, alphas = np.array(rounds).T
        return learners, alphas, errors


class _Run:
    """Boosting on stumps that can be continued."""

    def __init__(self, signed: np.ndarray) -> None:
        self.signed = signed
        self.rounds = np.empty((0, ERROR + 1))

    def first(self, count: int, bins: Bins, theta: float) -> tuple[Any, np.ndarray, np.ndarray]:
        """The stumps, alphas and errors of the first rounds."""
        from automl_imb_plugins.classifiers.stumps.rounds import boost, is_last  # numba is slow to import.

        done = len(self.rounds)
        if done < count and not (done and is_last(self.rounds[-1, ERROR], self.rounds[-1, ALPHA])):
            more = np.empty((count - done, ERROR + 1))
            self.rounds = np.vstack([self.rounds, more[: boost(bins, self.signed, theta, more)]])
        return self.rounds[:count, :ALPHA], self.rounds[:count, ALPHA], self.rounds[:count, ERROR]


def check_stumps(stumps: np.ndarray, n_columns: int) -> None:
    """Require rows of a column that exists, a threshold and two votes."""
    column, threshold, left, right = stumps.T
    known = np.isin(column, np.arange(n_columns)) & ~np.isnan(threshold)
    if not (known & (np.abs(left) == 1) & (np.abs(right) == 1)).all():
        raise ValueError("a stump reads a column that the model lacks, or has no threshold or vote")


def _binned(X: np.ndarray) -> Bins:
    from automl_imb_plugins.classifiers.stumps.bins import binned

    return binned(X)


def compile_stumps() -> None:
    ASWBoostClassifier(n_estimators=1).fit([[0.0], [1.0]], [0, 1])
