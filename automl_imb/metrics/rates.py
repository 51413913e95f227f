"""Measures that describe decisions without scoring them, and the money that they save."""

from collections.abc import Callable

import numpy as np

from automl_imb.metrics.objectives import Cost
from automl_imb.metrics.predictions import per_row
from automl_imb.metrics.standard import Outcome

SAVINGS = "savings"


def _positive_share(outcome: Outcome) -> np.ndarray:
    return outcome.mean(outcome.predictions.y == outcome.predictions.positive)


def _flagged_share(outcome: Outcome) -> np.ndarray:
    return outcome.mean(outcome.decided == outcome.predictions.positive)


def _false_positive_rate(outcome: Outcome) -> np.ndarray:
    positive = outcome.predictions.positive
    others = outcome.predictions.y != positive
    with np.errstate(invalid="ignore"):  # Undefined if every row is positive.
        return outcome.mean(others & (outcome.decided == positive)) / outcome.mean(others)


def savings(cost: Cost, rows: int, outcome: Outcome) -> np.ndarray:
    """How much less so many rows cost than if none were flagged."""
    predictions = outcome.predictions
    unflagged = (predictions.y == predictions.positive) * per_row(cost.false_negative, predictions.amounts)
    return rows * (outcome.mean(unflagged) - cost.measure(outcome))


RATES: dict[str, Callable[[Outcome], np.ndarray]] = {
    "positive_share": _positive_share,
    "flagged_share": _flagged_share,
    "false_positive_rate": _false_positive_rate,
}
