"""CSV and its relatives: finds the separator and the header, and streams the rows as text."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from automl_imb.errors import InputError
from automl_imb.limits import check_limit
from automl_imb.reading import layout

# A comma also occurs inside numbers and text, so it loses a tie.
SEPARATORS = "\t;|,"
# A block must hold the longest row, but Arrow reads 32 of them ahead.
BLOCK_BYTES = 4 << 20
BLOCKS_A_CHUNK = 4


def parse(start: str, stream: IO[bytes], encoding: str) -> Iterator[pd.DataFrame]:
    """Yield the rows of ``stream``, whose text begins with ``start``."""
    lines = list(islice(io.StringIO(start, newline=""), layout.SAMPLE))
    declared = re.match(r'"?sep=(.)', lines[0], re.IGNORECASE)
    if declared:
        lines[0] = "\n"
    grids = {each: _split(lines, each) for each in (declared[1] if declared else SEPARATORS)}
    separator = max(grids, key=lambda each: _fitness(grids[each][0]))
    rows, lines_before = grids[separator]
    check_limit("columns", layout.usual_width(rows)[0])
    header = layout.find_header(rows)
    width, skipped = len(header.names), lines_before[header.first_row]
    ragged: list[pyarrow.csv.InvalidRow] = []
    padding: list[int] = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(f'{separator} \t"\x1a') and not row.text.startswith("#"):
            ragged.append(row)
            return "error"
        padding.append(row.number)
        return "skip"

    keys = [str(position) for position in range(width)]
    first = skipped + 1
    try:
        blocks = pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(
                column_names=keys, skip_rows=skipped, encoding=encoding, block_size=BLOCK_BYTES, use_threads=False
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=on_ragged
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        )
        while some := list(islice(blocks, BLOCKS_A_CHUNK)):
            batch = pa.concat_batches(some)
            numbers = np.setdiff1d(np.arange(first, first + len(batch) + len(padding)), padding, assume_unique=True)
            index = pd.Index(numbers[: len(batch)].astype(int), name="row")
            first = index[-1] + 1 if len(index) else first
            yield header.apply(batch.to_pandas().set_axis(index))
    except pa.ArrowInvalid as error:
        if ragged:
            raise InputError(
                f"Row {ragged[0].number} has {ragged[0].actual_columns} cells, but the header has {width}. "
                f"Remove it if it is a note; otherwise look for an unclosed quote or a stray or missing {separator!r}."
            ) from error
        if "straddl" in str(error):
            raise InputError(
                f"A row has over {BLOCK_BYTES:,} bytes, past the limit. Look for an unclosed quote, or save as Parquet."
            ) from error
        if "UTF8" in str(error):
            raise UnicodeError("it is not all UTF-8") from error
        if "Empty CSV" not in str(error):
            raise


def _split(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and how many lines come before each and before the end."""
    reader = csv.reader(lines, delimiter=separator)
    rows, lines_before = list[list[str]](), [0]
    try:
        for row in reader:
            rows.append([] if row and row[0].startswith("# ") and not any(map(any, rows)) else row)
            lines_before.append(reader.line_num)
    except csv.Error:
        pass  # A cell of many kilobytes: the rows before it are enough to go by.
    return rows, lines_before


def _fitness(rows: list[list[str]]) -> tuple[bool, float]:
    width, share = layout.usual_width(rows)
    return width > 1, share
