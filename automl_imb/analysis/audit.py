"""The tables of `evaluate`: for all the rows and for slices of them, alone or against a rival."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from automl_imb.analysis.capacity import Capacity
from automl_imb.analysis.rivals import rival_model, rival_scores
from automl_imb.analysis.scored_rows import ScoredRows, score_rows
from automl_imb.analysis.slices import slices_of
from automl_imb.errors import InputError, warn
from automl_imb.metrics import rates, standard
from automl_imb.metrics.groups import require_enough_groups
from automl_imb.metrics.intervals import Measures, gain_table, metric_table
from automl_imb.metrics.objectives import Cost
from automl_imb.model.fitted import FittedModel
from automl_imb.schema.frames import check_order
from automl_imb.schema.spelling import Spelling


@dataclass(frozen=True)
class Audit:
    """A model on labelled rows.

    Attributes
    ----------
    slices
        For each column that the rows are divided by, the positions of each slice's rows.
    rival_has_probabilities
        If not, the rival is compared only by its ranking and its decisions.
    """

    model: FittedModel
    scored: ScoredRows
    slices: Mapping[str, Mapping[str, np.ndarray]]
    capacity: Capacity | None = None
    rival: ScoredRows | None = None
    rival_has_probabilities: bool = True

    @classmethod
    def of(
        cls,
        model: FittedModel,
        X: Any,
        y: Any,
        spelling: Spelling,
        *,
        groups: Any,
        weights: Any,
        by: Any,
        against: Any,
        capacity: Capacity | None,
    ) -> Audit:
        ours = score_rows(model, X, y, spelling, groups, weights, capacity)
        require_enough_groups(ours.predictions.clusters)
        if weights is None and (unused := model.roles.get("weights")) in ours.roles.frame.columns:
            warn(f"Each row counts once. To weight them as in training, pass {unused!r} as --weight (sample_weight=).")
        slices = {}
        for source in by if lists_columns(by, len(ours.roles.frame)) else [] if by is None else [by]:
            check_order(X, by=source)
            slices[str(ours.roles.series(source, "by").name)] = slices_of(ours.roles, source, model.schema)
        if against is None:
            return cls(model, ours, slices, capacity)
        if isinstance(against, FittedModel):
            return cls(model, ours, slices, capacity, rival_model(against, model, ours, X, y, spelling, capacity))
        return cls(model, ours, slices, capacity, *rival_scores(against, model, ours, X, spelling, capacity))

    @cached_property
    def overall(self) -> pd.DataFrame:
        return self._table(np.arange(len(self.scored.decided)), rates.RATES if self.capacity else {})

    @cached_property
    def sliced(self) -> dict[str, pd.DataFrame]:
        """For each column, a table by slice and metric. Its gaps are from the slice with the most rows."""
        tables = {}
        for column, slices in self.slices.items():
            each = {name: self._table(rows, rates.RATES).assign(rows=len(rows)) for name, rows in slices.items()}
            largest = each[largest_slice(slices)]
            tables[column] = pd.concat(
                {name: _with_gaps(table, largest) for name, table in each.items()}, names=["value"]
            )
        return tables

    def _table(self, rows: np.ndarray, more: Measures) -> pd.DataFrame:
        objective, ours = self.model.decision.objective, self.scored.take(rows)
        money = {}
        if self.capacity and isinstance(objective, Cost):
            money[rates.SAVINGS] = partial(rates.savings, objective, len(rows))
        table = metric_table(objective, ours.predictions, ours.decided, more={**more, **money})
        if not (ours.decided == ours.predictions.positive).any() and self.slices:
            table.loc["precision"] = np.nan  # As zero, it would show a gap that is not there.
        if self.rival is None:
            return table
        gains = gain_table(objective, ours.outcome, self.rival.take(rows).outcome, money)
        return table.join(gains if self.rival_has_probabilities else gains.drop(list(standard.LOSSES)))


def lists_columns(by: Any, rows: int) -> bool:
    """Whether ``by`` names several columns, as opposed to one, or to giving a value for each of so many rows."""
    if not isinstance(by, list) or len(by) == rows:
        return False
    if not all(isinstance(each, str | int) for each in by):
        raise InputError("A list in by must hold the names of columns, or one value for each row.")
    return True


def largest_slice(slices: Mapping[str, np.ndarray]) -> str:
    return max(slices, key=lambda name: len(slices[name]))


def _with_gaps(table: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    """The two slices are taken to be independent, so their intervals add in quadrature (Zou and Donner, 2008)."""
    if table is reference:
        return table.assign(gap=0.0, gap_low=np.nan, gap_high=np.nan)
    gap = table["mean"] - reference["mean"]
    below = np.hypot(table["mean"] - table["low"], reference["high"] - reference["mean"])
    above = np.hypot(table["high"] - table["mean"], reference["mean"] - reference["low"])
    return table.assign(gap=gap, gap_low=gap - below, gap_high=gap + above)
