"""What a user can ask the model to be good at. Each objective scores decisions and finds its own rule."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from automl_imb.errors import InputError, unknown
from automl_imb.metrics import standard, thresholds
from automl_imb.metrics.predictions import Predictions, Rule, per_row
from automl_imb.metrics.standard import OF_DECISIONS, Outcome


class Objective(ABC):
    @property
    @abstractmethod
    def name(self) -> str:
        """Its row in the estimate."""

    @property
    def sign(self) -> int:
        """1 if higher is better, -1 if lower is."""
        return 1

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that it reads per-row costs from."""
        return ()

    @abstractmethod
    def measure(self, outcome: Outcome) -> np.ndarray:
        """Its value under each weighting of the rows."""

    @abstractmethod
    def rule(self, predictions: Predictions) -> Rule:
        """The decision rule that serves it best, from out-of-fold predictions."""

    def score(self, predictions: Predictions, rule: Rule | None = None) -> float:
        """Its value under ``rule``, or else under its own."""
        decided = predictions.native
        if decided is None:
            decided = (rule or self.rule(predictions)).decide(predictions.proba, predictions.amounts)
        return float(self.measure(Outcome.of(predictions, decided))[0])

    def warning(self, predictions: Predictions) -> str | None:
        """What a user should know about the rule for these predictions."""
        return None


@dataclass(frozen=True)
class Standard(Objective):
    metric: str

    @property
    def name(self) -> str:
        return self.metric

    @property
    def sign(self) -> int:
        return -1 if self.metric in standard.LOSSES else 1

    def measure(self, outcome: Outcome) -> np.ndarray:
        return standard.measure(self.metric, outcome)

    def score(self, predictions: Predictions, rule: Rule | None = None) -> float:
        if self.metric in OF_DECISIONS:
            return super().score(predictions, rule)
        return float(self.measure(Outcome.of(predictions, predictions.y))[0])  # It reads no decisions.

    def rule(self, predictions: Predictions) -> Rule:
        classes = predictions.proba.shape[1]
        if self.metric == "accuracy":
            return thresholds.weighted(predictions, np.ones(classes))
        if self.metric == "precision":  # Alone, it would flag one row.
            return thresholds.maximising(predictions, standard.f_half)
        if self.metric == "f1" or (self.metric in ("macro_f1", "mcc") and classes == 2):
            return thresholds.maximising(predictions, OF_DECISIONS[self.metric])
        if self.metric not in ("macro_f1", "mcc"):
            return thresholds.at_prior(predictions)
        labels = thresholds.smoothed_labels(predictions).T.copy()

        def expected(rule: Rule) -> float:
            decided = rule.decide(predictions.proba, {})
            confusion = np.array([[np.bincount(decided, each, classes) for each in labels]])
            return float(OF_DECISIONS[self.metric](confusion, predictions.positive)[0])

        return thresholds.best_class_weights(predictions, expected)


@dataclass(frozen=True)
class Cost(Objective):
    """Minimise the mean cost of errors a row.

    Parameters
    ----------
    false_positive, false_negative : float or str
        The cost of a false alarm and of a missed positive: a number, or the name of the column that holds each row's.
    """

    false_positive: float | str = 1.0
    false_negative: float | str = 1.0

    def __post_init__(self) -> None:
        for cost in (self.false_positive, self.false_negative):
            if not (isinstance(cost, str) or (isinstance(cost, Real) and 0 < float(cost) < np.inf)):
                raise InputError(f"A cost must be a positive number or the name of a column, not {cost!r}.")

    @property
    def name(self) -> str:
        return "cost"

    @property
    def sign(self) -> int:
        return -1

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(cost for cost in (self.false_positive, self.false_negative) if isinstance(cost, str))

    def measure(self, outcome: Outcome) -> np.ndarray:
        predictions = outcome.predictions
        actual, flagged = predictions.y == predictions.positive, outcome.decided == predictions.positive
        alarms = (flagged & ~actual) * per_row(self.false_positive, predictions.amounts)
        return outcome.mean(alarms + (actual & ~flagged) * per_row(self.false_negative, predictions.amounts))

    def rule(self, predictions: Predictions) -> Rule:
        alarm, miss = self.false_positive, self.false_negative
        if isinstance(alarm, str) or isinstance(miss, str):
            return Rule(predictions.positive, np.ones(predictions.proba.shape[1]), costs=(alarm, miss))
        return thresholds.at_threshold(predictions, alarm / (alarm + miss))


