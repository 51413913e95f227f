"""Finds decision rules in out-of-fold probabilities."""

from collections.abc import Callable

import numpy as np

from automl_imb.metrics.predictions import Predictions, Rule

# How many rows of the rarest class the calibrated probabilities are worth beside the labels themselves.
PRIOR_ROWS = 30


def at_prior(predictions: Predictions) -> Rule:
    """The rule that maximises balanced accuracy if the probabilities are right."""
    prior = predictions.prior.clip(1e-12)
    prior = np.where(prior > 1e-12, prior, predictions.proba.mean(axis=0))
    return weighted(predictions, 1 / prior)


def weighted(predictions: Predictions, weights: np.ndarray) -> Rule:
    """The rule for class weights, which for two classes is a threshold."""
    positive, weights = predictions.positive, weights / weights.sum()
    return Rule(positive, weights, float(weights[1 - positive]) if len(weights) == 2 else None)


def at_threshold(predictions: Predictions, threshold: float) -> Rule:
    return Rule(predictions.positive, np.ones(predictions.proba.shape[1]), float(threshold))


def fixed_rule(predictions: Predictions, threshold: float | str) -> Rule | None:
    """The rule for the ``threshold`` setting, if that is a number."""
    return None if isinstance(threshold, str) else at_threshold(predictions, threshold)


def smoothed_labels(predictions: Predictions) -> np.ndarray:
    """Each row's weight by class: its label, blended with its probabilities where labels are few.

    A sweep over a handful of positives follows their accidents. The probabilities say what such rows do on average.
    """
    y, proba = predictions.y, predictions.proba
    trust = PRIOR_ROWS / (PRIOR_ROWS + np.bincount(y, minlength=proba.shape[1]).min())
    return (trust * proba + (1 - trust) * np.eye(proba.shape[1])[y]) * predictions.weights[:, None]


def sweep(predictions: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """Every distinct cut, highest first, and its confusion matrix of the rest (0) against the positive class (1)."""
    chance = predictions.proba[:, predictions.positive]
    order = np.argsort(-chance)
    hits = smoothed_labels(predictions)[order, predictions.positive]
    chance = chance[order]
    last = np.flatnonzero(np.diff(chance, append=-1))
    true, false = hits.cumsum()[last], (predictions.weights[order] - hits).cumsum()[last]
    confusion = np.stack([false[-1] - false, false, true[-1] - true, true], axis=1).reshape(-1, 2, 2)
    return (chance[last] + np.append(chance[last[1:]], 0)) / 2, confusion


def maximising(predictions: Predictions, metric: Callable[[np.ndarray, int], np.ndarray]) -> Rule:
    """The best threshold for a metric of the positive class."""
    cuts, confusion = sweep(predictions)
    return at_threshold(predictions, cuts[np.nanargmax(metric(confusion, 1))])


def best_class_weights(predictions: Predictions, score: Callable[[Rule], float], rounds: int = 1) -> Rule:
    """Search powers of the inverse priors, then move one class's weight at a time."""
    inverse = at_prior(predictions).weights
    best = max((weighted(predictions, inverse**power) for power in (1, 0.5, 0.75, 0.25, 0)), key=score)
    for code in list(range(len(inverse))) * rounds:
        moved = (best.weights * np.where(np.arange(len(inverse)) == code, step, 1) for step in (1, 0.7, 1.4))
        best = max((weighted(predictions, weights) for weights in moved), key=score)
    return best
