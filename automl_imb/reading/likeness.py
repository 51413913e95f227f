"""Judges whether a line of cells is like a table's rows, which tells data from headers and from running text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, auto

from automl_imb.schema.values import NO_VALUE

# Numbers, amounts, dates and times: digits with no letters but those of an exponent or an ISO stamp.
FIGURE = re.compile(r"(?=\D*\d)(?:[\W\d]|(?<=\d)[eETZ])+")
# Dates, times and ranges, which can name columns of numbers.
JOINED_FIGURES = re.compile(r"\d[-/:]\d|\d\.\d\d\.\d{4}")
DIGIT = re.compile(r"\d")
SPACE = re.compile(r"\s")
# This many columns from each end of a wide table are evidence enough.
END_COLUMNS = 25
# This many distinct values show how a column is written.
SHAPE_VALUES = 40
NEARLY_ALL = 0.9
# In a column of categories, the average value occurs at least this often in the sample.
CATEGORY_REPEATS = 5


class Likeness(Enum):
    """How a cell compares with the other cells of its column."""

    EMPTY = auto()
    SEEN = auto()  # The column holds this very word.
    FIGURE = auto()  # A figure among figures.
    NEW_FIGURE = auto()  # A figure that a column of few different ones lacks.
    CODE = auto()  # It has a digit, as the others do.
    PHRASE = auto()  # It has several words, as the others do.
    UNKNOWN = auto()  # The column shows no pattern to compare it with.
    NEW_CATEGORY = auto()  # A word that a column of few different ones lacks.
    ALIEN = auto()  # It breaks the column's pattern, as a word among figures does.


class ColumnSample:
    """Some cells of one column."""

    def __init__(self, cells: Iterable[str]) -> None:
        counts = Counter(map(str.strip, cells))
        self._counts = {value: count for value, count in counts.items() if value.lower() not in NO_VALUE}
        self._is_categorical = 0 < len(self._counts) * CATEGORY_REPEATS <= sum(self._counts.values())
        values = list(self._counts)[:SHAPE_VALUES]
        self._has_figures = self._nearly_all(values, filter(FIGURE.fullmatch, values))
        self._has_joined_figures = any(map(JOINED_FIGURES.search, values))
        self._has_digits = self._has_figures or self._nearly_all(values, filter(DIGIT.search, values))
        self._has_spaces = not self._has_digits and self._nearly_all(values, filter(SPACE.search, values))

    def __contains__(self, cell: str) -> bool:
        return cell.strip() in self._counts

    def compare(self, cell: str) -> Likeness:
        cell = cell.strip()
        if cell.lower() in NO_VALUE:
            return Likeness.EMPTY
        if self._has_figures and JOINED_FIGURES.search(cell) and not self._has_joined_figures:
            return Likeness.ALIEN
        if FIGURE.fullmatch(cell) and (self._has_figures or not self._counts or cell in self):
            return Likeness.NEW_FIGURE if self._is_categorical and cell not in self else Likeness.FIGURE
        if cell in self:
            # A column of ticks often repeats its own name, as in milk,bread over milk,, and ,bread.
            return Likeness.SEEN if len(self._counts) > 1 else Likeness.UNKNOWN
        if self._has_figures or (self._has_digits and not DIGIT.search(cell)):
            return Likeness.ALIEN
        if self._is_categorical:
            return Likeness.NEW_CATEGORY
        if self._has_spaces:
            return Likeness.PHRASE if SPACE.search(cell) else Likeness.NEW_CATEGORY
        return Likeness.CODE if self._has_digits else Likeness.UNKNOWN

    def _nearly_all(self, values: Iterable[str], chosen: Iterable[str]) -> bool:
        return sum(self._counts[each] for each in chosen) > NEARLY_ALL * sum(self._counts[each] for each in values)


class TableSample:
    """Some rows of a table, by column."""

    def __init__(self, rows: Iterable[Sequence[str]], width: int) -> None:
        self.width = width
        whole = [row for row in rows if len(row) == width]
        self.height = len(whole)
        positions = [at for at in range(width) if not END_COLUMNS <= at < width - END_COLUMNS]
        self.columns = {at: ColumnSample(row[at] for row in whole) for at in positions}

    def compare(self, row: Sequence[str], without: int | None = None) -> Counter[Likeness]:
        """How many of the row's cells have each likeness to their columns."""
        positions = (at for at in self.columns if at < len(row) and at != without)
        return Counter(self.columns[at].compare(row[at]) for at in positions)
