"""Reads cells as their columns' types. Every route into a model, at fit and later, goes through here.

A cell never gets two answers. Where its text has two readings, the spelling learnt at fit chooses. The rest of the
batch can only settle what the fit left open, or show that the batch is spelt otherwise, which is an error.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from automl_imb.errors import InputError, warn
from automl_imb.schema.categories import AMBIGUOUS, MISSING, UNKNOWN
from automl_imb.schema.cells import Cells
from automl_imb.schema.column import Column
from automl_imb.schema.dates import Dates, Stamps, is_zero_date
from automl_imb.schema.durations import TWO_PARTS
from automl_imb.schema.numbers import LARGEST_SHARE, PERCENT, SECONDS, Numbers
from automl_imb.schema.spelling import UNSTATED, Spelling, agreed, first_known
from automl_imb.schema.values import BLANKS, NO_VALUE, PANDAS_GAPS, TRUTHS, key, written
from automl_imb.schema.zones import instants, local_clock

NO_TEXT = BLANKS | PANDAS_GAPS
# Infinity, or a placeholder such as the largest double. Its square would overflow.
LARGEST_NUMBER = 1e150
# For each unit that changes the scale: the largest number that may go without it, and what a larger one needs.
BARE_NUMBERS = {
    PERCENT: (LARGEST_SHARE, "its % sign, or else a share such as 0.25"),
    SECONDS: (0, "a duration such as '01:30:00' or '2 days'"),
}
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
        What the user said. It overrules what was learnt, except for a column that was spelt against it at fit.
    """

    def __init__(self, cells: Mapping[str, Cells], stated: Spelling = UNSTATED) -> None:
        self.cells = cells
        self.stated = stated
        self._numbers: dict[str, Numbers] = {}
        self._dates: dict[tuple[str, int | None], Dates] = {}

    def numbers(self, name: str) -> Numbers:
        if name not in self._numbers:
            self._numbers[name] = Numbers(self.cells[name])
        return self._numbers[name]

    def dates(self, name: str, last_year: int | None = None) -> Dates:
        if (name, last_year) not in self._dates:
            self._dates[name, last_year] = Dates(self.cells[name], last_year)
        return self._dates[name, last_year]

    def shown(self, column: Column) -> list[Any]:
        """The spellings that a number's or a date's cells show themselves to be in."""
        return self._parsed(column).shown

    def read_all(self, columns: Sequence[Column]) -> dict[str, np.ndarray]:
        return {column.name: self.read(column, columns) for column in columns}

    def read(self, column: Column, others: Sequence[Column] = ()) -> np.ndarray:
        """Numbers, seconds since 1970 on the local clock, category codes, or strings.

        ``others`` are the columns whose cells may show how the table is spelt.
        """
        if column.kind == "number":
            values = self._read_numbers(column, others)
            if column.unit:
                self._check_bare_numbers(column, values)
            huge = np.abs(values) > LARGEST_NUMBER
            return np.where(huge, np.nan, values) if np.count_nonzero(huge) else values
        if column.kind == "category":
            return self._read_codes(column)
        if column.kind == "text":
            cells = self.cells[column.name]
            texts = ["" if (text := written(value)).strip() in NO_TEXT else text for value in cells.distinct]
            return cells.spread(np.array(texts, object), "")
        return local_clock(*self.read_stamps(column, others), column.zone)

    def read_instants(self, column: Column) -> np.ndarray:
        """A time that puts rows in order: a number, or a date as seconds since 1970 in UTC."""
        if column.kind == "number":
            return self.read(column)
        return instants(*self.read_stamps(column), column.zone)

    def read_flags(self, columns: Sequence[Column]) -> dict[str, np.ndarray]:
        """For each column with flagged words: a row a row, and a column a word, with 1 where the cell holds it."""
        flags = {}
        for column in (each for each in columns if each.flagged):
            cells = self.cells[column.name]
            keys = cells.spread(np.array([key(value) for value in cells.distinct], object), "")
            flags[column.name] = (keys[:, None] == np.array(column.flagged, object)).astype(float)
        return flags

    def read_stamps(self, column: Column, others: Sequence[Column] = ()) -> Stamps:
        dates = self._parsed_dates(column)
        if dates.plain is not None:
            return dates.plain
        stated = None if column.against_stated else self.stated.day_first
        order = None
        if dates.readings.open.any():
            order = self._settle(column, first_known(stated, column.day_first), others if stated is None else ())
        clock = dates.readings.under(order)
        self._check_unread(column, np.isnan(clock), "date")
        return Stamps(dates.cells.spread(clock), dates.cells.spread(dates.offsets))

    def _read_numbers(self, column: Column, others: Sequence[Column]) -> np.ndarray:
        cells = self.cells[column.name]
        if cells.typed_numbers is not None:
            return cells.typed_numbers
        numbers = self.numbers(column.name)
        stated = None if column.against_stated else self.stated.decimal
        if (plain := numbers.plain_under(stated or column.decimal)) is not None:
            return plain
        decimal = None
        if numbers.readings.open.any():
            decimal = self._settle(column, stated or _learnt_mark(column, numbers), () if stated else others)
        values = numbers.readings.under(decimal)
        values[numbers.in_other_units(column.unit)] = np.nan
        if column.words:
            values[[key(value) in column.strays for value in cells.distinct]] = np.nan
        if column.in_minutes:
            values[[TWO_PARTS.fullmatch(key(value)) is not None for value in cells.distinct]] /= 60
        if column.yes_or_no:
            for position in np.flatnonzero(np.isnan(values)):
                values[position] = TRUTHS.get(key(cells.distinct[position]), np.nan)
        self._check_unread(column, np.isnan(values), f"number in {column.unit}" if column.unit else "number")
        return cells.spread(values)

    def _check_bare_numbers(self, column: Column, values: np.ndarray) -> None:
        """Refuse a number that would be on another scale, since the column's unit changes what is written."""
        cells = self.cells[column.name]
        if cells.dtype.kind == "m":
            cells.require(np.isnan(values) | (column.unit == SECONDS), f"a number in {column.unit}")
        elif column.unit in BARE_NUMBERS:
            largest, need = BARE_NUMBERS[column.unit]
            if (large := np.abs(values) > largest).any():
                has_unit = cells.spread(self.numbers(column.name).parsed["unit"] == column.unit, False)
                cells.require(has_unit | ~large, need)

    def _read_codes(self, column: Column) -> np.ndarray:
        cells = self.cells[column.name]
        codes = [column.vocabulary.code(value) for value in cells.distinct]
        if AMBIGUOUS in codes:
            pairs = zip(codes, cells.distinct, strict=True)
            lost = [code == AMBIGUOUS and not isinstance(value, str) for code, value in pairs]
            if any(lost):
                raise InputError(
                    f"Several known categories could be meant: {cells.first(lost)}. Read that column as text."
                )
        if column.vocabulary.has_equal_numbers and cells.typed_numbers is not None:
            doubtful = [column.vocabulary.by_number(value) == AMBIGUOUS for value in cells.distinct]
            if any(doubtful):
                warn(
                    f"Several known categories are the same number: {cells.first(doubtful)}. Read that column as text."
                )
        meant = {MISSING: column.gap_code, AMBIGUOUS: UNKNOWN}
        return cells.spread(np.array([meant.get(code, code) for code in codes], float), column.gap_code)

    def _settle(self, column: Column, learnt: str | bool | None, others: Sequence[Column]) -> str | bool:
        """The spelling for a column's cells that have two readings: the learnt one, or failing that the batch's."""
        own = self._parsed(column)
        doubt, remedy = DOUBTS[column.type]
        problem = f"{doubt}: {own.cells.first(own.readings.open)}."
        witnesses = [column] if own.shown else [other for other in others if other.type == column.type]
        if learnt is None:
            if (shown := agreed(each for witness in witnesses for each in self.shown(witness))) is None:
                raise InputError(f"{problem} {remedy}")
            return shown
        for witness in witnesses:
            contrary = [each for each in self.shown(witness) if each != learnt]
            # Another column counts only if it, too, has left the spelling that it had.
            if contrary and (witness is column or witness.spelling == learnt):
                parsed = self._parsed(witness)
                raise InputError(
                    f"{problem} The table is not spelt as the training data was or as stated, or not in one way: "
                    f"{parsed.cells.first(parsed.readings.only_under(contrary[0]))}. {remedy}"
                )
        return learnt

    def _parsed(self, column: Column) -> Numbers | Dates:
        return self.numbers(column.name) if column.kind == "number" else self._parsed_dates(column)

    def _parsed_dates(self, column: Column) -> Dates:
        """Parsed anew only if the column's century changes something."""
        dates = self.dates(column.name)
        return self.dates(column.name, column.last_year) if len(dates.two_digit_years) else dates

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


def _learnt_mark(column: Column, numbers: Numbers) -> str | None:
    """The decimal mark for a column's cells with two readings, or ``None`` if the fit has left them open."""
    if column.decimal and column.thousands:
        return column.decimal
    decimal = column.decimal or "."
    doubtful = (numbers.cells.distinct[position] for position in np.flatnonzero(numbers.readings.open))
    return decimal if any(decimal in key(value) for value in doubtful) else None
