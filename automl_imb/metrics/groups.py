"""What it means for an interval that rows come in few groups, or that a few groups or rows hold most of the weight."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from automl_imb.errors import InputError
from automl_imb.metrics.predictions import Predictions

# Fewer groups than this say next to nothing of how groups vary, and are more likely a column to break results down by.
FEWEST_GROUPS = 5
# From this widening on, the run says why its intervals are wide.
NOTABLE_WIDENING = 1.2


def require_enough_groups(groups: np.ndarray | None) -> None:
    if groups is not None and (count := len(np.unique(groups))) < FEWEST_GROUPS:
        raise InputError(
            f"The rows are in only {count} group{'s' * (count != 1)}, and an interval needs {FEWEST_GROUPS} or more. "
            "--group (groups=) names rows that depend on each other, such as one customer's. "
            "For the metrics of each value of a column, use --by (by=)."
        )


def widening(predictions: Predictions) -> float:
    """By how much reweighting whole groups understates the doubt, since their spread is itself uncertain."""
    return max(_small_sample(groups) / _small_sample(rows) for groups, rows in _effective_counts(predictions))


def few_groups_note(predictions: Predictions) -> str | None:
    if widening(predictions) < NOTABLE_WIDENING:
        return None
    positive, other = (groups for groups, _ in _effective_counts(predictions))
    which = "positives" if positive <= other else "negatives"
    count = round(min(positive, other))
    return (
        f"The estimate's intervals are wide because few groups, or heavy rows, hold the {which}: "
        f"they count as {count} group{'s' * (count != 1)} of equal size."
    )


def _effective_counts(predictions: Predictions) -> list[tuple[float, float]]:
    """For the positive rows and then the others: as how many groups of equal weight they count, and their number."""
    positive, counts = predictions.y == predictions.positive, []
    for rows in (positive, ~positive):
        weights = predictions.weights[rows]
        by_group = weights
        if predictions.clusters is not None:
            by_group = np.bincount(pd.factorize(predictions.clusters[rows])[0], weights)
        counts.append((effective_count(by_group), len(weights) or np.inf))
    return counts


def effective_count(weights: np.ndarray) -> float:
    """Kish's: the number of equal weights that would give a mean as steady."""
    return float(weights.sum() ** 2 / (weights @ weights)) if len(weights) else np.inf


def _small_sample(count: float) -> float:
    """Half of Student's 90% interval for a mean of so many values, in standard errors of the Bayesian bootstrap."""
    count = float(np.clip(count, 2, 1e9))
    return float(stdtrit(count - 1, 0.95) * np.sqrt((count + 1) / (count - 1)))
