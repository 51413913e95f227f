"""All that a fit produces."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from automl_imb.encoding.features import Features
from automl_imb.errors import InputError, warn
from automl_imb.evaluation.candidate import STAGES
from automl_imb.evaluation.fold_model import FoldModel
from automl_imb.finishing.calibration import Calibration
from automl_imb.finishing.decision import Decision, Evidence
from automl_imb.finishing.ensemble import sharpened
from automl_imb.history.coverage import hole_warning
from automl_imb.history.events import Events
from automl_imb.history.fitted import History
from automl_imb.metrics.objectives import Objective
from automl_imb.metrics.predictions import shift
from automl_imb.model.predictor import Member, Predictor
from automl_imb.model.training import TrainingData
from automl_imb.schema.frames import check_order
from automl_imb.schema.gaps import GapCount, gap_warnings
from automl_imb.schema.labels import Classes
from automl_imb.schema.schema import Schema
from automl_imb.schema.spelling import Spelling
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
    stacked: bool = True
    history: History | None = None
    training: TrainingData | None = None

    @property
    def notes(self) -> list[str]:
        decision, predictions = self.decision, self.evidence.final
        automatic = decision.objective is not None and decision.threshold == "auto"
        warning = decision.objective.warning(predictions.shifted(decision.odds)) if automatic else None  # type: ignore[union-attr]
        return [*self.record.notes, *filter(None, [warning])]

    @property
    def objective(self) -> Objective:
        if self.decision.objective is None:
            raise InputError("The function that this model was fitted for is not in its file. Use set_objective first.")
        return self.decision.objective

    @property
    def roles(self) -> dict[str, str]:
        """The column that held each of the "groups", "time" and "weights" in training, or "" if none is known to."""
        facts = self.record.facts
        clock = next((column.name for column in self.schema.columns if column.kind == "clock"), "")
        # Formats 1 to 3 do not record them.
        return facts.get("roles", {"time": clock} if facts["data"]["splits"] == "forward in time" else {})

    def training_data(self, purpose: str) -> TrainingData:
        """What is kept of the training rows, which the model needs in order to do ``purpose``."""
        if not self.schema.columns:
            raise InputError(f"A model of a wide sparse matrix keeps no training rows, which it needs to {purpose}.")
        if self.training is None:
            raise InputError(
                f"This model was saved by an earlier release, without the training rows that it needs to {purpose}. "
                "Pass them with --training (training=)."
            )
        return self.training

    def with_training_rows(self, X: Any, spelling: Spelling) -> FittedModel:
        """With these rows in place of what it keeps of its training rows."""
        if not self.schema.columns:
            return self
        return replace(self, training=TrainingData.of(self.schema.columns, self.table_of(X, spelling)))

    def best_pipeline(self) -> Any:
        from imblearn.pipeline import Pipeline

        return Pipeline(pipeline_steps(self.schema, self.classes, self.best, self.history))

    def read_events(self, X: Any, y: Any, spelling: Spelling) -> Events:
        """Rows that are to serve as history. ``y`` may be ``None``, or have gaps."""
        if self.history is None:
            raise InputError("This model has no entities, so it takes no history. Fit with --entity (entities=).")
        check_order(X, y=y)
        codes = None if y is None else self.classes.encode(y)
        return self.history.reader.read(self.schema, X, spelling, codes, self.classes.positive)

    def with_events(self, *sources: Events) -> FittedModel:
        assert self.history is not None
        return replace(self, history=self.history.with_events(*sources))

    def predict_proba(self, X: Any, spelling: Spelling) -> np.ndarray:
        return self.proba_of(self.table_of(X, spelling))

    def decide(self, X: Any, spelling: Spelling) -> tuple[np.ndarray, np.ndarray]:
        """Each row's class by position, and its probabilities."""
        return self.decide_on(self.table_of(X, spelling), X, spelling)

    def decide_on(self, table: Table, X: Any, spelling: Spelling) -> tuple[np.ndarray, np.ndarray]:
        """`decide`, where ``X`` has already been read as ``table``."""
        proba = self.proba_of(table)
        if self.decision.threshold == "native":
            best = self.best
            features = best.features_of(table)
            return self.classes.encode(best.classifier.predict(features)), proba
        return self.decision.rule.decide(proba, self.schema.read_costs(X, self.cost_columns, spelling)), proba

    def made_columns(self) -> pd.DataFrame:
        """Each column that some member makes, the most used first. Folds may choose different ones."""
        all_names = [column.name for column in self.schema.columns]
        rows: dict[tuple[str, str], dict[str, Any]] = {}
        for member in self.members:
            for maker in (maker for model in member.models for maker in model.makers):
                for name, sources in maker.sources(all_names).items():
                    row = {"column": name, "maker": maker.name, "sources": sources, "weight": 0.0}
                    rows.setdefault((maker.name, name), row)["weight"] += member.weight / len(member.models)
        table = pd.DataFrame(list(rows.values()), columns=["column", "maker", "sources", "weight"])
        return table.set_index("column").sort_values("weight", ascending=False, kind="stable")

    @property
    def cost_columns(self) -> list[str]:
        """The columns from which the rule reads each row's costs."""
        return [cost for cost in self.decision.rule.costs or () if isinstance(cost, str)]

    @property
    def probability_columns(self) -> list[str]:
        return [f"probability_{label}" for label in self.classes.labels]

    def predict_frame(self, table: Table, X: Any, spelling: Spelling) -> pd.DataFrame:
        decided, proba = self.decide_on(table, X, spelling)
        index = X.index if isinstance(X, pd.DataFrame) else None
        frame = pd.DataFrame(proba, index, self.probability_columns)
        frame.insert(0, "prediction", self.classes.labels[decided])
        return frame

    def table_of(self, X: Any, spelling: Spelling, gaps: GapCount | None = None) -> Table:
        """The rows as the model reads them, with their history.

        A caller with several batches passes ``gaps`` to count over them all, and then gives the warnings itself.
        """
        table = self.schema.transform(X, spelling)
        if not len(table):
            raise InputError("The data has no rows to predict.")
        if gaps is not None:
            gaps.add(table)
        else:
            for sentence in gap_warnings(self.schema.columns, table):
                warn(sentence)
        if self.history is None:
            return table
        rows = self.history.reader.read(self.schema, X, spelling)
        if hole := hole_warning(self.history, rows):
            (warn if gaps is None else gaps.remarks.append)(hole)
        return self.history.added_to(table, rows)

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.members, self.stacked)

    def proba_of(self, table: Table) -> np.ndarray:
        return shift(sharpened(self._predictor(table), self.sharpening), self.decision.odds)

    def amounts_of(self, X: Any, spelling: Spelling) -> dict[str, np.ndarray]:
        """The costs of each row that the objective is measured by."""
        return self.schema.read_costs(X, self.decision.objective.columns if self.decision.objective else (), spelling)


def pipeline_steps(
    schema: Schema, classes: Classes, model: FoldModel, history: History | None
) -> list[tuple[str, Any]]:
    steps = [(name, step) for name in STAGES if (step := getattr(model, name)) is not None]
    features = Features.of(schema, model.encoder, model.makers, model.view, history)
    if history:
        features.pos_label = classes.labels.tolist()[classes.positive]
    return [("features", features), *steps]
