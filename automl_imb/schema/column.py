"""What a fit learns about one column, which is all that reading a later cell of it depends on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from automl_imb.schema.categories import MISSING, Vocabulary
from automl_imb.schema.values import key

# The types that users see and set.
TYPES = ("number", "category", "text", "date")
# The kind of a column of lists or records, which cannot be used.
NESTED = "nested"
NEW_VALUE = "<new>"


@dataclass(frozen=True)
class Column:
    """A column's type, and how its training cells were written.

    Attributes
    ----------
    kind
        One of `TYPES`, `NESTED`, or "clock" for a date of which only the weekday and the hour count.
    words
        A category's values. For a number or a date, the stray words that stand for no value.
    flagged
        The stray words that are common enough to get a feature each.
    gaps
        The share of later rows that can be expected to be missing or unknown.
    decimal, day_first
        The spelling, if the training table showed it or the user stated it.
    against_stated
        Whether the cells showed another spelling than the user stated for the table.
    last_year
        The last of the hundred years in which a date's year of two digits lies.
    in_minutes
        Whether a duration of two parts, such as 12:30, starts with minutes instead of hours.
    span
        A number's least and greatest value.
    thousands
        Whether a number's other mark can be taken to set off thousands. A column of small values does not show that.
    unit
        What may be written beside a number.
    yes_or_no
        Whether a number was only ever 0 or 1.
    plain
        Whether a number's cells were all typed, or written as programs write them.
    zone
        The time zone, if a date's stamps were all in one.
    gap_word
        The value, such as "None", that a category's missing cell stands for, since pandas reads it as missing.
    any_script
        See `count_words`.
    asked
        Whether the user set the type.
    monotone
        1 or -1 if the positive class's probability may only rise, or only fall, with this number.
    variants
        A category's training cells that are not written just as one of its ``words`` is, for an exported model to know.
    """

    name: str
    kind: str
    words: tuple[str, ...] = ()
    gaps: float = 0.0
    decimal: str | None = None
    day_first: bool | None = None
    thousands: bool = True
    unit: str = ""
    yes_or_no: bool = False
    plain: bool = True
    zone: str | None = None
    gap_word: str | None = None
    any_script: bool = True
    asked: bool = False
    flagged: tuple[str, ...] = ()
    against_stated: bool = False
    last_year: int | None = None
    in_minutes: bool = False
    span: tuple[float, float] | None = None
    monotone: int = 0
    variants: tuple[str, ...] = ()

    @property
    def type(self) -> str:
        """The kind as users know it."""
        return "date" if self.kind == "clock" else self.kind

    @property
    def spelling(self) -> str | bool | None:
        """A date's order, or a number's decimal mark, which is a point unless something showed otherwise."""
        return (self.decimal or ".") if self.kind == "number" else self.day_first

    def is_empty(self, values: np.ndarray) -> np.ndarray:
        """Marks the gaps among the values that `Parser.read` gave for this column."""
        if self.kind == "text":
            return values == ""
        return values == MISSING if self.kind == "category" else np.isnan(values)

    @cached_property
    def gap_code(self) -> int:
        """The code that a category's missing cell gets."""
        return MISSING if self.gap_word is None else self.vocabulary.code(self.gap_word)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    @cached_property
    def categorical(self) -> pd.CategoricalDtype:
        """A category's values, and a last one that stands for any value that training never saw."""
        new = NEW_VALUE
        while new in self.words:
            new = f"<{new}>"
        return pd.CategoricalDtype(pd.Index([*self.words, new], object))

    @cached_property
    def strays(self) -> frozenset[str]:
        return frozenset(map(key, self.words))
