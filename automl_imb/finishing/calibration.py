"""Platt's sigmoid calibration, for any number of classes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from automl_imb.contract.logistic import fit_logistic, newton

# Scores that run against the labels do so by chance, and are not turned round.
LEAST_SLOPE = 0.02
# In units of summed log loss. The step after this is met leaves about its square.
SETTLED = 1e-2


@dataclass(frozen=True)
class Calibration:
    """Probabilities are the softmax of ``slope`` times the scores plus an intercept a class."""

    slope: Any
    intercepts: np.ndarray

    @classmethod
    def stacked(cls, parts: Sequence[Calibration]) -> Calibration:
        """One that does the work of all. Its scores and its output have a middle axis, with an entry for each."""
        return cls(np.array([[each.slope] for each in parts]), np.array([each.intercepts for each in parts]).T)

    def log_proba(self, scores: np.ndarray) -> np.ndarray:
        """A row a class, and a column a row of ``scores``."""
        return log_softmax(self.slope * _by_class(scores) + self.intercepts[..., None])


def log_softmax(values: np.ndarray) -> np.ndarray:
    """Over the first axis, where NumPy sums a few classes far faster than over the last."""
    values = values - values.max(axis=0)
    return values - np.log(np.exp(values).sum(axis=0))


def calibrate(scores: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Calibration:
    """Fit by Newton's method, to labels softened as Platt did so that separable classes give a finite slope."""
    raw = _by_class(scores)
    classes = len(raw)
    doubt = 1 / (np.maximum(np.bincount(y, weights, classes), np.bincount(y, minlength=classes)) + 2)
    targets = np.where(np.eye(classes, dtype=bool), 1 - doubt, doubt / (classes - 1)).take(y, axis=1)
    return _fitted(raw, targets, weights)


def calibrate_like(scores: np.ndarray, log_proba: np.ndarray, weights: np.ndarray) -> Calibration | None:
    """Make one model's scores give the spread of probabilities that another gave the same rows. It needs no labels.

    Each row's target is the other model's probability at the same rank, so that where the two merely disagree on the
    order, the slope is not flattened. ``None`` if the scores are all alike, and so say nothing of their scale.
    """
    raw = _by_class(scores)
    if not np.ptp(raw, axis=1).any():
        return None
    ranked = raw - raw.mean(axis=0)
    targets = np.array([_at_same_rank(*pair, weights) for pair in zip(ranked, np.exp(log_proba), strict=True)])
    targets = targets.clip(1e-12)
    return _fitted(raw, targets / targets.sum(axis=0), weights)


def _at_same_rank(scores: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row, the mean of ``values`` over the span of weighted ranks that the row has by ``scores``."""
    by_score, by_value = np.argsort(scores), np.argsort(values)
    ranks = np.append(0, weights[by_value].cumsum())
    totals = np.append(0, (values * weights)[by_value].cumsum())
    spans = np.append(0, weights[by_score].cumsum())
    means = np.empty(len(scores))
    means[by_score] = np.diff(np.interp(spans, ranks, totals)) / weights[by_score]
    return means


def _fitted(raw: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Calibration:
    classes, rows = raw.shape
    centre, prior = raw.sum(axis=1) / rows, np.log(targets @ weights)
    centred = raw - centre[:, None]
    spread = math.sqrt(np.vdot(centred, centred) / centred.size) + 1e-9
    if classes == 2:
        slope, intercept = fit_logistic(centred[1:].T / spread, targets[1], weights, settled=SETTLED)
        intercepts = np.array([0, intercept])
    else:
        point = _fit_softmax(centred / spread, targets * weights, weights, np.append(0.5, prior))
        slope, intercepts = point[0], point[1:]
    if slope < LEAST_SLOPE or spread < 1e-7:
        slope, intercepts, spread = LEAST_SLOPE, prior, max(spread, 1e-3)
    slope = float(slope / spread)
    return Calibration(slope, intercepts - slope * centre)


def _fit_softmax(standard: np.ndarray, targets: np.ndarray, weights: np.ndarray, start: np.ndarray) -> np.ndarray:
    """The slope that all classes share, and then their intercepts."""

    def evaluate(point: np.ndarray) -> tuple[float, np.ndarray]:
        log_proba = log_softmax(point[0] * standard + point[1:, None])
        return -float(np.vdot(targets, log_proba)), np.exp(log_proba)

    def derivatives(point: np.ndarray, proba: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mass, deviation = proba * weights, standard - (proba * standard).sum(axis=0)
        hessian = 1e-6 * np.eye(len(point))
        hessian[0, 0] += np.vdot(mass * deviation, deviation)
        hessian[0, 1:] = hessian[1:, 0] = (mass * deviation).sum(axis=1)
        hessian[1:, 1:] += np.diag(mass.sum(axis=1)) - mass @ proba.T
        return np.append(np.vdot(mass - targets, standard), (mass - targets).sum(axis=1)), hessian

    return newton(evaluate, derivatives, start, SETTLED)


def _by_class(scores: np.ndarray) -> np.ndarray:
    if scores.shape[-1] > 1:
        return np.asarray(scores.T, float, order="C")
    rows = np.zeros((2, *scores.shape[-2::-1]))
    rows[1:] = scores.T
    return rows
