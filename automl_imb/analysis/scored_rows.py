"""A model's answers on labelled rows that it has not seen, beside the truth."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from automl_imb.analysis.capacity import Capacity
from automl_imb.errors import warn
from automl_imb.metrics.predictions import Predictions
from automl_imb.metrics.standard import Outcome
from automl_imb.model.fitted import FittedModel
from automl_imb.schema.frames import as_frame, check_order
from automl_imb.schema.roles import Roles, declared_weights
from automl_imb.schema.spelling import Spelling


@dataclass(frozen=True)
class ScoredRows:
    """The labelled rows' predictions and decided classes. ``roles`` reads other columns of the same rows."""

    predictions: Predictions
    decided: np.ndarray
    roles: Roles

    @property
    def outcome(self) -> Outcome:
        return Outcome.of(self.predictions, self.decided)

    def take(self, rows: np.ndarray) -> ScoredRows:
        return replace(self, predictions=self.predictions.take(rows), decided=self.decided[rows])


def score_rows(
    model: FittedModel,
    X: Any,
    y: Any,
    spelling: Spelling,
    groups: Any = None,
    weights: Any = None,
    capacity: Capacity | None = None,
) -> ScoredRows:
    check_order(X, y=y, groups=groups, sample_weight=weights)
    codes = model.classes.encode(y)
    decided, proba = answers(model, X, y, spelling, capacity)
    frame = as_frame(X) if model.schema.columns else pd.DataFrame(index=range(len(proba)))
    labelled = Roles.of_labelled(frame, codes, spelling, warn)
    roles, weights = labelled.weighted(declared_weights(frame) if weights is None else weights, warn)
    kept = roles.kept
    weights = np.ones(kept.sum()) if weights is None else weights / weights.mean()
    amounts = {name: values[kept] for name, values in model.amounts_of(X, spelling).items()}
    predictions = Predictions(codes[kept], proba[kept], weights, model.classes.positive, amounts, roles.groups(groups))
    return ScoredRows(predictions, decided[kept], roles)


def answers(
    model: FittedModel, X: Any, y: Any, spelling: Spelling, capacity: Capacity | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's class and probabilities. The labels count as history, once they would have been known."""
    if model.history:
        model = model.with_events(model.read_events(X, y, spelling))
    decided, proba = model.decide(X, spelling)
    if capacity:
        decided = capacity.decide(model, X, proba, spelling)
    return decided, proba
