"""Predictions on labelled rows, and the rule that turns probabilities into classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Predictions:
    """Probabilities for rows whose class is known.

    Attributes
    ----------
    y
        Each row's class, by position.
    positive
        The class that matters.
    amounts
        Per-row costs, by column name.
    clusters
        Rows with the same number are not independent of each other.
    native
        The classes that the classifier's own rule gave, where those were asked for. Model files hold it by this name.
    trained_until, ages
        For an outer window in time: the time of its last training row, and how long after that each row came.
    """

    y: np.ndarray
    proba: np.ndarray
    weights: np.ndarray
    positive: int
    amounts: Mapping[str, np.ndarray] = field(default_factory=dict)
    clusters: np.ndarray | None = None
    native: np.ndarray | None = None
    trained_until: float = 0.0
    ages: np.ndarray | None = None

    @property
    def prior(self) -> np.ndarray:
        """Each class's share of the weight."""
        return np.bincount(self.y, self.weights, self.proba.shape[1]) / self.weights.sum()

    def take(self, rows: np.ndarray) -> Predictions:
        """Those of some of the rows."""
        optional: dict[str, Any] = {
            name: None if (each := getattr(self, name)) is None else each[rows] for name in ("clusters", "native")
        }
        amounts = {name: values[rows] for name, values in self.amounts.items()}
        return Predictions(self.y[rows], self.proba[rows], self.weights[rows], self.positive, amounts, **optional)

    def compact(self) -> Predictions:
        """In half the bytes, for keeping."""
        return replace(self, proba=self.proba.astype(np.float32))

    def shifted(self, odds: np.ndarray) -> Predictions:
        """As they would be with each class ``odds`` times as common."""
        return replace(self, proba=shift(self.proba, odds), weights=self.weights * odds[self.y])

    @staticmethod
    def pooled(parts: Sequence[Predictions]) -> Predictions:
        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(part, name) for part in parts])

        first = parts[0]
        amounts = {name: np.concatenate([part.amounts[name] for part in parts]) for name in first.amounts}
        clusters = None if first.clusters is None else joined("clusters")
        return Predictions(joined("y"), joined("proba"), joined("weights"), first.positive, amounts, clusters)


def shift(proba: np.ndarray, odds: np.ndarray) -> np.ndarray:
    moved = proba * odds
    return moved / moved.sum(axis=1, keepdims=True)


def log_odds(proba: np.ndarray, code: int) -> np.ndarray:
    """Those of one class against all the others."""
    least = np.finfo(float).tiny
    others = np.delete(proba, code, axis=1).sum(axis=1, dtype=float)
    return np.log(np.maximum(proba[:, code], least, dtype=float)) - np.log(np.maximum(others, least))


def per_row(cost: float | str, amounts: Mapping[str, np.ndarray]) -> float | np.ndarray:
    return amounts[cost] if isinstance(cost, str) else cost


@dataclass(frozen=True)
class Rule:
    """The one decision rule.

    With ``threshold``, a row is positive from that probability up. With ``costs``, those of a false positive and a
    false negative, it is positive when that is cheaper. A row that is not positive, or any row if neither is set,
    goes to the class whose probability times its entry in ``weights`` is largest.
    """

    positive: int
    weights: np.ndarray
    threshold: float | None = None
    costs: tuple[float | str, float | str] | None = None

    def decide(self, proba: np.ndarray, amounts: Mapping[str, np.ndarray]) -> np.ndarray:
        chance = proba[:, self.positive]
        if self.costs is not None:
            false_positive, false_negative = (per_row(cost, amounts) for cost in self.costs)
            flagged = chance * false_negative > (1 - chance) * false_positive
        elif self.threshold is not None:
            flagged = chance >= self.threshold
        else:
            return (proba * self.weights).argmax(axis=1)
        if proba.shape[1] == 2:
            return np.where(flagged, self.positive, 1 - self.positive)
        others = proba * self.weights
        others[:, self.positive] = -1
        return np.where(flagged, self.positive, others.argmax(axis=1))
