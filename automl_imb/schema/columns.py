"""A column's type: how it is found in training cells, and how later cells are read as it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from automl_imb.errors import InputError, listing
from automl_imb.schema.cells import BLANKS, UNSTATED, Spelling, Words, key, place, plain_numbers, seconds

T = TypeVar("T")
MOST_STRAYS = 3
FEW_ROWS = 100


@dataclass(frozen=True)
class Column:
    """A feature as it was found in the training data.

    ``kind`` is "number", "category", "text", "date", or "clock" for a date of which only the weekday and the hour
    count. ``words`` holds a category's values; for a number or date, the stray words that stand for no value.
    """

    name: str
    kind: str
    words: tuple[str, ...] = ()

    def codes(self, keys: Iterable[str]) -> np.ndarray:
        """A category's code for each value: -1 if it is missing, and -2 if it is new."""
        return np.array([self._codes.get(word, -2) for word in keys], float)

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {word: code for code, word in enumerate(self.words)} | dict.fromkeys(BLANKS, -1)


class Cells:
    """Reads the columns of one frame, which share a decimal mark and an order of day and month.

    Parameters
    ----------
    frame : DataFrame
    stated : Spelling
        What the user said; it overrules the cells.
    learnt : Spelling
        What the training data showed; it settles what these cells leave open.
    """

    def __init__(self, frame: pd.DataFrame, stated: Spelling = UNSTATED, learnt: Spelling = UNSTATED) -> None:
        self.frame, self.stated, self.learnt = frame, stated, learnt
        self.notes: list[str] = []
        self._words: dict[str, Words] = {}

    def words(self, name: str) -> Words:
        if name not in self._words:
            self._words[name] = Words(self.frame[name])
        return self._words[name]

    @cached_property
    def spelling(self) -> Spelling:
        """The spelling that the first rows' unambiguous cells agree on."""
        marks, orders = set(), set()
        for name, dtype in self.frame.dtypes.items():
            cells = self.frame[name].iloc[:2000]
            if dtype.kind != "O" or isinstance(dtype, pd.CategoricalDtype):
                continue
            if (values := plain_numbers(cells)) is not None:
                marks.add("." if (np.floor(values) < values).any() and not _may_group_thousands(cells) else None)
            else:
                words = Words(cells)
                marks.add(_decimal_mark(words) if _mostly(words, words.distinct.str.contains(r"\d[.,]")) else None)
                orders.add(self.words(name).day_first() if _mostly(words, words.look_like_dates(), 0.9) else None)
        decimal = _first(self.stated.decimal, _agreed(marks), self.learnt.decimal)
        return Spelling(decimal, _first(self.stated.day_first, _agreed(orders), self.learnt.day_first))

    def infer(self, name: str) -> Column:
        cells = self.frame[name]
        if cells.dtype.kind == "c":
            raise InputError(f"Complex data not supported: column {name!r}. Split it into two real columns.")
        if cells.dtype.kind == "M":
            return Column(name, "date")
        if not isinstance(cells.dtype, pd.CategoricalDtype):
            if plain_numbers(cells) is not None:
                return Column(name, "number")
            words = self.words(name)
            if _mostly(words, words.distinct.str.contains(r"\d|^(?:true|false|[+-]?inf)$"), 0.9):
                for kind, fits in (
                    ("number", ~np.isnan(words.numbers(".")) | ~np.isnan(words.numbers(","))),
                    ("date", words.look_like_dates()),
                ):
                    strays = words.filled & ~fits
                    if not strays.any() or (strays.sum() <= MOST_STRAYS < fits.sum() / 3 and _mostly(words, fits, 0.9)):
                        if strays.any():
                            self.notes.append(
                                f"Read {listing(words.distinct[strays])} as missing among the {kind}s: "
                                f"{words.first(strays)}."
                            )
                        return Column(name, kind, tuple(words.distinct[strays]))
            filled = words.distinct[words.filled]
            if len(filled) > max(20, 0.05 * len(cells)) and filled.iloc[:2000].str.count(r"\s+").mean() >= 2.5:
                return Column(name, "text")
        return Column(name, "category", tuple(sorted({*self._keys(name)} - {*BLANKS})))

    def read(self, column: Column) -> np.ndarray:
        """Numbers, seconds since 1970, category codes, or strings."""
        if column.kind == "text":
            return self.frame[column.name].astype("str").fillna("").to_numpy(object)
        if column.kind == "category":
            return self.words(column.name).spread(column.codes(self._keys(column.name)), -1)
        values = self._numbers(column) if column.kind == "number" else self._dates(column)
        return np.where(np.isinf(values), np.nan, values)

    def read_all(self, columns: Sequence[Column]) -> dict[str, np.ndarray]:
        """`read` for each. Taking one column from a frame costs as much as converting a few rows of all of them."""
        if len(self.frame) > FEW_ROWS:
            return {column.name: self.read(column) for column in columns}
        cells = dict(zip(self.frame.columns.tolist(), self.frame.to_numpy(object).T.tolist(), strict=True))
        return {each.name: self._read_few(each, cells[each.name]) for each in columns}

    def _read_few(self, column: Column, cells: list[Any]) -> np.ndarray:
        if column.kind == "number" and all(type(cell) in (int, float) and not abs(cell) > 1e300 for cell in cells):
            return np.array(cells, float)
        if column.kind == "category" and all(type(cell) is str and cell.isascii() for cell in cells):
            return column.codes(map(key, cells))
        return self.read(column)

    def _keys(self, name: str) -> list[str]:
        return [key(word) for word in self.words(name).distinct.tolist()]

    def _numbers(self, column: Column) -> np.ndarray:
        cells = self.frame[column.name]
        values = plain_numbers(cells)
        if values is not None and (cells.dtype.kind != "O" or not _may_group_thousands(cells)):
            return values
        words = self.words(column.name)
        decimal = self.stated.decimal or _decimal_mark(words) or self.spelling.decimal
        if decimal is None and (open_ := words.distinct.str.contains(r"\d,\d").to_numpy()).any():
            raise InputError(
                f"The comma could mark decimals or thousands: {words.first(open_)}. "
                "Pass --decimal , or --decimal . (decimal=',' or '.')."
            )
        return self._checked(column, words.numbers(decimal or "."), "number")

    def _dates(self, column: Column) -> np.ndarray:
        cells = self.frame[column.name]
        if cells.dtype.kind == "M":
            return seconds(cells)
        words = self.words(column.name)
        day_first = _first(self.stated.day_first, words.day_first())
        return self._checked(column, words.dates(self.spelling.day_first if day_first is None else day_first), "date")

    def _checked(self, column: Column, values: np.ndarray, kind: str) -> np.ndarray:
        words = self.words(column.name)
        if (bad := np.isnan(values) & words.filled & ~words.distinct.isin(column.words).to_numpy()).any():
            raise InputError(f"A {kind} is needed, but {words.first(bad)}. Correct the cell, or leave it empty.")
        return words.spread(values)


