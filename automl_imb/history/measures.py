"""The columns that one entity's history gives a row. Each uses only rows that are strictly earlier."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from automl_imb.contract import Timeline
from automl_imb.history.events import NO_ENTITY, Events
from automl_imb.history.lengths import in_words

# Amounts are summed as whole numbers, in so many steps to their usual size. None counts as more than the most steps.
STEPS = 2.0**20
MOST_STEPS = 2.0**40
# An amount is compared with others on a scale that is logarithmic from this share of its usual size on.
LINEAR_SHARE = 0.1

Measure = tuple[str, np.ndarray]


@dataclass(frozen=True)
class Measures:
    """What is worked out for each entity.

    Attributes
    ----------
    amounts, sizes
        The names of the amounts, and the usual size of each.
    delay
        How long after a row its label is known, or ``None`` if labels are not used.
    """

    amounts: Sequence[str]
    sizes: Sequence[float]
    delay: float | None
    dated: bool

    def of(self, events: Events, rows: Events, entity: int, windows: Sequence[float]) -> Iterator[Measure]:
        """Each column's name and values. They are NaN for a row that lacks the entity or a time."""
        is_blank = (rows.keys[:, entity] == NO_ENTITY) | np.isnan(rows.times)
        events = events[(events.keys[:, entity] != NO_ENTITY) & ~np.isnan(events.times)]
        timeline = Timeline(events.keys[:, entity], events.times, rows.keys[:, entity], rows.times)
        for name, values in self._measures(timeline, events[timeline.order], rows, windows):
            yield name, np.where(is_blank, np.nan, values)

    def _measures(
        self, timeline: Timeline, events: Events, rows: Events, windows: Sequence[float]
    ) -> Iterator[Measure]:
        end = timeline.place(0)
        starts = {self._last(window): timeline.place(window) for window in windows}
        for window, start in starts.items():
            yield f"rows in {window}", end - start
        everything = np.ones(len(events), bool)
        yield "time since its last row", timeline.time_since(everything, [*starts.values()][-1], end)
        for at in range(len(self.amounts)):
            yield from self._of_amount(at, events.amounts[:, at], rows.amounts[:, at], starts, end)
        if self.delay is not None:
            yield from self._of_labels(timeline, events.labels, windows, self.delay)

    def _of_amount(
        self, at: int, earlier: np.ndarray, own: np.ndarray, starts: dict[str, np.ndarray], end: np.ndarray
    ) -> Iterator[Measure]:
        name, size = self.amounts[at], self.sizes[at]
        earlier, own = earlier.astype(float) / size, own.astype(float) / size
        steps, log_steps = _steps(earlier), _steps(np.arcsinh(earlier / LINEAR_SHARE))
        for window, start in starts.items():
            mean_logs = _ratio(
                Timeline.totals(log_steps, start, end) / STEPS, Timeline.totals(~np.isnan(earlier), start, end)
            )
            yield f"sum of {name} in {window}", Timeline.totals(steps, start, end) * (size / STEPS)
            yield f"usual {name} in {window}", np.sinh(mean_logs) * (LINEAR_SHARE * size)
            yield f"{name} against its usual in {window}", np.arcsinh(own / LINEAR_SHARE) - mean_logs

    def _of_labels(
        self, timeline: Timeline, labels: np.ndarray, windows: Sequence[float], delay: float
    ) -> Iterator[Measure]:
        end = timeline.place(delay)
        starts = [timeline.place(delay + window) for window in windows]
        for window, start in zip(windows, starts, strict=True):
            rate = _ratio(Timeline.totals(labels == 1, start, end), Timeline.totals(labels >= 0, start, end))
            yield f"label rate in {self._last(window)} of known labels", rate
        yield "time since its last known positive", timeline.time_since(labels == 1, starts[-1], end)
        yield "time since its last known negative", timeline.time_since(labels == 0, starts[-1], end)
        yield "known positives in a row", timeline.in_a_row(labels == 1, labels == 0, starts[-1], end)

    def _last(self, window: float) -> str:
        return f"the last {in_words(window, self.dated)}"


def _steps(values: np.ndarray) -> np.ndarray:
    return np.rint(np.nan_to_num(values * STEPS).clip(-MOST_STEPS, MOST_STEPS)).astype(np.int64)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(len(top), np.nan), where=bottom > 0)
