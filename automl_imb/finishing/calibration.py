"""Platt's sigmoid calibration, for any number of classes."""

from dataclasses import dataclass

import numpy as np

from automl_imb.contract import fit_logistic

# Scores that run against the labels do so by chance, and are not turned round.
LEAST_SLOPE = 0.02


@dataclass(frozen=True)
class Calibration:
    """Probabilities are the softmax of ``slope`` times the scores plus an intercept a class."""

    slope: float
    intercepts: np.ndarray

    def log_proba(self, scores: np.ndarray) -> np.ndarray:
        """A row a class, and a column a row of ``scores``."""
        return log_softmax(self.slope * _by_class(scores) + self.intercepts[:, None])


def log_softmax(values: np.ndarray) -> np.ndarray:
    """Over the first axis, where NumPy sums a few classes far faster than over the last."""
    values = values - values.max(axis=0)
    return values - np.log(np.exp(values).sum(axis=0))


def calibrate(scores: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Calibration:
    """Fit by Newton's method, to labels softened as Platt did so that separable classes give a finite slope."""
    raw = _by_class(scores)
    classes = len(raw)
    totals = np.bincount(y, weights, classes)
    doubt = 1 / (np.maximum(totals, np.bincount(y, minlength=classes)) + 2)[y]
    targets = np.where(np.arange(classes)[:, None] == y, 1 - doubt, doubt / (classes - 1)) * weights
    centre = raw.mean(axis=1, keepdims=True)
    spread = float((raw - centre).std()) + 1e-9
    standard, prior = (raw - centre) / spread, np.log(targets.sum(axis=1))
    if classes == 2:
        slope, intercept = fit_logistic(standard[1:].T, targets[1] / weights.clip(1e-300), weights)
        point = np.array([slope, 0, intercept])
    else:
        point = _fit_softmax(standard, targets, weights, np.append(0.5, prior))
    if point[0] < LEAST_SLOPE or spread < 1e-7:
        point, spread = np.append(LEAST_SLOPE, prior), max(spread, 1e-3)
    slope = float(point[0] / spread)
    return Calibration(slope, point[1:] - slope * centre[:, 0])


def _fit_softmax(standard: np.ndarray, targets: np.ndarray, weights: np.ndarray, point: np.ndarray) -> np.ndarray:
    """The slope that all classes share, and then their intercepts."""
    classes = len(standard)

    def evaluate(point: np.ndarray) -> tuple[float, np.ndarray]:
        log_proba = log_softmax(point[0] * standard + point[1:, None])
        return -float(np.vdot(targets, log_proba)), np.exp(log_proba)

    loss, proba = evaluate(point)
    hessian = np.empty((classes + 1, classes + 1))
    for _ in range(40):
        mass, deviation = proba * weights, standard - (proba * standard).sum(axis=0)
        gradient = np.append(np.vdot(mass - targets, standard), (mass - targets).sum(axis=1))
        hessian[0, 0] = np.vdot(mass * deviation, deviation)
        hessian[0, 1:] = hessian[1:, 0] = (mass * deviation).sum(axis=1)
        hessian[1:, 1:] = np.diag(mass.sum(axis=1)) - mass @ proba.T
        step = np.linalg.solve(hessian + 1e-6 * np.eye(classes + 1), gradient)
        if gradient @ step < 1e-4:
            break
        while (tried := evaluate(point - step))[0] > loss and np.abs(step).max() > 1e-9:
            step = step / 2
        point, (loss, proba) = point - step, tried
    return point


def _by_class(scores: np.ndarray) -> np.ndarray:
    rows = np.asarray(scores.T, float, order="C")
    return np.vstack([np.zeros_like(rows), rows]) if len(rows) == 1 else rows
