"""How lately a category's value, such as a shop, had a positive row."""

import numpy as np
import pandas as pd

from automl_imb.contract import Context, Timeline
from automl_imb_plugins.features.base import FeatureMaker, rare_targets, side_by_side
from automl_imb_plugins.features.columns import SECONDS_A_DAY, days, distinct_values, names_of, positions
from automl_imb_plugins.features.sizes import FEWEST_VALUES, MOST_GROUPINGS

MEASURES = ("days since its last positive", "days since its last negative", "positives in a row", "label rate so far")
# A value's rate is drawn toward that of the whole table, as if by so many rows.
PRIOR_ROWS = 3.0


class RecentLabels(FeatureMaker):
    """For categories of many values: the days since a value's last positive and negative row, and its run of positives.

    In use, the labels that it knows stop at the end of training and grow stale. So that a model learns how far to trust
    old ones, each row of the training period sees labels only up to a random time before it.

    Parameters
    ----------
    time : str
        The column of dates that puts the rows in order.
    staleness : float, default=0.25
        The longest such lag, as a share of the training period.
    """

    def __init__(self, time: str = "time", staleness: float = 0.25) -> None:
        self.time = time
        self.staleness = staleness

    def _fit_columns(self, X: pd.DataFrame, y: np.ndarray, context: Context) -> np.ndarray:
        times = days(X[self.time], in_utc=True)
        is_timed = ~np.isnan(times)
        values = {name: distinct_values(X[name]) for name in names_of(X, "category")}
        wide = [name for name in values if FEWEST_VALUES <= len(values[name]) < len(X)][:MOST_GROUPINGS]
        self.values_ = {name: values[name] for name in wide}
        self.places_ = {name: positions(X[name], values[name])[is_timed].astype(np.int32) for name in wide}
        self.times_ = times[is_timed]
        self.labels_ = rare_targets(y)[1][0][is_timed]
        self.gap_ = context.time_gap / SECONDS_A_DAY
        for name in wide:
            for measure in MEASURES:
                self._add_name(f"{name}: {measure}", [name, self.time])
        return self._columns(X)

    def _columns(self, X: pd.DataFrame) -> np.ndarray:
        times = days(X[self.time], in_utc=True)
        columns: list[np.ndarray] = []
        for name, values in self.values_.items():
            places = positions(X[name], values)
            is_blank = (places == len(values)) | np.isnan(times)
            columns += [np.where(is_blank, np.nan, each) for each in self._measures(self.places_[name], places, times)]
        return side_by_side(columns, len(X))

    def _measures(self, training: np.ndarray, places: np.ndarray, times: np.ndarray) -> list[np.ndarray]:
        wanted = np.isin(training, places)
        timeline = Timeline(training[wanted], self.times_[wanted], places, times)
        labels = self.labels_[wanted][timeline.order]
        start, end = timeline.place(np.inf), timeline.place(self.gap_ + self._lags(places, times))
        return [
            timeline.time_since(labels, start, end),
            timeline.time_since(~labels, start, end),
            timeline.in_a_row(labels, ~labels, start, end),
            (timeline.totals(labels, start, end) + PRIOR_ROWS * self.labels_.mean()) / (end - start + PRIOR_ROWS),
        ]

    def _lags(self, places: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Drawn from the row itself, so that it gets the same in any batch. A row after training has none."""
        draws = pd.util.hash_array(pd.util.hash_array(times) + places.astype(np.uint64)) / 2.0**64
        return np.where(times > self.times_.max(), 0, draws * self.staleness * np.ptp(self.times_))
