"""Rows as history sees them: a time, the entities involved, some amounts, and perhaps a label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from automl_imb.schema.copies import hash_rows

NO_ENTITY = 0
UNLABELLED = -1


@dataclass(frozen=True)
class Events:
    """Some rows, as arrays.

    Attributes
    ----------
    times
        Seconds since 1970 in UTC, or numbers in the user's unit. NaN if a row has none.
    keys
        A column for each entity, with a hash of the row's value or `NO_ENTITY`.
    amounts
        A column for each amount, in single precision so that a row is the same by whichever route it came.
    labels
        1 for the positive class, 0 for any other, or `UNLABELLED`.
    """

    times: np.ndarray
    keys: np.ndarray
    amounts: np.ndarray
    labels: np.ndarray

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: np.ndarray | slice) -> Events:
        return Events(self.times[rows], self.keys[rows], self.amounts[rows], self.labels[rows])

    @staticmethod
    def stacked(parts: Sequence[Events]) -> Events:
        return Events(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @staticmethod
    def merged(sources: Sequence[Events]) -> Events:
        """All their events that have a time, in order of it. One that several sources hold is counted once.

        Events are the same if their time, entities and amounts are. Equal events within one source are all kept. Where
        sources disagree on a label the later one holds, unless it has labelled only some of the equal events.
        """
        sources = [source[~np.isnan(source.times)] for source in sources]
        everything = Events.stacked(sources)
        amounts = np.nan_to_num(everything.amounts + 0, nan=np.inf)  # Adding zero makes -0.0 the same as 0.0.
        kinds, distinct = pd.factorize(hash_rows([everything.times, *everything.keys.T, *amounts.T]))
        copies = positives = others = np.zeros(len(distinct), int)
        for source, own in zip(sources, np.split(kinds, np.cumsum([*map(len, sources)])[:-1]), strict=True):
            copies = np.maximum(copies, np.bincount(own, minlength=len(distinct)))
            own_positives, own_others = (
                np.bincount(own[source.labels == each], minlength=len(distinct)) for each in (1, 0)
            )
            labels_all = own_positives + own_others == copies
            positives = np.where(labels_all, own_positives, np.maximum(positives, own_positives))
            others = np.where(labels_all, own_others, np.minimum(np.maximum(others, own_others), copies - positives))
        examples = np.empty(len(distinct), int)
        examples[kinds] = np.arange(len(kinds))
        counts = np.column_stack([positives, others, copies - positives - others]).ravel()
        labels = np.tile(np.array([1, 0, UNLABELLED], np.int8), len(distinct)).repeat(counts)
        return replace(everything[examples.repeat(copies)], labels=labels).in_order()

    def in_order(self) -> Events:
        """Those that have a time, by time."""
        return self[np.argsort(self.times, kind="stable")[: np.count_nonzero(~np.isnan(self.times))]]

    def between(self, first: float, last: float) -> Events:
        """Of events that are `in_order`, those from one time to another."""
        return self[np.searchsorted(self.times, first) : np.searchsorted(self.times, last, side="right")]
