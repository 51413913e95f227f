"""The decision rule and its estimate, which stored predictions give again for any objective."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from automl_imb.errors import InputError
from automl_imb.finishing.ageing import ageing
from automl_imb.metrics.intervals import gain_interval, metric_table
from automl_imb.metrics.objectives import Objective
from automl_imb.metrics.predictions import Predictions, Rule, shift
from automl_imb.metrics.standard import Outcome
from automl_imb.metrics.thresholds import fixed_rule
from automl_imb.schema.labels import Classes


@dataclass(frozen=True)
class Evidence:
    """Stored predictions.

    Attributes
    ----------
    final
        The final search's, out of fold.
    outer, baseline
        For each outer fold: its search's own out-of-fold predictions, and those on the fold. The second list is of the
        plain baseline.
    test
        The shipped model's on the test rows, if the fit was given any.
    """

    final: Predictions
    outer: list[tuple[Predictions, Predictions]]
    baseline: list[tuple[Predictions, Predictions]]
    test: Predictions | None = None


@dataclass(frozen=True)
class Decision:
    """How probabilities become classes. ``odds`` says how many times as common each class is in use as in training.

    ``fold_scores`` holds the objective on each outer fold, and ``baseline`` its estimate for the plain baseline.
    ``gain_interval`` is the 90% interval on how much better than that the model is. With a time, ``ageing`` holds
    the objective by window and by age. ``test`` is the table of metrics on the test rows.
    """

    objective: Objective | None
    threshold: float | str
    rule: Rule
    odds: np.ndarray
    estimate: pd.DataFrame | None = None
    fold_scores: Sequence[float | None] = ()
    baseline: float | None = None
    gain_interval: tuple[float, float] | None = None
    ageing: Sequence[dict[str, Any]] = ()
    test: pd.DataFrame | None = None

    @property
    def cut(self) -> float | None:
        """The probability from which a row is positive, if one decides."""
        return None if self.threshold == "native" else self.rule.threshold


def check_threshold(threshold: Any) -> None:
    if not (threshold in ("auto", "native") or (isinstance(threshold, Real) and 0 <= float(threshold) <= 1)):
        raise InputError(f"threshold must be 'auto', 'native' or a probability from 0 to 1, not {threshold!r}.")


def odds_for(prevalence: float | Mapping[Any, float] | None, classes: Classes, prior: np.ndarray) -> np.ndarray:
    """``prevalence`` is the positive class's share, or shares by label. Other classes keep their proportions."""
    if prevalence is None:
        return np.ones(len(prior))
    given = prevalence if isinstance(prevalence, Mapping) else {classes.labels[classes.positive]: prevalence}
    if not all(isinstance(share, Real) and 0 < float(share) < 1 for share in given.values()):
        raise InputError(f"A prevalence is a share between 0 and 1, such as 0.02, not {prevalence!r}.")
    shares = np.zeros(len(prior))
    shares[[classes.index(label) for label in given]] = list(given.values())
    rest, left = shares == 0, 1 - shares.sum()
    if (left <= 0) if rest.any() else (abs(left) > 1e-6):
        raise InputError(f"The shares in {prevalence!r} must add up to 1, or leave some for the classes not named.")
    shares[rest] = left * prior[rest] / (prior[rest].sum() or 1)
    return np.divide(shares, prior, out=np.ones(len(prior)), where=prior > 0)


def with_test(decision: Decision, test: Predictions | None) -> Decision:
    """With its table on the test rows, if there are any and they hold the costs that it needs."""
    if test is None or (decision.objective and not set(decision.objective.columns) <= set(test.amounts)):
        return decision
    test = replace(test, proba=shift(test.proba, decision.odds))
    decided = test.native if decision.threshold == "native" else decision.rule.decide(test.proba, test.amounts)
    assert decided is not None
    return replace(decision, test=metric_table(decision.objective, test, decided))


def decide(evidence: Evidence, objective: Objective, threshold: Any, odds: np.ndarray) -> Decision:
    """Find the rule. For the estimate, each outer fold is decided by the rule that its own search would find."""

    def rule(out_of_fold: Predictions, threshold: Any) -> Rule:
        out_of_fold = out_of_fold.shifted(odds)
        return fixed_rule(out_of_fold, threshold) or objective.rule(out_of_fold)

    def outcomes(folds: list[tuple[Predictions, Predictions]], rules: list[Rule]) -> list[tuple[Predictions, Any]]:
        """Each fold's predictions and classes. With no rules, those are the classifier's own."""
        tests = [test.shifted(odds) for _, test in folds]
        if not rules:
            return [(test, test.native) for test in tests]
        return [(test, by.decide(test.proba, test.amounts)) for by, test in zip(rules, tests, strict=True)]

    def pooled(folds: Sequence[tuple[Predictions, Any]]) -> tuple[Predictions, np.ndarray, list[np.ndarray]]:
        tests, decided = zip(*folds, strict=True)
        ends = np.cumsum([len(each) for each in decided])
        return Predictions.pooled(tests), np.concatenate(decided), np.split(np.arange(ends[-1]), ends[:-1])

    def value(*outcome: Any) -> float | None:
        return None if np.isnan(found := float(objective.measure(Outcome.of(*outcome))[0])) else found

    decision = with_test(Decision(objective, threshold, rule(evidence.final, threshold), odds), evidence.test)
    if not evidence.outer or not set(objective.columns) <= set(evidence.final.amounts):
        return decision
    rules = [] if threshold == "native" else [rule(inner, threshold) for inner, _ in evidence.outer]
    folds = outcomes(evidence.outer, rules)
    ours = pooled(folds)
    are_windows = folds[0][0].ages is not None
    estimate = metric_table(objective, *ours, [decision.rule, *rules] if rules else (), are_windows)
    decision = replace(
        decision,
        estimate=estimate,
        fold_scores=[value(*fold) for fold in folds],
        ageing=ageing(folds, lambda parts: value(*pooled(parts))),
    )
    if not evidence.baseline:
        return decision
    plain = pooled(outcomes(evidence.baseline, [rule(inner, "auto") for inner, _ in evidence.baseline]))
    gain = gain_interval(objective, Outcome.of(*ours), Outcome.of(*plain))
    return replace(decision, baseline=value(*plain), gain_interval=gain)
