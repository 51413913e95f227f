"""Rows as arrays, and where each column lies in them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from automl_imb.schema.column import Column
from automl_imb.schema.text import WORD_BUCKETS, count_words

PLACES = {
    "number": ("numbers", 1),
    "clock": ("numbers", 2),
    "date": ("numbers", 4),
    "category": ("codes", 1),
    "text": ("counts", WORD_BUCKETS),
}


@dataclass(frozen=True)
class Table:
    """Rows as arrays: numbers (NaN if missing), category codes, and sparse counts such as those of words."""

    numbers: np.ndarray
    codes: np.ndarray
    counts: sparse.csr_matrix | None = None

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: np.ndarray | slice) -> Table:
        return Table(self.numbers[rows], self.codes[rows], None if self.counts is None else self.counts[rows])

    @staticmethod
    def stacked(tables: Sequence[Table]) -> Table:
        counts = None if tables[0].counts is None else sparse.vstack([each.counts for each in tables], format="csr")
        return Table(np.vstack([each.numbers for each in tables]), np.vstack([each.codes for each in tables]), counts)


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
    for block, span in parts(columns):
        whole = getattr(table, block)
        pieces = whole[:, : span.start], whole[order][:, span], whole[:, span.stop :]
        yield replace(table, **{block: sparse.hstack(pieces, format="csr") if block == "counts" else np.hstack(pieces)})


def sparse_table(matrix: sparse.csr_matrix) -> Table:
    return Table(np.empty((matrix.shape[0], 0)), np.empty((matrix.shape[0], 0), np.int32), matrix)
