"""The standard metrics, each computed for many weightings of the rows at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from automl_imb.metrics.predictions import Predictions


@dataclass(frozen=True)
class Outcome:
    """Predictions, the classes decided from them, and a row of ``weights`` for each weighting to score.

    ``folds`` holds the positions of each outer fold's rows, where several models made the predictions.
    """

    predictions: Predictions
    decided: np.ndarray
    weights: np.ndarray
    folds: Sequence[np.ndarray] = ()

    @classmethod
    def of(cls, predictions: Predictions, decided: np.ndarray, folds: Sequence[np.ndarray] = ()) -> Outcome:
        return cls(predictions, decided, predictions.weights[None], folds)

    @cached_property
    def confusion(self) -> np.ndarray:
        """Weight by weighting, true class and decided class."""
        rows, classes = self.predictions.proba.shape
        cells = self.predictions.y * classes + self.decided
        if len(self.weights) == 1:
            return np.bincount(cells, self.weights[0], classes**2).reshape(1, classes, classes)
        members = sparse.csr_matrix((np.ones(rows), cells, np.arange(rows + 1)), (rows, classes**2))
        return (self.weights @ members).reshape(-1, classes, classes)

    @cached_property
    def ranking(self) -> tuple[np.ndarray, np.ndarray]:
        """Average precision and ROC AUC: of the positive class, or their means over several classes."""
        y, proba = self.predictions.y, self.predictions.proba
        if proba.shape[1] == 2:
            return self._class_ranking(y == self.predictions.positive, proba[:, self.predictions.positive])
        precision, auc = np.mean([self._class_ranking(y == code, proba[:, code]) for code in np.unique(y)], axis=0)
        return precision, auc

    def _class_ranking(self, hit: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pooled = _ranking(hit, scores, self.weights)
        folds = [rows for rows in self.folds if 0 < hit[rows].sum() < len(rows)]
        if not folds:
            return pooled
        # Ranking one model's rows against another's understates both metrics. Within folds ROC AUC is unbiased, but
        # average precision is overstated on few positives, by about as much.
        within = np.array([_ranking(hit[rows], scores[rows], self.weights[:, rows]) for rows in folds])
        # A fold counts as much more as a weighting raises it, or a fold that is one group would never vary.
        shares = np.array([self.weights[:, rows].sum(axis=1) / self.predictions.weights[rows].sum() for rows in folds])
        precision, auc = (within * shares[:, None]).sum(axis=0) / shares.sum(axis=0)
        return (pooled[0] + precision) / 2, auc

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self.weights @ values / self.weights.sum(axis=1)


def _ranking(hit: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Only the order of the other rows among the hits matters, so they are summed between the hits' scores.
    keys = -scores
    levels = np.concatenate([np.sort(keys[hit]), [np.inf]])
    below = levels.searchsorted(keys)
    slots, size = 3 * below + (levels[below] == keys) + hit, 3 * len(levels)
    sums = np.array([np.bincount(slots, each, size) for each in weights])
    between, tied, found = sums[:, 0::3], sums[:, 1::3], sums[:, 2::3]
    true, false = found.cumsum(axis=1), (between + tied).cumsum(axis=1)
    precision = _ratio((found * _ratio(true, true + false)).sum(axis=1), true[:, -1], np.nan)
    return precision, 1 - _ratio((found * (false - tied / 2)).sum(axis=1), true[:, -1] * false[:, -1], np.nan)


def _ratio(top: np.ndarray, bottom: np.ndarray, undefined: float = 0.0) -> np.ndarray:
    ratio = np.empty(top.shape)
    ratio.fill(undefined)
    return np.divide(top, bottom, out=ratio, where=bottom > 0)


def _right(confusion: np.ndarray) -> np.ndarray:
    return confusion.diagonal(axis1=1, axis2=2)


def _recalls(confusion: np.ndarray) -> np.ndarray:
    return _ratio(_right(confusion), confusion.sum(axis=2), np.nan)


def _f_scores(confusion: np.ndarray, beta: float = 1.0) -> np.ndarray:
    return _ratio((1 + beta**2) * _right(confusion), beta**2 * confusion.sum(axis=2) + confusion.sum(axis=1), np.nan)


def _mean_of_defined(values: np.ndarray) -> np.ndarray:
    defined = ~np.isnan(values)
    return np.where(defined, values, 0).sum(axis=1) / defined.sum(axis=1)


def _g_mean(confusion: np.ndarray, positive: int) -> np.ndarray:
    recalls = _recalls(confusion)
    return np.nanprod(recalls, axis=1) ** (1 / (~np.isnan(recalls)).sum(axis=1))


def _mcc(confusion: np.ndarray, positive: int) -> np.ndarray:
    true, decided, total = confusion.sum(axis=2), confusion.sum(axis=1), confusion.sum(axis=(1, 2))
    spreads = [(each * (total[:, None] - each)).sum(axis=1).clip(0) for each in (true, decided)]
    agreement = _right(confusion).sum(axis=1) * total - (true * decided).sum(axis=1)
    return _ratio(agreement, np.sqrt(spreads[0] * spreads[1]))


def f_half(confusion: np.ndarray, positive: int) -> np.ndarray:
    return _f_scores(confusion, 0.5)[:, positive]


def _log_loss(outcome: Outcome) -> np.ndarray:
    y, proba = outcome.predictions.y, outcome.predictions.proba
    return outcome.mean(-np.log(proba[np.arange(len(y)), y].clip(np.finfo(float).eps)))


def _brier(outcome: Outcome) -> np.ndarray:
    y, proba = outcome.predictions.y, outcome.predictions.proba
    errors = ((proba - (y[:, None] == np.arange(proba.shape[1]))) ** 2).sum(axis=1)
    return outcome.mean(errors / 2 if proba.shape[1] == 2 else errors)


OF_DECISIONS: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "balanced_accuracy": lambda confusion, _: _mean_of_defined(_recalls(confusion)),
    "g_mean": _g_mean,
    "macro_f1": lambda confusion, _: _mean_of_defined(_f_scores(confusion)),
    "f1": lambda confusion, positive: _f_scores(confusion)[:, positive],
    "mcc": _mcc,
    "precision": lambda confusion, positive: _ratio(_right(confusion), confusion.sum(axis=1))[:, positive],
    "recall": lambda confusion, positive: _recalls(confusion)[:, positive],
    "accuracy": lambda confusion, _: _right(confusion).sum(axis=1) / confusion.sum(axis=(1, 2)),
}
OF_PROBABILITIES: dict[str, Callable[[Outcome], np.ndarray]] = {
    "roc_auc": lambda outcome: outcome.ranking[1],
    "average_precision": lambda outcome: outcome.ranking[0],
    "log_loss": _log_loss,
    "brier": _brier,
}
METRICS = (*OF_DECISIONS, *OF_PROBABILITIES)
LOSSES = ("log_loss", "brier")


def measure(name: str, outcome: Outcome) -> np.ndarray:
    if name in OF_DECISIONS:
        return OF_DECISIONS[name](outcome.confusion, outcome.predictions.positive)
    return OF_PROBABILITIES[name](outcome)
