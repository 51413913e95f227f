"""Rows as arrays, and where each column lies in them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
        """The user's columns as feature makers get them: floats, categories, datetimes and strings."""
        typed: dict[str, Any] = {}
        for column, (_, span) in zip(self.columns, parts(self.columns), strict=True):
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
        return pd.DataFrame(typed)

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
    numbers, codes, counts = [], [], []
    for column in columns:
        cells = values[column.name]
        if column.kind == "number":
            numbers.append(cells)
        elif column.kind == "category":
            codes.append(cells)
        elif column.kind == "text":
            counts.append(count_words(cells.tolist(), column.any_script))
        else:
            days = cells / 86_400
            numbers += [(days + 3) // 1 % 7, days % 1 * 24]
            if column.kind == "date":
                numbers += [days, days % 365.2425]
        if column.flagged:
            numbers.append(flags[column.name])
    rows = len(cells)
    return Table(
        np.column_stack(numbers) if numbers else np.empty((rows, 0)),
        np.column_stack(codes).astype(np.int32) if codes else np.empty((rows, 0), np.int32),
        sparse.hstack(counts, format="csr") if counts else None,
        columns,
        {column.name: values[column.name] for column in columns if column.type in ("text", "date")},
    )


def parts(columns: Sequence[Column]) -> Iterator[tuple[str, slice]]:
    """Where `assemble` puts each column: the field of the table, and the columns in it."""
    ends = dict.fromkeys(("numbers", "codes", "counts"), 0)
    for column in columns:
        block, width = PLACES[column.kind]
        width += len(column.flagged)
        ends[block] += width
        yield block, slice(ends[block] - width, ends[block])


def shuffled(table: Table, columns: Sequence[Column], order: np.ndarray) -> Iterator[Table]:
    """The table with each column in turn taken from the rows in ``order``."""
    for column, (block, span) in zip(columns, parts(columns), strict=True):
        array = getattr(table, block)
        pieces = array[:, : span.start], array[order][:, span], array[:, span.stop :]
        joined = sparse.hstack(pieces, format="csr") if block == "counts" else np.hstack(pieces)
        cells = {name: values[order] if name == column.name else values for name, values in table.cells.items()}
        changes: dict[str, Any] = {block: joined, "cells": cells}
        yield replace(table, **changes)


def sparse_table(matrix: sparse.csr_matrix) -> Table:
    return Table(np.empty((matrix.shape[0], 0)), np.empty((matrix.shape[0], 0), np.int32), matrix)
