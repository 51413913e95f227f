"""Finds the table in a grid of cells: its header, and the rows and columns that are only padding."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from automl_imb.errors import InputError

SAMPLE = 200
NUMBER = re.compile(r"\s*[+-]?[\d.,]*\d([eE][+-]?\d+)?\s*")


@dataclass(frozen=True)
class Header:
    """A table's column names, "" where a column has none, and the position of its first row of data."""

    names: list[str]
    first_row: int

    def apply(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Name the columns, and drop empty rows and repeats of the header."""
        blank, repeat = np.arange(len(cells)), np.arange(len(cells))
        for position, name in enumerate(self.names):
            column = cells.iloc[:, position]
            blank = blank[_stripped(column.iloc[blank]) == ""] if len(blank) else blank
            repeat = repeat[_stripped(column.iloc[repeat]) == name] if len(repeat) else repeat
        named = cells.set_axis([name or f"column {at + 1}" for at, name in enumerate(self.names)], axis=1)
        return named.drop(index=cells.index[np.union1d(blank, repeat)]) if len(blank) or len(repeat) else named


def usual_width(rows: Sequence[Sequence[str]]) -> tuple[int, float]:
    """The commonest number of cells in the filled rows, and the share of them that have it."""
    widths = Counter(len(row) for row in rows if _filled(row))
    width = max(widths, key=lambda each: (widths[each], each), default=0)
    return width, widths[width] / max(widths.total(), 1)


def find_header(rows: Sequence[Sequence[str]]) -> Header:
    """Skip titles and notes above a table. A table that starts with its data gets numbered columns."""
    width = usual_width(rows)[0]
    fullest = max((_filled(row) for row in rows if len(row) == width), default=0)
    wide = [at for at, row in enumerate(rows) if len(row) == width and _filled(row) > fullest / 2]
    if not wide:
        raise InputError("No table was found in the file: it needs a header row and rows of data.")
    at = wide[0]
    if any(_numbers(rows[each]) for each in wide[1:]):
        # A note such as "Exported;2024;" can look like a header, until a fuller row of words follows it.
        for later in wide[1:6]:
            if _filled(rows[later]) > _filled(rows[at]) and not _numbers(rows[later]):
                at = later
    names, body = [" ".join(cell.split()) for cell in rows[at]], [rows[each] for each in wide if each > at]
    if _is_data(names, body):
        if at and (above := len(rows[at - 1])) != width and above > max(width / 2, 1):
            raise InputError(f"The header in row {at} has {above} cells, but the rows below it have {width}.")
        return Header([""] * width, at)
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"The header has the column {twice[0]!r} twice. Rename or remove one.")
    return Header(names, at + 1)


def _is_data(row: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    if not _numbers(row) or list(row) == [str(at) for at in range(len(row))]:
        return False
    columns = ([each[at].strip() for each in body] for at in range(len(row)))
    return all(_could_be_in(column, cell) for cell, column in zip(row, columns, strict=True))


def _could_be_in(column: Sequence[str], cell: str) -> bool:
    varied_words = len(set(column)) > len(column) / 4 > 2 and not _numbers(column)
    return bool(NUMBER.fullmatch(cell)) or cell in column or varied_words


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _numbers(row: Sequence[str]) -> bool:
    return any(NUMBER.fullmatch(cell) for cell in row)


def _stripped(cells: pd.Series) -> pd.Series:
    return cells.astype("str").fillna("").str.strip()
