"""Finds out what a user's metric takes and which way it points, by trying it on made-up predictions."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from inspect import Parameter
from typing import Any

import numpy as np
from scipy.special import softmax

from automl_imb.contract.signatures import parameters_of
from automl_imb.errors import InputError, describe
from automl_imb.metrics.forms import Answers, call_metric, decision_forms, score_forms
from automl_imb.schema.labels import Classes

# The larger sample is for a metric that the smaller cannot move, such as the precision of the top 5,000 rows.
SAMPLE_ROWS = (2_000, 100_000)
# How far apart the made-up classes lie, in standard deviations: good predictions that still have errors.
SEPARATION = 2.0
# The size of the made-up positive class, against each of the others.
POSITIVE_SIZE = 0.25
# Values closer than this differ only by the order of a sum.
ROUNDING = 1e-9
# A change of this share in a metric's value is far more than rounding can explain.
UPSET = 0.1
SCORE_WORDS = ("score", "prob")
DECISION_WORDS = ("pred", "label", "flag", "deci", "class", "hat")
# These are in common use on both probabilities and classes, so behaviour cannot say which is meant.
TWO_WAY_METRICS: tuple[Callable[[np.ndarray, np.ndarray], Any], ...] = (
    lambda y, p: np.abs(y - p).mean(),  # The absolute error, or the error rate.
    lambda y, p: p[y == 1].mean() - p[y == 0].mean(),  # Tjur's R squared, or Youden's J.
    lambda y, p: np.corrcoef(y, p)[0, 1],  # The point-biserial correlation, or Matthews's.
)
SHAPES = (
    "It must take (y_true, y_pred) with the data's own labels, (y_true, y_score), or (estimator, X, y), "
    "and return a number."
)


@dataclass(frozen=True)
class Usage:
    """How to call a metric, and its ``direction``: 1 if higher is better, -1 if lower is."""

    form: str
    direction: int


def find_usage(function: Callable[..., Any], name: str, classes: Classes) -> Usage:
    """The one way of calling the metric that fits its behaviour, or an error that says what to change."""
    # The wrong forms are tried too, and what they provoke is of no concern to the user.
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for n_rows in SAMPLE_ROWS:
            probe = _Probe(function, name, classes, n_rows)
            if usage := probe.usage():
                return usage
            if not probe.unmoved:
                break
    raise InputError(f"The metric {name} {', and '.join(probe.complaints)}. {SHAPES}")


class _Probe:
    """One set of predictions, with a truth that they suit and one that they do not."""

    def __init__(self, function: Callable[..., Any], name: str, classes: Classes, n_rows: int) -> None:
        self.function = function
        self.name = name
        self.n_classes = len(classes)
        rng = np.random.default_rng(0)
        self.good = _calibrated_answers(classes, n_rows, rng)
        self.random = replace(self.good, y=rng.permutation(self.good.y))
        self.complaints: list[str] = []
        self.unmoved = False

    def usage(self) -> Usage | None:
        parameters = _positional(self.function)
        if sum(each.default is each.empty for each in parameters) >= 3:
            return self._first_usable(["scorer"])
        second = parameters[1].name.lower() if len(parameters) > 1 else ""
        if any(word in second for word in SCORE_WORDS):
            return self._first_usable(score_forms(self.n_classes))
        on_decisions = self._first_usable(decision_forms(self.n_classes))
        on_scores = self._first_usable(score_forms(self.n_classes))
        if on_decisions and on_scores:
            named_for_decisions = any(word in second for word in DECISION_WORDS)
            return on_scores if self._wants_scores(on_decisions, on_scores, named_for_decisions) else on_decisions
        return on_decisions or on_scores or self._first_usable(["scorer"], explain=False)

    def _first_usable(self, forms: list[str], explain: bool = True) -> Usage | None:
        """The first form in which the metric tells good predictions from random ones."""
        complaints = []
        for form in forms:
            try:
                good = call_metric(self.function, form, self.good)
                random = call_metric(self.function, form, self.random)
                if _same(good, random):  # It may reward only what is nearly perfect.
                    good = call_metric(self.function, form, replace(self.good, y=self.good.decided))
                    random = call_metric(self.function, form, replace(self.good, y=self._shuffled_decisions()))
            except Exception as error:
                complaints.append(f"raised {describe(error)}")
                continue
            if not (math.isfinite(good) and math.isfinite(random)):
                complaints.append(f"returned {good} and {random} on ordinary predictions")
            elif _same(good, random):
                self.unmoved = True
                complaints.append(f"returned {good} for both good and random predictions")
            else:
                return Usage(form, 1 if good > random else -1)
        if explain and complaints[0] not in self.complaints:
            self.complaints.append(complaints[0])
        return None

    def _shuffled_decisions(self) -> np.ndarray:
        return np.random.default_rng(0).permutation(self.good.decided)

    def _wants_scores(self, on_decisions: Usage, on_scores: Usage, named_for_decisions: bool) -> bool:
        """Decide for a metric that works on both."""
        values = [self._value(on_scores, rows) for rows in (self.good, self.random)]
        if self.n_classes == 2 and any(_same(values[0], each) for each in self._two_way_values()):
            if named_for_decisions:
                return False
            raise InputError(
                f"The metric {self.name} is ambiguous: it suits both predicted classes and probabilities. "
                "Name its second parameter y_pred for classes, or y_score for probabilities."
            )
        rounded = [self._value(on_decisions, rows) for rows in (self.good, self.random)]
        if named_for_decisions and all(map(_same, values, rounded, strict=True)):
            return False  # It only rounds what it is given to the likeliest class.
        if self._takes_scores_for_classes(on_scores):
            return False
        # Arithmetic on 0/1 decisions counts the cells of the confusion matrix, so it sees only each class's total.
        # A metric of probabilities also sees how that total is spread over the class's rows.
        levelled = [self._value(on_scores, _levelled(rows)) for rows in (self.good, self.random)]
        return not all(map(_same, values, levelled, strict=True))

    def _takes_scores_for_classes(self, on_scores: Usage) -> bool:
        """Whether breaking the ties within each class upsets it, as it does a table of counts by predicted value."""
        tied = _levelled(self.good)
        noise = ROUNDING * np.random.default_rng(0).random(tied.proba.shape)
        before = self._value(on_scores, tied)
        after = self._value(on_scores, replace(tied, proba=tied.proba + noise))
        return abs(after - before) > UPSET * abs(before) + math.sqrt(ROUNDING)

    def _two_way_values(self) -> list[float]:
        return [metric(self.good.is_positive, self.good.positive_proba) for metric in TWO_WAY_METRICS]

    def _value(self, usage: Usage, rows: Answers) -> float:
        try:
            return call_metric(self.function, usage.form, rows)
        except Exception:  # Such as one that cuts the scores into quantiles, and finds them tied.
            return math.nan


def _calibrated_answers(classes: Classes, n_rows: int, rng: np.random.Generator) -> Answers:
    """Normal classes with their exact probabilities, which no metric of ranking or calibration can call poor."""
    sizes = np.where(np.arange(len(classes)) == classes.positive, POSITIVE_SIZE, 1.0)
    shares = sizes / sizes.sum()
    y = rng.permutation(np.repeat(np.arange(len(classes)), np.ceil(shares * n_rows).astype(int)))
    evidence = rng.normal(size=(len(y), len(classes))) + SEPARATION * np.eye(len(classes))[y]
    proba = softmax(np.log(shares) + SEPARATION * evidence, axis=1)
    return Answers(classes.labels, classes.positive, y, proba.argmax(axis=1), proba)


def _levelled(rows: Answers) -> Answers:
    """The same rows, each with the mean probabilities of its true class."""
    means = np.array([rows.proba[rows.y == code].mean(axis=0) for code in range(len(rows.labels))])
    return replace(rows, proba=means[rows.y])


def _positional(function: Callable[..., Any]) -> list[Parameter]:
    try:
        parameters = parameters_of(function).values()
    except ValueError:  # Some compiled functions state none.
        return []
    return [each for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]


def _same(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=ROUNDING, abs_tol=ROUNDING**2)
