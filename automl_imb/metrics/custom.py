"""A user's own metric or scorer as an objective."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from automl_imb.contract.signatures import parameters_of
from automl_imb.errors import InputError, describe
from automl_imb.metrics import standard, thresholds
from automl_imb.metrics.forms import Answers, call_metric
from automl_imb.metrics.objectives import Objective, parse_objective
from automl_imb.metrics.predictions import Predictions, Rule
from automl_imb.metrics.probing import SHAPES, find_usage
from automl_imb.metrics.standard import Outcome
from automl_imb.schema.labels import Classes


def as_objective(metric: Any, classes: Classes) -> Objective:
    """Resolve the ``metric`` setting. Trying a function shows what it takes, and whether higher is better."""
    if isinstance(metric, Objective):
        return metric
    if isinstance(metric, str):
        return parse_objective(metric)
    if not callable(metric):
        raise InputError(f"metric must be a name, a function, a scorer or an objective such as Cost, not {metric!r}.")
    usage = find_usage(metric, _name_of(metric), classes)
    form = usage.form
    positive = classes.labels.tolist()[classes.positive]
    if len(classes) == 2 and positive != 1 and _takes_one_for_positive(metric):
        if form == "scorer":
            raise InputError(
                f"The scorer takes 1 for the positive class, but that is {positive!r}. "
                f"Give it pos_label={positive!r} in make_scorer, or pass the metric by name."
            )
        form = "flags" if form == "labels" else form
    return Custom(metric, classes.labels, usage.direction, form)


def _takes_one_for_positive(metric: Callable[..., float]) -> bool:
    """Whether it is like scikit-learn's ``f1_score``, or a scorer of one that has not been told otherwise."""
    with suppress(TypeError, ValueError):  # Some callables state no signature.
        parameter = parameters_of(_function_of(metric)).get("pos_label")
        return parameter is not None and parameter.default == 1 and "pos_label=" not in repr(metric)
    return False


def _function_of(metric: Callable[..., float]) -> Callable[..., float]:
    """The function behind a scorer, which scikit-learn offers under no public name."""
    return getattr(metric, "_score_func", metric)


def _name_of(function: Callable[..., float]) -> str:
    name = getattr(_function_of(function), "__name__", "")
    return name if name.isidentifier() and name not in standard.METRICS else "custom"


@dataclass(frozen=True)
class Custom(Objective):
    """A scorer, ``f(y_true, y_pred)``, or ``f(y_true, y_score)``; ``form`` says how it is called."""

    function: Callable[..., float]
    labels: np.ndarray
    direction: int
    form: str

    @property
    def name(self) -> str:
        return _name_of(self.function)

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

    def _call(self, predictions: Predictions, decided: np.ndarray, weights: np.ndarray) -> float:
        rows: Any = slice(None)
        if np.ptp(weights) > 0 or weights[0] != 1:
            # The function may know nothing of weights, so rows are repeated in proportion to theirs.
            size = int(np.clip(weights.sum(), len(weights), 10 * len(weights)))
            rows = np.searchsorted(weights.cumsum(), (np.arange(size) + 0.5) * weights.sum() / size)
        answers = Answers(
            self.labels, predictions.positive, predictions.y[rows], decided[rows], predictions.proba[rows]
        )
        try:
            return call_metric(self.function, self.form, answers)
        except Exception as error:
            raise InputError(f"The metric {self.name} raised {describe(error)}. {SHAPES}") from error
