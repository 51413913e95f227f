"""A user's own metric or scorer as an objective."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from automl_imb.errors import InputError, describe
from automl_imb.metrics import standard, thresholds
from automl_imb.metrics.objectives import Objective, parse_objective
from automl_imb.metrics.predictions import Predictions, Rule
from automl_imb.metrics.standard import Outcome
from automl_imb.schema.labels import Classes

SCORE_PARAMETERS = ("y_score", "y_scores", "y_proba", "y_prob", "proba", "probabilities", "scores")


def as_objective(metric: Any, classes: Classes) -> Objective:
    """Resolve the ``metric`` setting. A function is tried first, which also shows whether higher is better."""
    if isinstance(metric, Objective):
        return metric
    if isinstance(metric, str):
        return parse_objective(metric)
    if not callable(metric):
        raise InputError(f"metric must be a name, a function, a scorer or an objective such as Cost, not {metric!r}.")
    custom, y = Custom(metric, classes.labels), np.arange(20 * len(classes)) % len(classes)
    scores = []
    for errors in (len(classes), 10 * len(classes)):
        decided = np.where(np.arange(len(y)) < errors, (y + 1) % len(classes), y)
        proba = 0.8 * np.eye(len(classes))[decided] + 0.2 / len(classes)
        known = Predictions(y, proba, np.ones(len(y)), classes.positive)
        scores.append(custom.measure(Outcome.of(known, decided))[0])
    if not np.isfinite(scores).all():
        raise InputError(f"The metric {custom.name} returned {scores[0]} and {scores[1]} on ordinary predictions.")
    return replace(custom, direction=1 if scores[0] >= scores[1] else -1)


class _Answers(ClassifierMixin, BaseEstimator):
    """Stands in for the model that a scorer expects."""

    def __init__(self, labels: np.ndarray, decided: np.ndarray, proba: np.ndarray) -> None:
        self.labels, self.decided, self.proba, self.classes_ = labels, decided, proba, labels

    def predict(self, X: Any) -> np.ndarray:
        return self.labels[self.decided]

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.proba


@dataclass(frozen=True)
class Custom(Objective):
    """A scorer, ``f(y_true, y_pred)``, or ``f(y_true, y_score)``; the parameters' names tell which."""

    function: Callable[..., float]
    labels: np.ndarray
    direction: int = 1

    @property
    def name(self) -> str:
        name = getattr(getattr(self.function, "_score_func", self.function), "__name__", "")
        return name if name.isidentifier() and name not in standard.METRICS else "custom"

    @property
    def sign(self) -> int:
        return self.direction

    def measure(self, outcome: Outcome) -> np.ndarray:
        return np.array([self._call(outcome.predictions, outcome.decided, weights) for weights in outcome.weights])

    def rule(self, predictions: Predictions) -> Rule:
        def score(rule: Rule) -> float:
            return float(np.nan_to_num(self.sign * self.score(predictions, rule), nan=-np.inf))

        if predictions.proba.shape[1] > 2:
            return thresholds.best_class_weights(predictions, score)
        # The first of equals wins, so a metric that ignores the threshold gets the prior.
        prior, cuts = thresholds.at_prior(predictions), thresholds.sweep(predictions)[0]
        places = np.unique(np.geomspace(1, len(cuts), 16).round().astype(int) - 1)
        scores: dict[int, float] = {}
        for _ in range(3):
            scores |= {at: score(thresholds.at_threshold(predictions, cuts[at])) for at in places if at not in scores}
            if len(set(scores.values())) == 1:
                break
            tried = sorted(scores)
            best = tried.index(max(tried, key=scores.__getitem__))
            places = np.unique(np.linspace(tried[max(best - 1, 0)], tried[min(best + 1, len(tried) - 1)], 8, dtype=int))
        at = max(scores, key=scores.__getitem__)
        return thresholds.at_threshold(predictions, cuts[at]) if scores[at] > score(prior) else prior

    def _call(self, known: Predictions, decided: np.ndarray, weights: np.ndarray) -> float:
        rows: Any = slice(None)
        if np.ptp(weights) > 0 or weights[0] != 1:
            # The function may know nothing of weights, so rows are repeated in proportion to theirs.
            size = int(np.clip(weights.sum(), len(weights), 10 * len(weights)))
            rows = np.searchsorted(weights.cumsum(), (np.arange(size) + 0.5) * weights.sum() / size)
        y, decided, proba = self.labels[known.y[rows]], decided[rows], known.proba[rows]
        try:
            parameters = signature(self.function).parameters.values()
            required = [each.name for each in parameters if each.default is each.empty and each.kind <= 1]
            if len(required) >= 3:
                return float(self.function(_Answers(self.labels, decided, proba), np.empty((len(y), 0)), y))
            if [each.name for each in parameters][1] in SCORE_PARAMETERS:
                if len(self.labels) > 2:
                    return float(self.function(y, proba))
                return float(self.function((y == self.labels[known.positive]).astype(int), proba[:, known.positive]))
            return float(self.function(y, self.labels[decided]))
        except Exception as error:
            raise InputError(
                f"The metric {self.name} raised {describe(error)}. It must take (y_true, y_pred) with the data's own "
                "labels, (y_true, y_score), or (estimator, X, y), and return a number."
            ) from error
