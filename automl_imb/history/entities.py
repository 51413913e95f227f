"""Tells which rows are of the same entity, however its id is typed or spelt."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from automl_imb.history.events import NO_ENTITY
from automl_imb.schema.cells import Cells
from automl_imb.schema.values import BLANKS, tidy


@dataclass(frozen=True)
class Entity:
    """A column of ids. Letter case and leading zeros count only if they tell two training ids apart."""

    name: str
    heeds_case: bool = True
    heeds_zeros: bool = True

    @classmethod
    def of(cls, name: str, ids: Collection[str]) -> Entity:
        """``ids`` are the different ones in training."""
        entity = cls(name)
        for lenience in ("heeds_case", "heeds_zeros"):
            lenient = replace(entity, **{lenience: False})  # type: ignore[arg-type]
            if len(set(map(lenient._spelt, ids))) == len(ids):
                entity = lenient
        return entity

    def keys(self, cells: Cells) -> np.ndarray:
        """A hash of each cell. A new id gets one as a known one does."""
        ids = np.array([self._spelt(tidy(value)) for value in cells.distinct], object)
        hashes = np.where(np.isin(ids, list(BLANKS)), NO_ENTITY, pd.util.hash_array(ids, categorize=False))
        return cells.spread(hashes.astype(np.uint64), np.uint64(NO_ENTITY))

    def _spelt(self, text: str) -> str:
        if text.isdecimal() and not self.heeds_zeros:
            return text.lstrip("0") or "0"
        return text if self.heeds_case else text.casefold()
