"""The two things that text can leave open: the decimal mark, and whether 01/02/2024 starts with the day."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

# A column is written in the spelling that this share of its telling cells have. The rest are slips.
AGREEMENT = 0.9


@dataclass(frozen=True)
class Spelling:
    """``None`` stands for not known."""

    decimal: str | None = None
    day_first: bool | None = None


UNSTATED = Spelling()


@dataclass(frozen=True)
class Readings:
    """What a column's distinct values come to under each of two spellings, with NaN where one does not fit.

    Most values have one reading, whatever the spelling of the rest. ``counts`` holds the rows that have each value.
    """

    by_spelling: dict[Any, np.ndarray]
    counts: np.ndarray

    @cached_property
    def open(self) -> np.ndarray:
        """Marks the values that have two readings."""
        one, other = self.by_spelling.values()
        return (one < other) | (one > other)

    @cached_property
    def unread(self) -> np.ndarray:
        one, other = self.by_spelling.values()
        return np.isnan(one) & np.isnan(other)

    def only_under(self, spelling: Any) -> np.ndarray:
        """Marks the values that fit this spelling and not the other."""
        (other,) = (values for each, values in self.by_spelling.items() if each != spelling)
        return np.isnan(other) & ~self.unread

    @cached_property
    def shown(self) -> list[Any]:
        """The spellings that the column shows itself to be in: none, one, or both if it mixes them."""
        rows = {spelling: self.counts[self.only_under(spelling)].sum() for spelling in self.by_spelling}
        return [spelling for spelling, count in rows.items() if count > (1 - AGREEMENT) * sum(rows.values())]

    def under(self, spelling: Any) -> np.ndarray:
        """Each value's only reading, or of two the one under this spelling."""
        one, other = self.by_spelling.values()
        only = np.where(np.isnan(one), other, one)
        return only if spelling is None else np.where(self.open, self.by_spelling[spelling], only)


def agreed[T](spellings: Iterable[T]) -> T | None:
    """The spelling, if there is just one."""
    different = set(spellings)
    return different.pop() if len(different) == 1 else None


def first_known[T](*spellings: T | None) -> T | None:
    return next((spelling for spelling in spellings if spelling is not None), None)
