"""How a model that was tested forward in time did in each window, and as it grew older."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from automl_imb.metrics.predictions import Predictions

AGE_BANDS = 3

# An outer fold's predictions, and the classes that they were given.
Tested = tuple[Predictions, np.ndarray]


def ageing(folds: Sequence[Tested], score: Callable[[Sequence[Tested]], float | None]) -> list[dict[str, Any]]:
    """A record for each window, and then for each band of age over all the windows. Empty if the rows have no time.

    A row's age is how long after its model's last training row it came.
    """
    ages = [predictions.ages for predictions, _ in folds if predictions.ages is not None]
    if not ages:
        return []

    def record(by: str, start: float, end: float, parts: Sequence[Tested]) -> dict[str, Any]:
        positives = sum(int((predictions.y == predictions.positive).sum()) for predictions, _ in parts)
        return {"by": by, "start": float(start), "end": float(end), "positives": positives, "score": score(parts)}

    records = []
    for fold, own in zip(folds, ages, strict=True):
        trained_until = fold[0].trained_until
        records.append(record("window", trained_until + own.min(), trained_until + own.max(), [fold]))
    edges = np.linspace(min(map(np.min, ages)), max(map(np.max, ages)), AGE_BANDS + 1)
    for band, (start, end) in enumerate(pairwise(edges)):
        in_band = [np.searchsorted(edges[1:-1], own, side="right") == band for own in ages]
        parts = [
            (each.take(rows), decided[rows]) for (each, decided), rows in zip(folds, in_band, strict=True) if rows.any()
        ]
        if parts:
            records.append(record("age", start, end, parts))
    return records
