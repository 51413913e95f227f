"""All that a fit produces."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from automl_imb.encoding.features import Features
from automl_imb.errors import InputError
from automl_imb.evaluation.candidate import STAGES
from automl_imb.evaluation.fold_model import FoldModel
from automl_imb.finishing.calibration import Calibration
from automl_imb.finishing.decision import Decision, Evidence
from automl_imb.finishing.ensemble import sharpened
from automl_imb.metrics.groups import require_enough_groups
from automl_imb.metrics.intervals import metric_table
from automl_imb.metrics.objectives import Standard
from automl_imb.metrics.predictions import Predictions, shift
from automl_imb.metrics.standard import Outcome
from automl_imb.model.predictor import Member, Predictor
from automl_imb.schema.cells import Spelling
from automl_imb.schema.columns import Cells, Column, require
from automl_imb.schema.dataset import read_groups, read_weights
from automl_imb.schema.labels import Classes
from automl_imb.schema.schema import Schema, as_frame
from automl_imb.schema.table import Table


@dataclass(frozen=True)
class Record:
    """What happened in a run. ``facts`` is plain data: settings, versions, the data's shape, recipes and timings."""

    leaderboard: pd.DataFrame
    resampling: pd.DataFrame
    notes: list[str]
    facts: dict[str, Any]


@dataclass(frozen=True)
class FittedModel:
    schema: Schema
    classes: Classes
    members: list[Member]
    sharpening: Calibration | None
    best: FoldModel
    evidence: Evidence
    decision: Decision
    record: Record

    @property
    def notes(self) -> list[str]:
        decision, known = self.decision, self.evidence.final
        automatic = decision.objective is not None and decision.threshold == "auto"
        warning = decision.objective.warning(known.shifted(decision.odds)) if automatic else None  # type: ignore[union-attr]
        return [*self.record.notes, *filter(None, [warning])]

    def best_pipeline(self) -> Any:
        from imblearn.pipeline import Pipeline

        return Pipeline(pipeline_steps(self.schema, self.best))

    def predict_proba(self, X: Any, spelling: Spelling) -> np.ndarray:
        return self._proba(self._table(X, spelling))

    def decide(self, X: Any, spelling: Spelling) -> tuple[np.ndarray, np.ndarray]:
        """Each row's class by position, and its probabilities."""
        table, rule = self._table(X, spelling), self.decision.rule
        proba = self._proba(table)
        if self.decision.threshold == "native":
            best = self.best
            features = best.features(best.view.transform(best.encoder.transform(table)))
            return self.classes.encode(best.classifier.predict(features)), proba
        return rule.decide(proba, self._amounts(X, spelling)), proba

    def evaluate(self, X: Any, y: Any, groups: Any, weights: Any, spelling: Spelling) -> pd.DataFrame:
        known, decided = self._compared(X, y, groups, weights, spelling)
        require_enough_groups(known)
        return metric_table(self.decision.objective, known, decided)

    def score(self, X: Any, y: Any, weights: Any, spelling: Spelling) -> float:
        objective = self.decision.objective or Standard("balanced_accuracy")
        return objective.sign * float(objective.measure(Outcome.of(*self._compared(X, y, None, weights, spelling)))[0])

    def _compared(
        self, X: Any, y: Any, groups: Any, weights: Any, spelling: Spelling
    ) -> tuple[Predictions, np.ndarray]:
        codes, (decided, proba) = self.classes.encode(y), self.decide(X, spelling)
        if len(codes) != len(proba):
            raise InputError(f"X has {len(proba):,} rows but y has {len(codes):,}. Pass one label a row.")
        if not (kept := codes >= 0).any():
            raise InputError("No row has a label, so there is nothing to evaluate.")
        frame = as_frame(X) if self.schema.columns else pd.DataFrame(index=range(len(codes)))
        weights = read_weights(weights, frame, kept, spelling)
        weights = np.ones(kept.sum()) if weights is None else weights / weights.mean()
        amounts = {name: values[kept] for name, values in self._amounts(X, spelling).items()}
        clusters = read_groups(groups, frame, kept)
        known = Predictions(codes[kept], proba[kept], weights, self.classes.positive, amounts, clusters)
        return known, decided[kept]

    def _table(self, X: Any, spelling: Spelling) -> Table:
        table = self.schema.transform(X, spelling)
        if not len(table):
            raise InputError("The data has no rows to predict.")
        return table

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.members)

    def _proba(self, table: Table) -> np.ndarray:
        return shift(sharpened(self._predictor(table), self.sharpening), self.decision.odds)

    def _amounts(self, X: Any, spelling: Spelling) -> dict[str, np.ndarray]:
        names = [cost for cost in self.decision.rule.costs or () if isinstance(cost, str)]
        return read_amounts(self.schema.cells(X, names, spelling), names) if names else {}


def pipeline_steps(schema: Schema, model: FoldModel) -> list[tuple[str, Any]]:
    steps = [(name, step) for name in STAGES if (step := getattr(model, name)) is not None]
    return [("features", Features.of(schema, model.encoder, model.view)), *steps]


def read_amounts(cells: Cells, names: list[str]) -> dict[str, np.ndarray]:
    """The columns that hold a cost for each row."""
    amounts = {name: cells.read(Column(name, "number")) for name in names}
    for name, values in amounts.items():
        require(cells.frame[name], values >= 0, "a cost of zero or more")
    return amounts
