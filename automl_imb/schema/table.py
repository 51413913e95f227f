"""Rows as arrays, and where each column lies in them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from automl_imb.schema.categories import MISSING
from automl_imb.schema.column import Column
from automl_imb.schema.text import WORD_BUCKETS, count_words
from automl_imb.schema.zones import instants

PLACES = {
    "number": ("numbers", 1),
    "clock": ("numbers", 2),
    "date": ("numbers", 4),
    "category": ("codes", 1),
    "text": ("counts", WORD_BUCKETS),
}
# Among a date's numbers, that which counts the days.
DAYS_PLACE = 2
SECONDS_A_DAY = 86_400
DAYS_A_YEAR = 365.2425
# 1970 began on a Thursday, and Monday is 0.
FIRST_WEEKDAY = 3


@dataclass(frozen=True)
class Table:
    """Rows as arrays: numbers (NaN if missing), category codes, and sparse counts such as those of words.

    Attributes
    ----------
    columns
        The user's columns that the arrays hold.
    cells
        By name, what the arrays do not keep whole: each text as it was written, and each date in seconds.
    """

    numbers: np.ndarray
    codes: np.ndarray
    counts: sparse.csr_matrix | None = None
    columns: Sequence[Column] = ()
    cells: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: np.ndarray | slice) -> Table:
        counts = None if self.counts is None else self.counts[rows]
        cells = {name: values[rows] for name, values in self.cells.items()}
        return Table(self.numbers[rows], self.codes[rows], counts, self.columns, cells)

    def frame(self) -> pd.DataFrame:
        """The user's columns as feature makers get them: floats, categories, datetimes and strings.

        A monotone column is left out, since what is made from it could move either way.
        """
        typed: dict[str, Any] = {}
        for column, (_, span) in zip(self.columns, parts(self.columns), strict=True):
            if column.monotone:
                continue
            if column.kind == "number":
                typed[column.name] = self.numbers[:, span.start]
            elif column.kind == "category":
                codes = self.codes[:, span.start]
                codes = np.where(codes < MISSING, len(column.words), codes)
                typed[column.name] = pd.Categorical.from_codes(codes, dtype=column.categorical, validate=False)
            elif column.kind == "text":
                typed[column.name] = pd.Series(self.cells[column.name], dtype=object)
            else:
                typed[column.name] = _stamps(self.cells[column.name], column.zone)
        return pd.DataFrame(typed, pd.RangeIndex(len(self)))

    def numbers_without_monotone(self) -> np.ndarray:
        """The numbers, with zeros in place of the monotone columns, from which nothing may be made."""
        pairs = zip(self.columns, parts(self.columns), strict=True)
        held = [span.start for column, (_, span) in pairs if column.monotone]
        return np.where(np.isin(np.arange(self.numbers.shape[1]), held), 0, self.numbers) if held else self.numbers

    @staticmethod
    def stacked(tables: Sequence[Table]) -> Table:
        counts = None if tables[0].counts is None else sparse.vstack([each.counts for each in tables], format="csr")
        numbers = np.vstack([each.numbers for each in tables])
        codes = np.vstack([each.codes for each in tables])
        cells = {name: np.concatenate([each.cells[name] for each in tables]) for name in tables[0].cells}
        return Table(numbers, codes, counts, tables[0].columns, cells)


def _stamps(clock: np.ndarray, zone: str | None) -> pd.DatetimeIndex:
    stamps = pd.DatetimeIndex((1000 * instants(clock, np.nan, zone)).round().astype("datetime64[ms]"))
    return stamps if zone is None else stamps.tz_localize("UTC").tz_convert(zone)


def assemble(columns: Sequence[Column], values: Mapping[str, np.ndarray], flags: Mapping[str, np.ndarray]) -> Table:
    """Put what `Parser.read` and `Parser.read_flags` returned together."""
    numbers, codes = [], []
    for column in columns:
        cells = values[column.name]
        if column.kind == "number":
            numbers.append(cells)
        elif column.kind == "category":
            codes.append(cells)
        elif column.kind != "text":
            days = cells / SECONDS_A_DAY
            numbers += [(days + FIRST_WEEKDAY) // 1 % 7, days % 1 * 24]
            if column.kind == "date":
                numbers += [days, days % DAYS_A_YEAR]
        if column.flagged:
            numbers.append(flags[column.name])
    rows = len(cells)
    return Table(
        np.column_stack(numbers) if numbers else np.empty((rows, 0)),
        np.column_stack(codes).astype(np.int32) if codes else np.empty((rows, 0), np.int32),
        word_counts(columns, values),
        columns,
        {column.name: values[column.name] for column in columns if column.type in ("text", "date")},
    )


def word_counts(columns: Sequence[Column], values: Mapping[str, np.ndarray]) -> sparse.csr_matrix | None:
    counts = [count_words(values[each.name].tolist(), each.any_script) for each in columns if each.kind == "text"]
    return sparse.hstack(counts, format="csr") if counts else None


def parts(columns: Sequence[Column]) -> Iterator[tuple[str, slice]]:
    """Where `assemble` puts each column: the field of the table, and the columns in it."""
    ends = dict.fromkeys(("numbers", "codes", "counts"), 0)
    for column in columns:
        block, width = PLACES[column.kind]
        width += len(column.flagged)
        ends[block] += width
        yield block, slice(ends[block] - width, ends[block])


def sparse_table(matrix: sparse.csr_matrix) -> Table:
    return Table(np.empty((matrix.shape[0], 0)), np.empty((matrix.shape[0], 0), np.int32), matrix)
