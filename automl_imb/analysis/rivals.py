"""What a model is compared with on the same rows: another model, or scores that exist already."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from automl_imb.analysis.capacity import Capacity, ranks_in
from automl_imb.analysis.holdout import Holdout, answers
from automl_imb.errors import InputError, listing, warn
from automl_imb.metrics import standard
from automl_imb.model.fitted import FittedModel
from automl_imb.schema.frames import check_order, is_label
from automl_imb.schema.spelling import Spelling

# Scores with a lower ROC AUC than this seem to run the other way.
REVERSED_AUC = 0.4


def rival_model(
    rival: FittedModel, model: FittedModel, ours: Holdout, X: Any, y: Any, spelling: Spelling, capacity: Capacity | None
) -> Holdout:
    """It decides by its own rule, or within the same capacity."""
    codes = model.classes.encode(rival.classes.labels) if len(rival.classes) == len(model.classes) else None
    if codes is None or codes[rival.classes.positive] != model.classes.positive:
        raise InputError(
            f"The other model must have the same classes, {listing(model.classes.labels)}, and the same positive one."
        )
    decided, proba = answers(rival, X, y, spelling, None)
    proba = proba[:, codes.argsort()]
    decided = codes[decided] if capacity is None else _within(capacity, model, X, proba, spelling)
    kept = ours.roles.kept
    return Holdout(replace(ours.predictions, proba=proba[kept]), decided[kept], ours.roles)


def rival_scores(
    source: Any, model: FittedModel, ours: Holdout, X: Any, spelling: Spelling, capacity: Capacity | None
) -> tuple[Holdout, bool]:
    """They flag as many rows as the model does. Also says whether they can be taken for probabilities."""
    check_order(X, against=source)
    roles, positive = ours.roles, model.classes.positive
    if not is_label(source, roles.frame) and np.ndim(source) == 2:
        proba, are_probabilities = _matrix(source, model, len(roles.frame))[roles.kept], True
    elif len(model.classes) > 2:
        raise InputError("With several classes, compare with another model, or with a probability for each class.")
    else:
        scores = roles.numbers(source, "against")
        roles.cells(source, "against").require(np.isfinite(scores), "a score")
        are_probabilities = bool(scores.min() >= 0 and scores.max() <= 1)
        chance = scores if are_probabilities else rankdata(scores) / (len(scores) + 1)
        proba = np.column_stack([1 - chance, chance] if positive else [chance, 1 - chance])
    if capacity is None:
        decided = _as_many(model, proba, int(np.count_nonzero(ours.decided == positive)))
    else:
        decided = _within(capacity, model, roles.frame[roles.kept], proba, spelling, are_probabilities)
    rival = Holdout(replace(ours.predictions, proba=proba), decided, roles)
    if standard.measure("roc_auc", rival.outcome)[0] < REVERSED_AUC:
        warn("The other scores are lower for the positive rows. If a high score means low risk, negate them.")
    return rival, are_probabilities


def _matrix(source: Any, model: FittedModel, rows: int) -> np.ndarray:
    if isinstance(source, pd.DataFrame) and set(model.probability_columns) <= set(source.columns):
        source = source[model.probability_columns]
    proba, shape = np.asarray(source), (rows, len(model.classes))
    is_sound = proba.shape == shape and proba.dtype.kind in "fiu" and proba.min() >= 0
    if not is_sound or not np.allclose(proba.sum(axis=1), 1, atol=1e-3):
        raise InputError(f"against must hold one score a row, or probabilities of the shape {shape} that add up to 1.")
    return proba.astype(float)


def _as_many(model: FittedModel, proba: np.ndarray, flagged: int) -> np.ndarray:
    """Rows with the same score are decided alike, so the count is the nearest that allows that."""
    cuts, sizes = np.unique_counts(proba[:, model.classes.positive])
    reaching = np.append(sizes[::-1].cumsum()[::-1], 0)
    cut = np.append(cuts, np.inf)[np.abs(reaching - flagged).argmin()]
    return replace(model.decision.rule, threshold=cut, costs=None).decide(proba, {})


def _within(
    capacity: Capacity, model: FittedModel, X: Any, proba: np.ndarray, spelling: Spelling, by_loss: bool = True
) -> np.ndarray:
    queue = capacity.queue(model, X, proba, spelling)
    if not by_loss:
        queue["priority"] = proba[:, model.classes.positive]
    return capacity.decide(model, proba, ranks_in(queue))
