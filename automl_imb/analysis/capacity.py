"""Flags as many rows as a team can review, in place of those above a threshold."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from automl_imb.errors import InputError, listing
from automl_imb.metrics.objectives import Cost
from automl_imb.metrics.predictions import per_row
from automl_imb.model.fitted import FittedModel
from automl_imb.schema.cells import Cells
from automl_imb.schema.column import Column
from automl_imb.schema.frames import as_frame, find_column, match_name
from automl_imb.schema.parser import Parser
from automl_imb.schema.spelling import Spelling
from automl_imb.schema.values import key

# NumPy's names for them.
PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M"}
# NumPy's weeks begin on Thursday, and ours on Monday.
MONDAY_TO_THURSDAY = 3 * 86_400


@dataclass(frozen=True)
class Capacity:
    """The ``top`` rows of all, or of each ``per``: one of `PERIODS` of the column ``time``, or a column's values."""

    top: int
    per: Any = None
    time: Any = None

    @classmethod
    def of(cls, top: Any, per: Any, time: Any) -> Capacity | None:
        if top is None:
            if per is not None or time is not None:
                raise InputError("--per (per=) and --time (time=) need --top (top=), the number of rows to flag.")
            return None
        if not isinstance(top, Integral) or int(top) < 1:
            raise InputError(f"top must be a whole number of rows, 1 or more, not {top!r}.")
        if time is not None and key(per) not in PERIODS:
            raise InputError(f"With --time (time=), --per (per=) must be one of {listing(list(PERIODS))}.")
        return cls(int(top), per, time)

    def describe(self, model: FittedModel) -> str:
        by = "expected loss" if isinstance(model.decision.objective, Cost) else "probability"
        return f"The top {self.top:,} rows{'' if self.per is None else f' of each {self.per}'}, by {by}, are flagged."

    def queue(self, model: FittedModel, X: Any, proba: np.ndarray, spelling: Spelling) -> pd.DataFrame:
        """Each row's ``priority``, and the ``period`` in which it competes. Those of several batches can be joined."""
        priority = proba[:, model.classes.positive]
        if isinstance(cost := model.decision.objective, Cost):
            priority = priority * per_row(cost.false_negative, model.amounts_of(X, spelling))
        period = 0 if self.per is None else self._periods(model, as_frame(X), spelling)
        return pd.DataFrame({"priority": priority, "period": period})

    def decide(self, model: FittedModel, proba: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        """Each row's class by position."""
        never_positive = replace(model.decision.rule, threshold=np.inf, costs=None)
        return np.where(ranks <= self.top, model.classes.positive, never_positive.decide(proba, {}))

    def applied(
        self, model: FittedModel, answers: pd.DataFrame, ranks: np.ndarray, priority: np.ndarray
    ) -> pd.DataFrame:
        """What `FittedModel.predict_frame` gave, with these flags, each row's ``rank`` and any ``expected_loss``."""
        decided = self.decide(model, answers[model.probability_columns].to_numpy(), ranks)
        answers = answers.assign(prediction=model.classes.labels[decided], rank=ranks)
        return answers.assign(expected_loss=priority) if isinstance(model.decision.objective, Cost) else answers

    def _periods(self, model: FittedModel, frame: pd.DataFrame, spelling: Spelling) -> np.ndarray:
        if (column := self._dates(model, frame)) is None:
            cells = Cells.of(frame[find_column(self.per, frame)])
            return cells.spread(
                pd.util.hash_array(np.array([key(each) for each in cells.distinct], object)), np.uint64(0)
            )
        cells = Cells.of(frame[find_column(column.name, frame)])
        seconds = Parser({column.name: cells}, spelling).read(column)
        cells.require(~np.isnan(seconds), "a time")
        unit = PERIODS[key(self.per)]
        stamps = np.floor(seconds + MONDAY_TO_THURSDAY * (unit == "W")).astype("datetime64[s]")
        return stamps.astype(f"datetime64[{unit}]").astype(np.int64)

    def _dates(self, model: FittedModel, frame: pd.DataFrame) -> Column | None:
        """The column whose periods are meant, or ``None`` if ``per`` names a column of other values."""
        if key(self.per) not in PERIODS:
            return None
        schema = model.schema
        dates = {column.name: column for column in schema.columns if column.type == "date"}
        types = schema.describe()["type"]
        if self.time is not None:
            name = find_column(self.time, frame)
        elif types.get(time := model.roles.get("time")) == "date":
            name = str(time)
        elif (named := match_name(self.per, frame.columns)) is not None:
            if types.get(name := named) != "date":
                return None
        elif len(dates) == 1:
            (name,) = dates
        else:
            raise InputError(f"Name the column of dates that gives each row's {self.per}, with --time (time=).")
        return dates.get(name) or Column(name, "date", day_first=schema.spelling.day_first)


def ranks_in(queue: pd.DataFrame) -> np.ndarray:
    """Each row's place within its period, from 1. Of rows with the same priority, the earlier in the table leads."""
    return queue.groupby("period", sort=False)["priority"].rank(method="first", ascending=False).to_numpy(int)
