"""Why the model that ships gives a row its score, in terms of the user's own columns."""

from typing import Any

import numpy as np
import pandas as pd

from automl_imb.analysis.reliance import players_of
from automl_imb.analysis.shapley import Walks, walks_needed
from automl_imb.errors import InputError
from automl_imb.metrics.predictions import log_odds
from automl_imb.model.fitted import FittedModel
from automl_imb.schema.frames import free_name, locate
from automl_imb.schema.table import Table

BASE = "base"


class Explainer:
    """Shares out the log odds of the class ``label``, by default the positive one, among a model's input columns.

    A made feature's effect goes to the columns that it is made from, and that of history to its entity's column.

    Attributes
    ----------
    names
        The input columns that can have an effect.
    """

    def __init__(self, model: FittedModel, label: Any = None) -> None:
        self.model = model
        self._code = model.classes.positive if label is None else model.classes.index(label)
        training = model.training_data("explain its answers")
        background = training.background
        players, self.names = players_of(model, background)
        key = (self._code, *model.decision.odds)
        if key not in training.explained:
            count = walks_needed(self._log_odds, background, players)
            training.explained[key] = count, Walks(self._log_odds, background, players, count).offsets()
        count, self._offsets = training.explained[key]
        self._walks = Walks(self._log_odds, background, players, count)

    def explain(self, table: Table, index: pd.Index | None = None) -> pd.DataFrame:
        """A column for each input column, and `BASE`. A row adds up to its log odds."""
        all_names = list(self.model.schema.names)
        frame = pd.DataFrame(self.effects(table), index, self.names).reindex(columns=all_names, fill_value=0.0)
        frame = frame.rename(columns={BASE: free_name(BASE, all_names)})
        return frame.assign(**{BASE: self._walks.start + self._offsets.sum()})

    def effects(self, table: Table) -> np.ndarray:
        """By row and entry of ``names``."""
        return self._walks.values(table) - self._offsets

    def reasons(self, table: Table, X: Any, count: int) -> pd.DataFrame:
        """The ``count`` columns that raise each row's log odds most, each with its cell in ``X`` and its effect."""
        if count < 1:
            raise InputError(f"The number of reasons must be 1 or more, not {count}.")
        schema, effects = self.model.schema, self.effects(table)
        frame, positions = locate(X, self.names, schema.names, schema.named)
        cells = frame.iloc[:, list(positions.values())].astype(object).to_numpy()
        rows = np.arange(len(effects))
        reasons = {}
        for rank, leading in enumerate(np.argsort(-effects, axis=1, kind="stable").T[:count], 1):
            effect = pd.Series(effects[rows, leading])
            reasons[f"reason_{rank}"] = pd.Series(np.array(self.names)[leading], dtype="str").where(effect > 0)
            reasons[f"reason_{rank}_value"] = pd.Series(cells[rows, leading], dtype="str").where(effect > 0)
            reasons[f"reason_{rank}_effect"] = effect.where(effect > 0)
        return pd.DataFrame(reasons).set_axis(frame.index)

    def _log_odds(self, table: Table) -> np.ndarray:
        return log_odds(self.model.proba_of(table), self._code)
