"""Scores a finished model on the test rows that its fit was given, which nothing was fitted or chosen on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from automl_imb.analysis.scored_rows import score_rows
from automl_imb.errors import InputError
from automl_imb.finishing.decision import with_test
from automl_imb.history.fitted import History
from automl_imb.metrics.groups import require_enough_groups
from automl_imb.metrics.objectives import Objective
from automl_imb.metrics.predictions import Predictions, shift
from automl_imb.model.fitted import FittedModel
from automl_imb.schema.dataset import Dataset
from automl_imb.schema.frames import as_frame, check_order, match_name
from automl_imb.schema.mixing import cell_hashes
from automl_imb.schema.roles import Roles
from automl_imb.schema.spelling import Spelling
from automl_imb.schema.table import Table

# By so much, the share of test rows that are training rows too may exceed the share of copies within training.
CHANCE_OVERLAP = 0.1


@dataclass(frozen=True)
class HeldBack:
    """The test rows. ``groups`` and ``weights`` name those of their columns that had such a role in training."""

    X: Any
    y: Any
    groups: str | None
    weights: str | None
    spelling: Spelling

    @classmethod
    def checked(
        cls,
        test: Any,
        data: Dataset,
        history: History | None,
        roles: dict[str, str],
        objective: Objective,
        spelling: Spelling,
        notes: list[str],
    ) -> HeldBack:
        """The test rows, found sound. They are read before the search, so that a fault cannot cost the model."""
        if not isinstance(test, tuple | list) or len(test) != 2:
            raise InputError("test must be a pair of rows and their labels, as in test=(X_test, y_test).")
        X, y = test
        try:
            check_order(X, y=y)
            table = data.schema.transform(X, spelling)
            if history:
                history.reader.read(data.schema, X, spelling)
            data.schema.read_costs(X, objective.columns, spelling)
            frame = as_frame(X) if data.schema.columns else as_frame(np.zeros((len(table), 1)))
            groups, weights = (
                match_name(name, frame) if (name := roles.get(each)) else None for each in ("groups", "weights")
            )
            codes = data.classes.encode(y)
            labelled, _ = Roles.of_labelled(frame, codes, spelling, _unsaid).weighted(weights, _unsaid)
            require_enough_groups(labelled.groups(groups))
        except InputError as error:
            raise InputError(f"In the test rows: {error}") from error
        if data.schema.columns and (note := _overlap_note(data, table)):
            notes.append(note)
        return cls(X, y, groups, weights, spelling)

    def scored(self, model: FittedModel) -> FittedModel:
        scored = score_rows(model, self.X, self.y, self.spelling, self.groups, self.weights)
        native = scored.decided if model.decision.threshold == "native" else None
        # Evidence holds probabilities at the training prevalence, so that another can be set later.
        proba = shift(scored.predictions.proba, 1 / model.decision.odds)
        test: Predictions = replace(scored.predictions, proba=proba, native=native)
        return replace(model, evidence=replace(model.evidence, test=test), decision=with_test(model.decision, test))


def _overlap_note(data: Dataset, table: Table) -> str | None:
    training = cell_hashes(replace(data.table, columns=table.columns)).sum(axis=1)
    counts = np.unique_counts(training).counts
    by_chance = 1 - np.count_nonzero(counts == 1) / len(training)
    share = np.isin(cell_hashes(table).sum(axis=1), training).mean()
    if share <= by_chance + CHANCE_OVERLAP:
        return None
    return f"{share:.0%} of the test rows are also training rows, so the scores on them flatter the model."


def _unsaid(_: str) -> None:
    """What is set aside is said when the rows are scored."""
