"""The decision rule and its estimate, which stored predictions give again for any objective."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from automl_imb.data.labels import Classes
from automl_imb.errors import InputError
from automl_imb.metrics.intervals import metric_table
from automl_imb.metrics.objectives import Objective
from automl_imb.metrics.predictions import Predictions, Rule
from automl_imb.metrics.thresholds import fixed_rule


@dataclass(frozen=True)
class Evidence:
    """The final search's out-of-fold predictions; and for each outer fold, its search's and those on the fold."""

    final: Predictions
    outer: list[tuple[Predictions, Predictions]]


@dataclass(frozen=True)
class Decision:
    """How probabilities become classes. ``odds`` says how many times as common each class is in use as in training."""

    objective: Objective | None
    threshold: float | str
    rule: Rule
    odds: np.ndarray
    estimate: pd.DataFrame | None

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


def decide(evidence: Evidence, objective: Objective, threshold: Any, odds: np.ndarray) -> Decision:
    """Find the rule. For the estimate, each outer fold is decided by the rule that its own search would find."""

    def rule(known: Predictions) -> Rule:
        known = known.shifted(odds)
        return fixed_rule(known, threshold) or objective.rule(known)

    estimate = None
    if evidence.outer and set(objective.columns) <= set(evidence.final.amounts):
        tests = [test.shifted(odds) for _, test in evidence.outer]
        decided = [
            test.native if threshold == "native" else rule(inner).decide(test.proba, test.amounts)
            for (inner, _), test in zip(evidence.outer, tests, strict=True)
        ]
        estimate = metric_table(Predictions.pooled(tests), np.concatenate(decided), objective)  # type: ignore[arg-type]
    return Decision(objective, threshold, rule(evidence.final), odds, estimate)