def require(cells: pd.Series, valid: np.ndarray, need: str) -> None:
    """Refuse a column at its first cell that is not ``valid``."""
    if not valid.all():
        raise InputError(f"Every row needs {need}, but {place(cells, int(valid.argmin()))}.")


def _may_group_thousands(cells: pd.Series) -> bool:
    pattern = r"[+-]?(\d+|[1-9]\d{0,2}\.\d{3})?"
    return bool(
        cells.iloc[:50].dropna().str.fullmatch(pattern).all()
        and cells.str.contains(".", regex=False).any()
        and cells.dropna().str.fullmatch(pattern).all()
    )


def _decimal_mark(words: Words) -> str | None:
    """The mark under which more of the values are numbers, if they are numbers at all."""
    fits = {mark: ~np.isnan(words.numbers(mark)) for mark in ".,"}
    point, comma = fits["."].sum(), fits[","].sum()
    return None if point == comma or not _mostly(words, fits["."] | fits[","], 0.9) else "." if point > comma else ","


def _mostly(words: Words, marked: Iterable[bool], share: float = 0.0) -> bool:
    """Whether more than this share of the filled rows is marked."""
    return bool(words.spread(np.asarray(marked), False).sum() > share * words.spread(words.filled, False).sum())


def _agreed(votes: set[T | None]) -> T | None:
    cast = votes - {None}
    return cast.pop() if len(cast) == 1 else None


def _first(*answers: T | None) -> T | None:
    return next((answer for answer in answers if answer is not None), None)
