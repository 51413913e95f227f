"""Rows as history sees them: a time, the entities involved, some amounts, and perhaps a label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from automl_imb.schema.cells import Cells
from automl_imb.schema.copies import hash_rows
from automl_imb.schema.values import BLANKS, key

NO_ENTITY = 0
UNLABELLED = -1


@dataclass(frozen=True)
class Events:
    """In any order.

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

    def __getitem__(self, rows: np.ndarray) -> Events:
        return Events(self.times[rows], self.keys[rows], self.amounts[rows], self.labels[rows])

    @staticmethod
    def stacked(parts: Sequence[Events]) -> Events:
        return Events(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @staticmethod
    def merged(sources: Sequence[Events]) -> Events:
        """All their events, with one that several sources hold counted once. It gets the last label that it is given.

        Events are the same if their time, entities and amounts are. Equal events within one source are all kept.
        """
        sources = [source for source in sources if len(source)] or sources[:1]
        if len(sources) == 1:
            return sources[0]
        everything = Events.stacked(sources)
        identities = np.concatenate([source._identities() for source in sources])
        labelled_last = np.argsort(everything.labels != UNLABELLED, kind="stable")
        is_repeat = pd.Index(identities[labelled_last]).duplicated(keep="last")
        return everything[labelled_last[~is_repeat]]

    def _identities(self) -> np.ndarray:
        """A number for each event, which tells equal ones apart by the order of their labels."""
        amounts = np.nan_to_num(self.amounts + 0, nan=np.inf)  # Adding zero makes -0.0 the same as 0.0.
        hashes = hash_rows([self.times, *self.keys.T, *amounts.T])
        order = np.argsort(-self.labels, kind="stable")
        copy_numbers = np.empty(len(self), np.int64)
        copy_numbers[order] = pd.Series(order).groupby(hashes[order], sort=False).cumcount()
        return hash_rows([hashes, copy_numbers])


def entity_keys(cells: Cells) -> np.ndarray:
    """A hash of each cell, the same however the value is typed or spelt. New values get one as known ones do."""
    values = np.array([key(value) for value in cells.distinct], object)
    hashes = np.where(np.isin(values, list(BLANKS)), NO_ENTITY, pd.util.hash_array(values, categorize=False))
    return cells.spread(hashes.astype(np.uint64), np.uint64(NO_ENTITY))
