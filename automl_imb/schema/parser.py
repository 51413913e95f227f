"""Reads cells as their columns' types. Every route into a model, at fit and later, goes through here.

A cell never gets two answers. Where its text has two readings, the spelling learnt at fit chooses. The rest of the
batch can only settle what the fit left open, or show that the batch is spelt otherwise, which is an error.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from automl_imb.errors import InputError
from automl_imb.schema.categories import AMBIGUOUS, MISSING, UNKNOWN
from automl_imb.schema.cells import Cells
from automl_imb.schema.column import Column
from automl_imb.schema.dates import Dates, Stamps, is_zero_date
from automl_imb.schema.numbers import Numbers
from automl_imb.schema.spelling import UNSTATED, Readings, Spelling, agreed, first_known
from automl_imb.schema.values import BLANKS, NO_VALUE, PANDAS_GAPS, TRUTHS, key, written
from automl_imb.schema.zones import local_clock

NO_TEXT = BLANKS | PANDAS_GAPS
DOUBTS = {
    "number": ("The mark could set off decimals or thousands", "Pass --decimal , or --decimal . (decimal=',' or '.')."),
    "date": ("The day or the month could come first", "Pass --day-first or --month-first (day_first=True or False)."),
}


class Parser:
    """Reads the columns of one table.

    Parameters
    ----------
    cells : dict
        The table's columns by name.
    stated : Spelling
        What the user said, which overrules all else.
    """

    def __init__(self, cells: Mapping[str, Cells], stated: Spelling = UNSTATED) -> None:
        self.cells = cells
        self.stated = stated
        self._numbers: dict[str, Numbers] = {}
        self._dates: dict[str, Dates] = {}

    def numbers(self, name: str) -> Numbers:
        if name not in self._numbers:
            self._numbers[name] = Numbers(self.cells[name])
        return self._numbers[name]

    def dates(self, name: str) -> Dates:
        if name not in self._dates:
            self._dates[name] = Dates(self.cells[name])
        return self._dates[name]

    def shown(self, column: Column) -> list[Any]:
        """The spellings that a number's or a date's cells show themselves to be in."""
        return self.numbers(column.name).shown if column.kind == "number" else self.dates(column.name).shown

    def read_all(self, columns: Sequence[Column]) -> dict[str, np.ndarray]:
        return {column.name: self.read(column, columns) for column in columns}

    def read(self, column: Column, others: Sequence[Column] = ()) -> np.ndarray:
        """Numbers, seconds since 1970 on the local clock, category codes, or strings.

        ``others`` are the columns whose cells may show how the table is spelt.
        """
        if column.kind == "number":
            values = self._read_numbers(column, others)
            infinite = np.isinf(values)
            return np.where(infinite, np.nan, values) if np.count_nonzero(infinite) else values
        if column.kind == "category":
            return self._read_codes(column)
        if column.kind == "text":
            cells = self.cells[column.name]
            texts = ["" if (text := written(value)).strip() in NO_TEXT else text for value in cells.distinct]
            return cells.spread(np.array(texts, object), "")
        return local_clock(*self.read_stamps(column, others), column.zone)

    def read_stamps(self, column: Column, others: Sequence[Column] = ()) -> Stamps:
        dates = self.dates(column.name)
        if dates.plain is not None:
            return dates.plain
        order = self.stated.day_first
        if order is None and dates.readings.open.any():
            order = self._settle(column, dates.readings, column.day_first, others)
        clock = dates.readings.under(order)
        self._check_unread(column, np.isnan(clock), "date")
        return Stamps(dates.cells.spread(clock), dates.cells.spread(dates.offsets))

    def _read_numbers(self, column: Column, others: Sequence[Column]) -> np.ndarray:
        cells = self.cells[column.name]
        if cells.typed_numbers is not None:
            return cells.typed_numbers
        numbers = self.numbers(column.name)
        decimal = self.stated.decimal
        if (plain := numbers.plain_under(decimal or column.decimal)) is not None:
            return plain
        if decimal is None and numbers.readings.open.any():
            decimal = self._settle(column, numbers.readings, _learnt_mark(column, numbers), others)
        values = numbers.readings.under(decimal)
        values[numbers.in_other_units(column.unit)] = np.nan
        if column.yes_or_no:
            for position in np.flatnonzero(np.isnan(values)):
                values[position] = TRUTHS.get(key(cells.distinct[position]), np.nan)
        self._check_unread(column, np.isnan(values), f"number in {column.unit}" if column.unit else "number")
        return cells.spread(values)

    def _read_codes(self, column: Column) -> np.ndarray:
        cells = self.cells[column.name]
        gap = MISSING if column.gap_word is None else column.vocabulary.code(column.gap_word)
        codes = [column.vocabulary.code(value) for value in cells.distinct]
        if AMBIGUOUS in codes:
            pairs = zip(codes, cells.distinct, strict=True)
            lost = [code == AMBIGUOUS and not isinstance(value, str) for code, value in pairs]
            if any(lost):
                raise InputError(
                    f"Several known categories could be meant: {cells.first(lost)}. Read that column as text."
                )
        meant = {MISSING: gap, AMBIGUOUS: UNKNOWN}
        return cells.spread(np.array([meant.get(code, code) for code in codes], float), gap)

    def _settle(self, column: Column, readings: Readings, learnt: Any, others: Sequence[Column]) -> Any:
        """The spelling for the cells that have two readings."""
        cells = self.cells[column.name]
        doubt, remedy = DOUBTS[column.type]
        if learnt is None:
            shown = readings.shown or [
                each for other in others if other.type == column.type for each in self.shown(other)
            ]
            if (spelling := agreed(shown)) is None:
                raise InputError(f"{doubt}: {cells.first(readings.open)}. {remedy}")
            return spelling
        # Another column is a witness only if it too has left its own spelling.
        witnesses = [column] if readings.shown else [each for each in others if _learnt(each, column.type) == learnt]
        for witness in witnesses:
            if contrary := [each for each in self.shown(witness) if each != learnt]:
                parsed = self.numbers(witness.name) if column.kind == "number" else self.dates(witness.name)
                raise InputError(
                    f"{doubt}: {cells.first(readings.open)}. The table is not spelt as the training data was, or "
                    f"not in one way: {parsed.cells.first(parsed.readings.only_under(contrary[0]))}. {remedy}"
                )
        return learnt

    def _check_unread(self, column: Column, unread: np.ndarray, need: str) -> None:
        """Refuse a value that did not parse, unless it stands for no value."""
        cells = self.cells[column.name]
        for position in np.flatnonzero(unread):
            value = cells.distinct[position]
            if not is_gap(value, column.type) and key(value) not in column.strays:
                raise InputError(
                    f"A {need} is needed, but {cells.first(np.arange(len(unread)) == position)}. "
                    "Correct the cell, or leave it empty."
                )


def is_gap(value: Any, among: str) -> bool:
    """Whether a value stands for none among numbers or dates."""
    return key(value) in NO_VALUE or (among == "date" and is_zero_date(value))


def _learnt(column: Column, among: str) -> Any:
    """A column's spelling, if it is of this type. Where nothing says otherwise, a point marks decimals."""
    if column.type != among:
        return None
    return first_known(column.decimal, ".") if among == "number" else column.day_first


def _learnt_mark(column: Column, numbers: Numbers) -> str | None:
    """The decimal mark for a column's cells with two readings, or ``None`` if the fit has left them open."""
    if column.decimal and column.thousands:
        return column.decimal
    decimal = _learnt(column, "number")
    doubtful = (numbers.cells.distinct[position] for position in np.flatnonzero(numbers.readings.open))
    return decimal if any(decimal in key(value) for value in doubtful) else None
