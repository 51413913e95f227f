"""Compares a model's scores on new rows with those out of fold, and infers how common the positive class now is."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from automl_imb.analysis.share_tests import Change, Shares, largest_change, percent
from automl_imb.metrics.groups import effective_count
from automl_imb.metrics.intervals import NORMAL_REACH
from automl_imb.metrics.predictions import Predictions, log_odds
from automl_imb.model.fitted import FittedModel
from automl_imb.model.training import TrainingData
from automl_imb.schema.census import QUANTILES

# Scores are counted by the nearest of these log odds.
GRID = np.linspace(-20, 20, 2001)
# The model that ships is not quite those of the folds, so a score may move by these log odds before that counts.
TOLERANCE = 0.5


class ScoreCount:
    """Counts new rows by their score, and those that are flagged."""

    def __init__(self, model: FittedModel, training: TrainingData) -> None:
        self._decision = model.decision
        self._cost_columns = model.cost_columns
        self._positive = model.classes.positive
        self._clustering = max(bins.clustering.max() for bins in training.bins)
        self._reference = _unweighted(model.evidence.final, training.class_shares).shifted(model.decision.odds)
        self._prior = model.evidence.final.shifted(model.decision.odds).prior[self._positive]
        self._counts = np.zeros(len(GRID))
        self._flagged = 0.0

    def add(self, decided: np.ndarray | None, proba: np.ndarray) -> None:
        self._counts += self._counted(proba)
        self._flagged += np.nan if decided is None else float(np.count_nonzero(decided == self._positive))

    def change(self, level: float) -> Change:
        weights = self._reference.weights
        before = self._counted(self._reference.proba, weights)
        edges = np.unique(np.quantile(GRID, QUANTILES, weights=before, method="inverted_cdf"))
        edges = np.append(edges[0] - (GRID[1] - GRID[0]), edges)
        expected = _share_above(before, edges)
        least, most = (_share_above(self._counts, edges + shift) for shift in (TOLERANCE, -TOLERANCE))
        rows = (effective_count(weights) / self._clustering, self._counts.sum() / self._clustering)
        tested = Shares([""] * len(edges), expected, expected.clip(least, most), *rows)
        change = largest_change([tested], level / len(edges))
        if not change.is_drift:
            return change
        subjects = [f"a probability above {percent(expit(edge))}" for edge in edges]
        seen = replace(tested, subjects=subjects, now=_share_above(self._counts, edges))
        return replace(change, words=seen.describe(int(tested.sizes.argmax())))

    def totals(self) -> dict[str, Any]:
        rows = int(self._counts.sum())
        prevalence, low, high = self._prevalence()
        return {
            "rows": rows,
            "flagged_before": self._flagged_before(),
            "flagged_now": None if np.isnan(self._flagged) else self._flagged / rows,
            "prevalence_before": float(self._reference.prior[self._positive]),
            "prevalence_now": prevalence,
            "prevalence_low": low,
            "prevalence_high": high,
        }

    def _flagged_before(self) -> float | None:
        reference, rule = self._reference, self._decision.rule
        if self._decision.threshold == "native":
            decided = reference.native
        elif all(name in reference.amounts for name in self._cost_columns):
            decided = rule.decide(reference.proba, reference.amounts)
        else:
            return None
        return float(np.average(decided == self._positive, weights=reference.weights))

    def _prevalence(self) -> tuple[float, float, float]:
        """The positive class's share if each class looks as it did, and its 90% interval.

        The mean probability lies between those of the two classes out of fold, as far along as that share. So the
        probabilities need not be calibrated (Bella, Ferri, Hernández-Orallo and Ramírez-Quintana, ICDM 2010).
        """
        reference = self._reference
        chance = expit(GRID + logit(reference.prior[self._positive]) - logit(self._prior))

        def mean_and_doubt(counts: np.ndarray, rows: float) -> tuple[float, float]:
            mean = np.average(chance, weights=counts)
            return mean, np.average((chance - mean) ** 2, weights=counts) * self._clustering / rows

        def of_reference(rows: np.ndarray) -> tuple[float, float]:
            weights = reference.weights[rows]
            return mean_and_doubt(self._counted(reference.proba[rows], weights), effective_count(weights))

        is_positive = reference.y == self._positive
        if is_positive.all() or not is_positive.any():
            return float(is_positive.mean()), 0.0, 1.0
        (high, high_doubt), (low, low_doubt) = of_reference(is_positive), of_reference(~is_positive)
        if high - low <= NORMAL_REACH * np.sqrt(high_doubt + low_doubt):  # The scores do not tell the classes apart.
            return float(reference.prior[self._positive]), 0.0, 1.0
        mean, doubt = mean_and_doubt(self._counts, self._counts.sum())
        share = (mean - low) / (high - low)
        reach = NORMAL_REACH * np.sqrt(doubt + share**2 * high_doubt + (1 - share) ** 2 * low_doubt) / (high - low)
        return float(np.clip(share, 0, 1)), float(np.clip(share - reach, 0, 1)), float(np.clip(share + reach, 0, 1))

    def _counted(self, proba: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        places = np.searchsorted((GRID[1:] + GRID[:-1]) / 2, log_odds(proba, self._positive))
        return np.bincount(places, weights, len(GRID))


def _unweighted(predictions: Predictions, class_shares: np.ndarray) -> Predictions:
    """With each class as common as among the training rows, since new rows come without weights."""
    if len(class_shares) != len(prior := predictions.prior):
        return predictions
    return replace(predictions, weights=predictions.weights * class_shares[predictions.y] / prior[predictions.y])


def _share_above(counts: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return (edges[:, None] < GRID) @ counts / counts.sum()
