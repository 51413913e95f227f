"""Finds the period in which each row competes for a place: an hour, a day, a week, a month, or a column's value."""

from typing import Any

import numpy as np
import pandas as pd

from automl_imb.errors import InputError
from automl_imb.model.fitted import FittedModel
from automl_imb.schema.cells import Cells
from automl_imb.schema.column import Column
from automl_imb.schema.frames import find_column, match_name
from automl_imb.schema.parser import Parser
from automl_imb.schema.spelling import Spelling
from automl_imb.schema.table import FIRST_WEEKDAY, SECONDS_A_DAY
from automl_imb.schema.values import key

# NumPy's names for them.
PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M"}


def periods_of(model: FittedModel, frame: pd.DataFrame, per: Any, time: Any, spelling: Spelling) -> np.ndarray:
    """A number for each row's period, which is the same in any batch."""
    name = _date_column(model, frame, key(per), time) if key(per) in PERIODS else None
    cells = Cells.of(frame[find_column(per if name is None else name, frame)])
    if name is None:
        hashes = pd.util.hash_array(np.array([key(each) for each in cells.distinct], object))
        return cells.spread(hashes, np.uint64(0))
    learnt = {column.name: column for column in model.schema.columns if column.type == "date"}
    column = learnt.get(name) or Column(name, "date", day_first=model.schema.spelling.day_first)
    seconds = Parser({name: cells}, spelling).read(column)
    cells.require(~np.isnan(seconds), "a time")
    if key(per) == "week":  # NumPy's weeks begin on the weekday that 1970 did, and ours on Monday.
        seconds = seconds + FIRST_WEEKDAY * SECONDS_A_DAY
    return np.floor(seconds).astype("datetime64[s]").astype(f"datetime64[{PERIODS[key(per)]}]").astype(np.int64)


def _date_column(model: FittedModel, frame: pd.DataFrame, period: str, time: Any) -> str | None:
    """The column whose dates are meant, or ``None`` if one of other values has the period's name."""
    if time is not None:
        return find_column(time, frame)
    types = model.schema.describe()["type"]
    if types.get(model.roles.get("time")) == "date":
        return model.roles["time"]
    if named := match_name(period, frame.columns):
        return named if types.get(named) == "date" else None
    dates = [column.name for column in model.schema.columns if column.type == "date"]
    if len(dates) != 1:
        raise InputError(f"Name the column of dates that gives each row's {period}, with --time (time=).")
    return dates[0]