class _Constrained(Objective):
    """The best recall among the thresholds that keep within a bound."""

    def __post_init__(self) -> None:
        (value,) = vars(self).values()
        if not isinstance(value, Real) or not 0 < float(value) < 1:
            raise InputError(f"{type(self).__name__} needs a share between 0 and 1, such as 0.05, not {value!r}.")

    @abstractmethod
    def slack(self, confusion: np.ndarray) -> np.ndarray:
        """How far within the bound each confusion matrix is."""

    def measure(self, outcome: Outcome) -> np.ndarray:
        return standard.measure("recall", outcome)

    def rule(self, predictions: Predictions) -> Rule:
        cuts, confusion = thresholds.sweep(predictions)
        slack = self.slack(confusion)
        within = np.flatnonzero(slack >= 0)
        return thresholds.at_threshold(predictions, cuts[within[-1] if len(within) else slack.argmax()])

    def score(self, predictions: Predictions, rule: Rule | None = None) -> float:
        # A candidate that cannot keep the bound ranks below all that can, by how far it misses.
        slack = self.slack(thresholds.sweep(predictions)[1]).max() if rule is None else 0
        return float(slack) if slack < 0 else super().score(predictions, rule)

    def warning(self, predictions: Predictions) -> str | None:
        if self.slack(thresholds.sweep(predictions)[1]).max() < 0:
            return f"No threshold meets {self!r} on this data; the model uses the one that comes nearest."
        return None


@dataclass(frozen=True)
class RecallAtPrecision(_Constrained):
    """Find as many positives as possible while at least the share ``precision`` of the flagged rows is positive."""

    precision: float

    @property
    def name(self) -> str:
        return "recall_at_precision"

    def slack(self, confusion: np.ndarray) -> np.ndarray:
        return OF_DECISIONS["precision"](confusion, 1) - self.precision


@dataclass(frozen=True)
class RecallAtFPR(_Constrained):
    """Find as many positives as possible while flagging at most the share ``rate`` of the other rows."""

    rate: float

    @property
    def name(self) -> str:
        return "recall_at_fpr"

    def slack(self, confusion: np.ndarray) -> np.ndarray:
        return self.rate - confusion[:, 0, 1] / confusion[:, 0].sum(axis=1)


@dataclass(frozen=True)
class TopK(_Constrained):
    """Find as many positives as possible while flagging the top ``share`` of rows, such as 0.05."""

    share: float

    @property
    def name(self) -> str:
        return "recall_at_top"

    def slack(self, confusion: np.ndarray) -> np.ndarray:
        return self.share + 1e-9 - confusion[:, :, 1].sum(axis=1) / confusion.sum(axis=(1, 2))


SPELT: dict[str, Any] = {"recall@precision": RecallAtPrecision, "recall@fpr": RecallAtFPR, "top": TopK}


def parse_objective(text: str) -> Objective:
    """A metric's name, "recall@precision=0.8", "recall@fpr=1%", "top=5%", or "cost=FP:FN"."""
    name, _, value = (part.strip() for part in text.partition("="))
    name = re.sub(r"[\s-]", "_", name.lower())
    if name in standard.METRICS and not value:
        return Standard(name)
    if name == "cost":
        if value.count(":") != 1:
            raise InputError(f"Give costs as FP:FN, such as 1:20 or 5:amount, not {value!r}.")
        return Cost(*(_number_or_text(part.strip()) for part in value.split(":")))
    if name in SPELT:
        return SPELT[name](_number_or_text(value))
    raise unknown("metric", text, [*standard.METRICS, *(f"{each}=SHARE" for each in SPELT), "cost=FP:FN"])


def _number_or_text(text: str) -> float | str:
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return text
