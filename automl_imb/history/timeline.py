"""Looks up, for many rows at once, what an entity's events add up to over a stretch of time."""

import numpy as np

from automl_imb.history.events import NO_ENTITY, Events


class Timeline:
    """The ``events`` in order of one ``entity`` and then of time, and the ``rows`` that ask about them.

    Attributes
    ----------
    events
        In that order. A *place* is a position among them.
    """

    def __init__(self, events: Events, rows: Events, entity: int) -> None:
        keys = events.keys[:, entity]
        usable = np.flatnonzero((keys != NO_ENTITY) & ~np.isnan(events.times))
        self._distinct_times, ranks = np.unique(events.times[usable], return_inverse=True)
        # Entities are numbered along with those of the rows, so that a new one has an empty stretch of its own.
        numbers = np.unique(np.concatenate([keys[usable], rows.keys[:, entity]]), return_inverse=True)[1]
        starts = numbers * (len(self._distinct_times) + 1)
        slots = starts[: len(usable)] + ranks
        order = np.argsort(slots, kind="stable")
        self.events = events[usable[order]]
        self._slots = slots[order]
        self._row_starts = starts[len(usable) :]
        self._row_times = rows.times
        # Searches are many times faster if they are asked in order.
        self._by_time = np.argsort(rows.times, kind="stable")
        self._by_slot = self._by_time[np.argsort(self._row_starts[self._by_time], kind="stable")]

    def place(self, before: float) -> np.ndarray:
        """For each row, where its entity's events end that are over ``before`` earlier than the row."""
        ranks = _search(self._distinct_times, self._row_times - before, self._by_time)
        return _search(self._slots, self._row_starts + ranks, self._by_slot)

    def after(self, places: np.ndarray) -> np.ndarray:
        """Where the events end that have the entity and the time of those at these places."""
        return np.searchsorted(self._slots, np.append(self._slots, -1)[places], side="right")


def totals(values: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The sums of whole numbers between places. They are exact, so no other event has any part in them."""
    running = np.concatenate([[0], np.cumsum(values, dtype=np.int64)])
    return running[end] - running[start]


def latest(marked: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The last marked place between places, or -1."""
    last = np.concatenate([[-1], np.maximum.accumulate(np.where(marked, np.arange(len(marked)), -1))])[end]
    return np.where(last >= start, last, -1)


def _search(ordered: np.ndarray, wanted: np.ndarray, order: np.ndarray) -> np.ndarray:
    found = np.empty(len(wanted), np.int64)
    found[order] = np.searchsorted(ordered, wanted[order])
    return found
