"""Gaps between dates, and calendar parts."""

from itertools import combinations

import numpy as np
import pandas as pd

from automl_imb.contract import Context
from automl_imb_plugins.features.base import FeatureMaker, side_by_side
from automl_imb_plugins.features.columns import days, names_of

# Every pair of so many date columns gets its gap. With more, each later one is paired with the first few.
MOST_PAIRED = 8
PAIRED_WITH_ALL = 2
# A part of the calendar is made only if the training rows span it this many times. Otherwise it just tells the date.
FEWEST_CYCLES = 2
CYCLE_DAYS = {"day of month": 30.4, "days to the month's end": 30.4, "month": 365.2}


class DateFeatures(FeatureMaker):
    """The days between each two date columns, and each date's place in its month and year."""

    def _fit_columns(self, X: pd.DataFrame, y: np.ndarray, context: Context) -> np.ndarray:
        dates = {name: days(X[name]) for name in names_of(X, "date")}
        self.pairs_ = [
            [first, second]
            for (early, first), (late, second) in combinations(enumerate(dates), 2)
            if late < MOST_PAIRED or early < PAIRED_WITH_ALL
        ]
        spans = {name: np.fmax.reduce(values) - np.fmin.reduce(values) for name, values in dates.items()}
        self.parts_ = [
            [name, part] for name in dates for part, cycle in CYCLE_DAYS.items() if spans[name] > FEWEST_CYCLES * cycle
        ]
        for first, second in self.pairs_:
            self._add_name(f"days from {first} to {second}", [first, second])
        for name, part in self.parts_:
            self._add_name(f"{name}: {part}", [name])
        return self._columns(X)

    def _columns(self, X: pd.DataFrame) -> np.ndarray:
        gaps = [_gap(X[first], X[second]) for first, second in self.pairs_]
        return side_by_side([*gaps, *(calendar_part(days(X[name]), part) for name, part in self.parts_)], len(X))


def _gap(first: pd.Series, second: pd.Series) -> np.ndarray:
    """A date with no zone is taken to be on the other's clock."""
    in_utc = bool(first.dt.tz and second.dt.tz)
    return days(second, in_utc) - days(first, in_utc)


def calendar_part(values: np.ndarray, part: str) -> np.ndarray:
    day = np.floor(np.nan_to_num(values)).astype(int).astype("datetime64[D]")
    month = day.astype("datetime64[M]")
    if part == "month":
        found = month.astype(int) % 12 + 1
    elif part == "day of month":
        found = (day - month).astype(int) + 1
    else:
        found = (month + np.timedelta64(1, "M") - day).astype(int) - 1
    return np.where(np.isnan(values), np.nan, found)
