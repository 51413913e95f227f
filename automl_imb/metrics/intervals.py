"""The table of metrics with 90% intervals."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from automl_imb.metrics import standard
from automl_imb.metrics.objectives import Objective
from automl_imb.metrics.predictions import Predictions
from automl_imb.metrics.standard import Outcome

DRAWS = 200
DRAWS_AT_ONCE_CELLS = 4_000_000
UNSEEN_ERROR = 0.25
# Reweighting rows shows the luck of the test rows only. Over folds there is also the luck of the training rows.
FOLD_STRETCH = 1.2
# The ranking metrics also carry the doubt over how to combine folds.
RANKING_STRETCH = {"roc_auc": 1.45, "average_precision": 1.45}


def metric_table(
    objective: Objective | None, predictions: Predictions, decided: np.ndarray, folds: Sequence[np.ndarray] = ()
) -> pd.DataFrame:
    """A row a metric, with its value on these rows and the 5th and 95th percentiles of a Bayesian bootstrap.

    Clusters are reweighted whole. Each class also gets a fraction of one wrong row, so that ten positives which were
    all found do not give an interval of no width.
    """
    measures: dict[str, Callable[[Outcome], np.ndarray]] = {
        name: partial(standard.measure, name) for name in standard.METRICS
    }
    if objective is not None:
        measures.setdefault(objective.name, objective.measure)
    actual = Outcome.of(predictions, decided, folds)
    values = np.array([measure(actual)[0] for measure in measures.values()])

    padded, padded_decided = _with_unseen_errors(predictions, decided)
    rows = len(predictions.y)
    padded_folds = [np.append(folds[0], np.arange(rows, len(padded.y))), *folds[1:]] if folds else []
    clusters = np.arange(rows) if predictions.clusters is None else pd.factorize(predictions.clusters)[0]
    rng, draws = np.random.default_rng(0), []
    total = DRAWS if rows < 50_000 else DRAWS // 2
    at_once = int(np.clip(DRAWS_AT_ONCE_CELLS // rows, 1, total))
    for _ in range(-(-total // at_once)):
        seen = rng.standard_exponential((at_once, clusters.max() + 1))[:, clusters]
        unseen = rng.standard_gamma(UNSEEN_ERROR, (at_once, len(padded.y) - rows))
        outcome = Outcome(padded, padded_decided, np.hstack([seen, unseen]) * padded.weights, padded_folds)
        draws.append([measure(outcome) for measure in measures.values()])
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # A metric may be undefined on these rows.
        low, high = np.nanquantile(np.hstack(draws), [0.05, 0.95], axis=1)
    stretch = np.array([RANKING_STRETCH.get(name, FOLD_STRETCH) if folds else 1 for name in measures])
    floors = np.where(np.array(list(measures)) == "mcc", -1, 0)
    ends = values + stretch * np.array([np.minimum(low - values, 0), np.maximum(high - values, 0)])
    # Stretching may not take an end past what its metric can be.
    ends = ends.clip(np.minimum(floors, low), np.where(np.maximum(high, values) <= 1, 1, np.inf))
    table = {"mean": values, "low": np.minimum(ends[0], values), "high": ends[1]}
    return pd.DataFrame(table, pd.Index(list(measures), name="metric"))


def _with_unseen_errors(known: Predictions, decided: np.ndarray) -> tuple[Predictions, np.ndarray]:
    """Add for each class a row of it that is predicted as a typical row of the other classes is."""
    classes = np.unique(known.y)
    if len(classes) < 2:
        return known, decided
    models = []
    for code in classes:
        others = np.flatnonzero(known.y != code)
        models.append(others[np.argsort(known.proba[others, code])[len(others) // 2]])
    errors = replace(
        known,
        y=classes,
        proba=known.proba[models],
        weights=np.array([known.weights[known.y == code].mean() for code in classes]),
        amounts={name: np.array([each[known.y == c].mean() for c in classes]) for name, each in known.amounts.items()},
    )
    return Predictions.pooled([replace(known, clusters=None), errors]), np.append(decided, decided[models])
