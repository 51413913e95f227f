"""Compares new, unlabelled rows with the training rows: each column, and the model's scores."""

from typing import Any

import numpy as np
import pandas as pd

from automl_imb.analysis import reliance
from automl_imb.analysis.score_drift import ScoreCount
from automl_imb.analysis.share_tests import Change, column_change
from automl_imb.errors import InputError
from automl_imb.model.fitted import FittedModel
from automl_imb.schema.census import MISSING_BIN, NEW_BIN, measures
from automl_imb.schema.frames import free_name
from automl_imb.schema.gaps import GapCount
from automl_imb.schema.spelling import Spelling

PREDICTION = "prediction"
# The chance of any alarm on rows that are like the training rows. It is divided among the columns and the scores.
FALSE_ALARMS = 0.05


class DriftCount:
    """Counts new rows, over one batch or many. It keeps none of them."""

    def __init__(self, model: FittedModel, spelling: Spelling) -> None:
        self._model = model
        self._spelling = spelling
        self._training = model.training_data("compare new rows with them")
        self._columns = model.schema.columns
        self._counts = [np.zeros(bins.counts.shape[1]) for bins in self._training.bins]
        self._scores = ScoreCount(model, self._training)
        # Its warnings about columns would only repeat the result.
        self._gaps = GapCount(self._columns)
        self._cost_problems: list[str] = []

    @property
    def remarks(self) -> list[str]:
        return [*self._gaps.remarks[:1], *self._cost_problems[:1]]

    def add(self, X: Any) -> None:
        table = self._model.table_of(X, self._spelling, self._gaps)
        measured = measures(self._columns, table)
        for column, bins, counts, values in zip(
            self._columns, self._training.bins, self._counts, measured, strict=True
        ):
            counts += bins.count(column, values)
        try:
            self._scores.add(*self._model.decide_on(table, X, self._spelling))
        except InputError as error:  # A column of costs may be the very one that has gone wrong.
            self._cost_problems.append(f"The share flagged is unknown. {error}")
            self._scores.add(None, self._model.proba_of(table))

    def table(self) -> pd.DataFrame:
        """A row a column, those whose change matters most first, and then `PREDICTION`. ``attrs`` has the totals."""
        if not self._gaps.rows:
            raise InputError("The data has no rows to compare.")
        level = FALSE_ALARMS / (len(self._columns) + 1)
        importance = reliance.importance(self._model, self._training.background)
        names = self._model.schema.names
        rows = {}
        for column, bins, now in zip(self._columns, self._training.bins, self._counts, strict=True):
            before = _as_in_use(bins.counts, self._model.decision.odds)
            change = column_change(column, bins, before, now, level)
            rows[free_name(PREDICTION, names) if column.name == PREDICTION else column.name] = {
                **_fields(change),
                "importance": importance[column.name],
                "impact": change.size * importance[column.name],
                "missing_before": before[MISSING_BIN] / before.sum(),
                "missing_now": now[MISSING_BIN] / now.sum(),
                "unknown_before": before[NEW_BIN] / before.sum(),
                "unknown_now": now[NEW_BIN] / now.sum(),
            }
        ranked = sorted(rows.items(), key=lambda pair: (not pair[1]["drifted"], -pair[1]["impact"]))
        table = pd.DataFrame.from_dict(dict(ranked) | {PREDICTION: _fields(self._scores.change(level))}, "index")
        table.attrs.update(self._scores.totals())
        return table.rename_axis("column")


def _fields(change: Change) -> dict[str, Any]:
    return {"drifted": change.is_drift, "change": change.words, "size": change.size}


def _as_in_use(counts: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """Counts by bin with the classes as common as they are in use. They add up to the rows that they are worth."""
    if len(counts) != len(odds):  # The rows came without labels.
        return counts.sum(axis=0)
    sizes = counts.sum(axis=1)
    return odds @ counts * (odds @ sizes) / (odds**2 @ sizes)
