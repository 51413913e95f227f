"""The forms in which a user's metric can be given the truth and the predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


@dataclass(frozen=True)
class Answers:
    """Rows to score. ``y``, ``decided`` and ``positive`` are positions in ``labels``."""

    labels: np.ndarray
    positive: int
    y: np.ndarray
    decided: np.ndarray
    proba: np.ndarray

    @property
    def is_positive(self) -> np.ndarray:
        return (self.y == self.positive).astype(int)

    @property
    def is_flagged(self) -> np.ndarray:
        return (self.decided == self.positive).astype(int)

    @property
    def positive_proba(self) -> np.ndarray:
        return self.proba[:, self.positive]


class _StandIn(ClassifierMixin, BaseEstimator):
    """Stands in for the model that a scorer expects."""

    def __init__(self, answers: Answers) -> None:
        self.answers = answers
        self.classes_ = answers.labels

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.answers.decided]

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.answers.proba


ARGUMENTS: dict[str, Callable[[Answers], tuple[Any, ...]]] = {
    "labels": lambda rows: (rows.labels[rows.y], rows.labels[rows.decided]),
    "flags": lambda rows: (rows.is_positive, rows.is_flagged),
    "flags and probability": lambda rows: (rows.is_positive, rows.positive_proba),
    "labels and probability": lambda rows: (rows.labels[rows.y], rows.positive_proba),
    "labels and all probabilities": lambda rows: (rows.labels[rows.y], rows.proba),
    "scorer": lambda rows: (_StandIn(rows), np.empty((len(rows.y), 0)), rows.labels[rows.y]),
}


def decision_forms(n_classes: int) -> list[str]:
    """The forms that pass predicted classes, in order of preference."""
    return ["labels", "flags"] if n_classes == 2 else ["labels"]


def score_forms(n_classes: int) -> list[str]:
    """The forms that pass probabilities, in order of preference."""
    of_positive = ["flags and probability", "labels and probability"] if n_classes == 2 else []
    return [*of_positive, "labels and all probabilities"]


def call_metric(function: Callable[..., Any], form: str, rows: Answers) -> float:
    return float(function(*ARGUMENTS[form](rows)))
