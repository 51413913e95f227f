"""Looks up, for many rows at once, what earlier events with the same key add up to."""

import numpy as np


class Timeline:
    """Events in order of key and then of time, and the rows that ask about them. Keys are whole numbers.

    A *place* is a position among the ordered events. Each row has a stretch of them, from a ``start`` up to an ``end``.

    Attributes
    ----------
    order
        The events' positions as they were given, in that order.
    """

    def __init__(self, keys: np.ndarray, times: np.ndarray, row_keys: np.ndarray, row_times: np.ndarray) -> None:
        self._distinct_times, ranks = np.unique(times, return_inverse=True)
        # Keys are numbered along with those of the rows, so that a new one has an empty stretch of its own.
        numbers = np.unique(np.concatenate([keys, row_keys]), return_inverse=True)[1]
        starts = numbers * (len(self._distinct_times) + 1)
        slots = starts[: len(keys)] + ranks
        self.order = np.argsort(slots, kind="stable")
        self._slots = slots[self.order]
        self._times = times[self.order]
        self._row_starts = starts[len(keys) :]
        self._row_times = row_times
        # Searches are many times faster if they are asked in order.
        self._by_time = np.argsort(row_times, kind="stable")
        self._by_slot = self._by_time[np.argsort(self._row_starts[self._by_time], kind="stable")]

    def place(self, before: float | np.ndarray) -> np.ndarray:
        """For each row, where its key's events end that are over ``before`` earlier than the row."""
        ranks = _search(self._distinct_times, self._row_times - before, self._by_time)
        return _search(self._slots, self._row_starts + ranks, self._by_slot)

    @staticmethod
    def totals(values: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Each row's sum of the ordered events' whole numbers. It is exact, so no other event has any part in it."""
        running = np.concatenate([[0], np.cumsum(values, dtype=np.int64)])
        return running[end] - running[start]

    def time_since(self, marked: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """How long before each row the last marked event of its stretch came, or NaN if it has none."""
        return self._row_times - np.append(self._times, np.nan)[_latest(marked, start, end)]

    def in_a_row(self, marked: np.ndarray, breaks: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """How many marked events of each row's stretch are later than its last event that ``breaks`` a run."""
        last_break = _latest(breaks, start, end)
        after = np.searchsorted(self._slots, np.append(self._slots, -1)[last_break], side="right")
        return self.totals(marked, np.where(last_break < 0, start, after), end)


def _latest(marked: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The last marked place of each stretch, or -1."""
    last = np.concatenate([[-1], np.maximum.accumulate(np.where(marked, np.arange(len(marked)), -1))])[end]
    return np.where(last >= start, last, -1)


def _search(ordered: np.ndarray, wanted: np.ndarray, order: np.ndarray) -> np.ndarray:
    found = np.empty(len(wanted), np.int64)
    found[order] = np.searchsorted(ordered, wanted[order])
    return found
