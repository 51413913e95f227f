"""Flags as many rows as a team can review, in place of those above a threshold."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from automl_imb.analysis.periods import PERIODS, periods_of
from automl_imb.errors import InputError, listing
from automl_imb.metrics.objectives import Cost
from automl_imb.metrics.predictions import per_row
from automl_imb.model.fitted import FittedModel
from automl_imb.schema.frames import as_frame
from automl_imb.schema.spelling import Spelling
from automl_imb.schema.values import key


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

    def queue(
        self, model: FittedModel, X: Any, proba: np.ndarray, spelling: Spelling, by_loss: bool = True
    ) -> pd.DataFrame:
        """Each row's ``priority``, and the ``period`` in which it competes. Those of several batches can be joined."""
        priority = proba[:, model.classes.positive]
        if by_loss and isinstance(cost := model.decision.objective, Cost):
            priority = priority * per_row(cost.false_negative, model.amounts_of(X, spelling))
        period = 0 if self.per is None else periods_of(model, as_frame(X), self.per, self.time, spelling)
        return pd.DataFrame({"priority": priority, "period": period})

    def decide(
        self, model: FittedModel, X: Any, proba: np.ndarray, spelling: Spelling, by_loss: bool = True
    ) -> np.ndarray:
        """Each row's class by position, where ``X`` holds all the rows that compete."""
        return self.classes(model, proba, ranks_in(self.queue(model, X, proba, spelling, by_loss)))

    def classes(self, model: FittedModel, proba: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        """Each row's class by position, from its rank."""
        never_positive = replace(model.decision.rule, threshold=np.inf, costs=None)
        return np.where(ranks <= self.top, model.classes.positive, never_positive.decide(proba, {}))

    def applied(
        self, model: FittedModel, answers: pd.DataFrame, ranks: np.ndarray, priority: np.ndarray
    ) -> pd.DataFrame:
        """What `FittedModel.predict_frame` gave, with these flags, each row's ``rank`` and any ``expected_loss``."""
        decided = self.classes(model, answers[model.probability_columns].to_numpy(), ranks)
        answers = answers.assign(prediction=model.classes.labels[decided], rank=ranks)
        return answers.assign(expected_loss=priority) if isinstance(model.decision.objective, Cost) else answers


def ranks_in(queue: pd.DataFrame) -> np.ndarray:
    """Each row's place within its period, from 1. Ties go by a fixed lot, since a file may be sorted by its labels."""
    by_lot = queue.reset_index(drop=True).sample(frac=1, random_state=0)
    ranks = by_lot.groupby("period", sort=False)["priority"].rank(method="first", ascending=False)
    return ranks.sort_index().to_numpy(int)
