"""Stacks calibrated candidates: weighs them by a logistic regression on their log odds, and pools them so."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.optimize import minimize

from automl_imb.finishing.calibration import Calibration, log_softmax

MOST_MEMBERS = 8
# The pull toward the prior weights, in units of summed log loss: strong against 15 positives, slight against 1,500.
SHRINKAGE = 25.0
PRIOR_OFFSET = 8
LEAST_WEIGHT = 0.03
# The pull of the sharpening's power toward 1, in the same units.
POWER_SHRINKAGE = 5.0
POWERS = (0.5, 2.0)
# The pull of its intercepts toward no change. It takes about as many rare rows to move them halfway.
INTERCEPT_SHRINKAGE = 200.0
SHIFT_STEPS = 20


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
    """As `pool`, but from the mean of the probabilities. Models of formats 1 to 3 predict by this."""
    total = np.asarray(sum(weight * np.exp(log_proba, dtype=float) for weight, log_proba in members))
    return np.ascontiguousarray((total / total.sum(axis=0)).T)


def sharpening(proba: np.ndarray, y: np.ndarray, weights: np.ndarray, shares: np.ndarray | None = None) -> Calibration:
    """The ensemble's last calibration. An average of members is too timid, so its ratio to the prior gets a power.

    Averaging log odds lowers a rare class's mean probability, so the means are first put back to the members'
    ``shares``. Beyond that the intercepts move only as far as many rows ask: with few, they would move by chance, and
    the cut at the prior with them.
    """
    classes = proba.shape[1]
    prior = np.log((np.bincount(y, weights, classes) / weights.sum()).clip(1e-12))
    shift = np.zeros(classes) if shares is None else _shift_to(shares, proba, weights)
    ratios = np.ascontiguousarray(_log(proba).T) + (shift - prior)[:, None]
    targets = (np.arange(classes)[:, None] == y) * weights
    unchanged = np.append(1.0, np.zeros(classes))
    pulls = np.append(POWER_SHRINKAGE, np.full(classes, INTERCEPT_SHRINKAGE))

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        log_proba = log_softmax(point[0] * ratios + (prior + point[1:])[:, None])
        residual = np.exp(log_proba) * weights - targets
        gradient = np.append(np.vdot(residual, ratios), residual.sum(axis=1)) + 2 * pulls * (point - unchanged)
        return pulls @ (point - unchanged) ** 2 - np.vdot(targets, log_proba), gradient

    bounds = [POWERS] + [(None, None)] * classes
    power, *moves = minimize(objective, unchanged, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
    return Calibration(float(power), power * (shift - prior) + prior + moves)


def _shift_to(shares: np.ndarray, proba: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """What to add to each class's log probability so that its weighted mean is its share."""
    odds = np.ones(len(shares))
    for _ in range(SHIFT_STEPS):
        odds *= shares * weights.sum() / (odds * ((weights / (proba @ odds)) @ proba)).clip(1e-300)
    return np.log(odds)


def sharpened(proba: np.ndarray, by: Calibration | None) -> np.ndarray:
    return proba if by is None else np.ascontiguousarray(np.exp(by.log_proba(_log(proba))).T)


def _log(proba: np.ndarray) -> np.ndarray:
    return np.log(proba.clip(1e-300))
