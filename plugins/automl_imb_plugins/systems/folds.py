"""The inner cross-validation with which each system tunes itself."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedKFold


@dataclass
class TuningFold:
    """Training and held-out rows, and a `Cache` for the training rows."""

    X: np.ndarray
    y: np.ndarray
    held_X: np.ndarray
    held_y: np.ndarray
    _kept: dict[Hashable, Any] = field(default_factory=dict)

    def cache(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if key not in self._kept:
            self._kept[key] = compute()
        return self._kept[key]


def make_folds(X: np.ndarray, y: np.ndarray, count: int, random_state: Any) -> list[TuningFold]:
    """Stratified folds, fewer if a class is scarce."""
    if (count := min(count, int(np.bincount(y).min()))) < 2:
        raise ValueError("Tuning needs at least two rows of each class, but one class has only 1 sample.")
    splitter = StratifiedKFold(count, shuffle=True, random_state=random_state)
    return [TuningFold(X[train], y[train], X[held], y[held]) for train, held in splitter.split(X, y)]


def mean_score(
    folds: list[TuningFold], metric: Callable[[np.ndarray], float], fit: Callable[[TuningFold], Any]
) -> float:
    """The mean of ``metric`` over each fold's confusion matrix."""
    scores = []
    for fold in folds:
        classes = fold.y.max() + 1
        cells = np.bincount(fold.held_y * classes + fit(fold).predict(fold.held_X), minlength=classes**2)
        scores.append(metric(cells.reshape(classes, classes)))
    return float(np.mean(scores))


def balanced_accuracy(confusion: np.ndarray) -> float:
    return float(np.mean(confusion.diagonal() / confusion.sum(axis=1)))


def macro_f1(confusion: np.ndarray) -> float:
    return float(np.mean(2 * confusion.diagonal() / (confusion.sum(axis=0) + confusion.sum(axis=1))))
