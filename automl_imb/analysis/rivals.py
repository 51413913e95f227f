"""What a model is compared with on the same rows: another model, or scores that exist already."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from automl_imb.analysis.capacity import Capacity
from automl_imb.analysis.scored_rows import ScoredRows, answers
from automl_imb.errors import InputError, listing, warn
from automl_imb.metrics import standard
from automl_imb.model.fitted import FittedModel
from automl_imb.schema.frames import check_order, is_label
from automl_imb.schema.spelling import Spelling

# Scores with a lower ROC AUC than this seem to run the other way.
REVERSED_AUC = 0.4


def rival_model(
    rival: FittedModel,
    model: FittedModel,
    ours: ScoredRows,
    X: Any,
    y: Any,
    spelling: Spelling,
    capacity: Capacity | None,
) -> ScoredRows:
    """Another model's answers on the same rows. It decides by its own rule, or within the same capacity."""
    codes = model.classes.encode(rival.classes.labels) if len(rival.classes) == len(model.classes) else None
    if codes is None or codes[rival.classes.positive] != model.classes.positive:
        raise InputError(
            f"The other model must have the same classes, {listing(model.classes.labels)}, and the same positive one."
        )
    decided, proba = answers(rival, X, y, spelling, None)
    proba = proba[:, codes.argsort()]
    decided = codes[decided] if capacity is None else capacity.decide(model, X, proba, spelling)
    kept = ours.roles.kept
    return ScoredRows(replace(ours.predictions, proba=proba[kept]), decided[kept], ours.roles)


def rival_scores(
    source: Any, model: FittedModel, ours: ScoredRows, X: Any, spelling: Spelling, capacity: Capacity | None
) -> tuple[ScoredRows, bool]:
    """The answers that existing scores give, and whether those can be taken for probabilities.

    They flag as many rows as the model does. Within a capacity, rows with no label take up places too.
    """
    check_order(X, against=source)
    positive = model.classes.positive
    roles = replace(ours.roles, kept=np.ones_like(ours.roles.kept)) if capacity else ours.roles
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
    as_many = capacity or Capacity(int(np.count_nonzero(ours.decided == positive)))
    decided = as_many.decide(model, X, proba, spelling, by_loss=are_probabilities and capacity is not None)
    labelled = ours.roles.kept[roles.kept]
    rival = ScoredRows(replace(ours.predictions, proba=proba[labelled]), decided[labelled], ours.roles)
    if standard.measure("roc_auc", rival.outcome)[0] < REVERSED_AUC:
        warn("The other scores are lower for the positive rows. If a high score means low risk, negate them.")
    return rival, are_probabilities


def _matrix(source: Any, model: FittedModel, rows: int) -> np.ndarray:
    if isinstance(source, pd.DataFrame):
        source = source.rename(columns=str)
        for names in (model.probability_columns, [str(label) for label in model.classes.labels]):
            source = source[names] if set(names) <= set(source.columns) else source
    proba, shape = np.asarray(source), (rows, len(model.classes))
    is_sound = proba.shape == shape and proba.dtype.kind in "fiu" and proba.min() >= 0
    if not is_sound or not np.allclose(proba.sum(axis=1), 1, atol=1e-3):
        raise InputError(f"against must hold one score a row, or probabilities of the shape {shape} that add up to 1.")
    return proba.astype(float)
