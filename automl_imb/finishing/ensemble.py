"""Stacks calibrated candidates: weighs them by a logistic regression on their log odds, and pools them so."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from automl_imb.finishing.calibration import Calibration, log_softmax

MOST_MEMBERS = 8
# The pull toward the prior weights, in units of summed log loss: strong against 15 positives, slight against 1,500.
SHRINKAGE = 25.0
PRIOR_OFFSET = 8
LEAST_WEIGHT = 0.03
# The pull of the sharpening's power toward 1, in the same units.
POWER_SHRINKAGE = 5.0


def ensemble_weights(log_probas: np.ndarray, y: np.ndarray, weights: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """A weight for each candidate, given their out-of-fold log probabilities by candidate, class and row.

    They come from a non-negative ridge regression of the label on the candidates' log odds, which pulls toward
    ``prior``. All but the largest few are then set to zero.
    """
    members, classes, rows = log_probas.shape
    if members == 1:
        return np.ones(1)
    targets = (np.arange(classes)[:, None] == y) * weights
    # Centring parts the weights from the intercepts, which speeds the solver.
    centred = log_probas - log_probas.mean(axis=1, keepdims=True)
    means = centred.mean(axis=2, keepdims=True)
    flat, prior = (centred - means).reshape(members, -1), prior / prior.sum()

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        shares, intercepts = point[:members], point[members:, None]
        log_proba = log_softmax((shares.astype(flat.dtype) @ flat).reshape(classes, rows) + intercepts)
        residual, pull = np.exp(log_proba) * weights - targets, shares - prior
        gradient = flat @ residual.ravel().astype(flat.dtype) + 2 * SHRINKAGE * pull
        return SHRINKAGE * pull @ pull - np.vdot(targets, log_proba), np.append(gradient, residual.sum(axis=1))

    bounds = [(0, None)] * members + [(None, None)] * classes
    start = np.append(prior, means.mean(axis=0))
    found = minimize(
        objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 30, "ftol": 1e-6}
    )
    shares = found.x[:members] + 1e-9
    shares[np.argsort(-shares, kind="stable")[MOST_MEMBERS:]] = 0
    shares[shares < LEAST_WEIGHT * shares.sum()] = 0
    return shares / shares.sum()


def prior_weight(position: Any) -> Any:
    """By a candidate's place in the order of trial. The early ones are known to be good; a late one may be lucky."""
    return 1 / (PRIOR_OFFSET + position)


def pool(members: Iterable[tuple[float, np.ndarray]]) -> np.ndarray:
    """Probabilities by row and class, from the weighted mean of the members' log probabilities."""
    total = np.asarray(sum(weight * log_proba.astype(float) for weight, log_proba in members))
    return np.ascontiguousarray(np.exp(log_softmax(total)).T)


def blend(members: Iterable[tuple[float, np.ndarray]]) -> np.ndarray:
    """As `pool`, but from the mean of the probabilities. Models of formats 1 to 3 were weighed for this."""
    total = np.asarray(sum(weight * np.exp(log_proba, dtype=float) for weight, log_proba in members))
    return np.ascontiguousarray((total / total.sum(axis=0)).T)


def sharpening(proba: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Calibration:
    """An average of calibrated members is too timid, so its ratio to the class prior is raised to a power.

    That leaves the cut at the prior where it was, which a free intercept would move by chance.
    """
    prior = np.log((np.bincount(y, weights, proba.shape[1]) / weights.sum()).clip(1e-12))

    def raised(power: float) -> Calibration:
        return Calibration(float(power), (1 - power) * prior)

    def objective(power: float) -> float:
        return POWER_SHRINKAGE * (power - 1) ** 2 - raised(power).log_proba(scores)[y, np.arange(len(y))] @ weights

    scores = _log(proba)
    return raised(minimize_scalar(objective, bounds=(0.5, 2), options={"xatol": 0.01}).x)


def sharpened(proba: np.ndarray, by: Calibration | None) -> np.ndarray:
    return proba if by is None else np.ascontiguousarray(np.exp(by.log_proba(_log(proba))).T)


def _log(proba: np.ndarray) -> np.ndarray:
    return np.log(proba.clip(1e-300))
