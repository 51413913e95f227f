"""CSV and its relatives: streams the rows as text, and accounts for every line."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv

from automl_imb.errors import InputError
from automl_imb.limits import LIMITS, check_limit
from automl_imb.reading import layout
from automl_imb.reading.dialect import Opening, read_opening
from automl_imb.reading.likeness import TableSample
from automl_imb.reading.records import Records, ends_inside_quotes, find_lines, find_records

BLOCKS_A_CHUNK = 4
# Old DOS programs end a file with this.
END_MARK = "\x1a"


@dataclass(frozen=True)
class Rows:
    """Parsed rows, and each one's number in the file."""

    cells: pa.Table
    numbers: np.ndarray


def read_delimited(blocks: Iterator[bytes], notes: list[str]) -> Iterator[pd.DataFrame]:
    """Yield the rows of UTF-8 text, whose blocks may end anywhere."""
    start = next(blocks)
    opening = read_opening(start)
    check_limit("columns", layout.usual_width(opening.rows)[0])
    header = layout.find_header(opening.rows, range(1, len(opening.rows) + 1), notes)
    parser = RowParser(opening, header)
    offset = opening.offsets[header.first_row]
    parser.check_quotes_above(start[:offset])
    labels = header.labels(range(len(header.names)))
    parsed = parser.parse(chain([start[offset:]], blocks))
    repeats: list[int] = []
    while some := list(islice(parsed, BLOCKS_A_CHUNK)):
        frame = pa.concat_tables(each.cells for each in some).rename_columns(labels).to_pandas(use_threads=False)
        frame.index = pd.Index(np.concatenate([each.numbers for each in some]), name="row")
        repeated = header.repeats(frame)
        repeats += repeated.tolist()
        yield frame.drop(index=repeated) if len(repeated) else frame
    layout.note_repeats(repeats, notes)
    if parser.comments:
        notes.append(f"Skipped the comment in {layout.name_rows(parser.comments)}.")


class RowParser:
    """Parses the text below the header, block by block. Rows are numbered as a spreadsheet would show them."""

    def __init__(self, opening: Opening, header: layout.Header) -> None:
        self.comments: list[int] = []
        self._first_rows = opening.rows[header.first_row :]
        self._dialect = opening.dialect
        self._width = len(header.names)
        self._next_number = header.first_row + 1
        self._cells_span_lines = False

    def check_quotes_above(self, text: bytes) -> None:
        if b'"' in text:
            find_records(self._dialect.masked(text + b"\n"), self._dialect, self._sample, 1, is_all=True)

    def parse(self, blocks: Iterator[bytes]) -> Iterator[Rows]:
        rest = b""
        for block in blocks:
            text = rest + block
            rows, size = self._parse_whole_rows(text, is_all=False)
            yield rows
            rest = text[size:]
            if len(rest) > (most := LIMITS["bytes in one row of text"]):
                raise InputError(
                    f"Row {self._next_number} has over {most:,} bytes, past the limit. "
                    "Look in it for a quote that is never closed, or save the table as Parquet."
                )
        if rest := rest.removesuffix(END_MARK.encode()):
            text = rest + b"\n"
            rows, size = self._parse_whole_rows(text, is_all=True)
            if size < len(text):
                raise InputError(f"Row {self._next_number} ends in a backslash that escapes nothing. Remove it.")
            yield rows

    @cached_property
    def _sample(self) -> TableSample:
        return TableSample(self._first_rows, self._width)

    def _parse_whole_rows(self, text: bytes, *, is_all: bool) -> tuple[Rows, int]:
        """The rows that end within ``text``, and how many bytes they take."""
        self._dialect = self._dialect.settled_by(text, self._width)
        masked = self._dialect.masked(text)
        # Following every quote is slow, and needless while each line proves to be one row.
        if not self._cells_span_lines:
            records = find_lines(masked)
            self._cells_span_lines = ends_inside_quotes(masked, records, self._dialect)
        if not self._cells_span_lines:
            cells, ragged = self._split(text, records)
            self._cells_span_lines = len(cells) + len(ragged) != np.count_nonzero(~records.blank)
        if self._cells_span_lines:
            records = find_records(masked, self._dialect, self._sample, self._next_number, is_all=is_all)
            cells, ragged = self._split(text, records)
        rows = self._account_for(records, cells, ragged)
        self._next_number += len(records)
        return rows, records.size

    def _split(self, text: bytes, records: Records) -> tuple[pa.Table, list[pyarrow.csv.InvalidRow]]:
        """The cells of the rows that have the header's width, and the other rows but blank lines."""
        schema = pa.schema([(str(position), pa.large_string()) for position in range(self._width)])
        ragged: list[pyarrow.csv.InvalidRow] = []
        if records.blank.all():
            return schema.empty_table(), ragged

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            ragged.append(row)
            return "skip"

        escaped = self._dialect.escaped
        source = pa.py_buffer(text).slice(0, records.size)
        if escaped:
            source = pa.py_buffer(self._dialect.keeping_lone_backslashes(text[: records.size]))
        if text.startswith(codecs.BOM_UTF8):  # Arrow would treat the mark of a joined file differently here.
            source = pa.py_buffer(b"\n" + source.to_pybytes())
        try:
            cells = pyarrow.csv.read_csv(
                source,
                pyarrow.csv.ReadOptions(column_names=schema.names, block_size=source.size + 1, use_threads=False),
                pyarrow.csv.ParseOptions(
                    delimiter=self._dialect.separator,
                    escape_char="\\" if escaped else False,
                    newlines_in_values=True,
                    invalid_row_handler=set_aside,
                ),
                pyarrow.csv.ConvertOptions(column_types=schema),
            )
        except pa.ArrowInvalid as error:
            if "UTF8" in str(error):
                raise UnicodeError("it is not all UTF-8") from error
            raise
        return cells, ragged

    def _account_for(self, records: Records, cells: pa.Table, ragged: list[pyarrow.csv.InvalidRow]) -> Rows:
        """Number the rows, and decide what each line that gave none is: an empty row, no row, or a fault."""
        numbers = np.flatnonzero(~records.blank) + self._next_number
        empty = (np.flatnonzero(records.blank) + self._next_number).tolist() if self._width == 1 else []
        separator = self._dialect.separator
        for row in ragged:
            number = int(numbers[row.number - 1])
            if not row.text.strip(separator + layout.PADDING + END_MARK):
                if row.actual_columns > 1 or '"' in row.text:
                    empty.append(number)
            elif row.actual_columns == 1 and layout.is_comment([row.text]) and not _any_starts_with_hash(cells):
                self.comments.append(number)
            else:
                raise InputError(
                    f"Row {number} has {row.actual_columns} cells, but the header has {self._width}. Remove it if "
                    f"it is a note; otherwise look for an unclosed quote or a stray or missing {separator!r}."
                )
        numbers = np.delete(numbers, [row.number - 1 for row in ragged])
        if not empty:
            return Rows(cells, numbers)
        filler = pa.table([pa.repeat("", len(empty))] * self._width, schema=cells.schema)
        numbers = np.concatenate([numbers, empty])
        return Rows(pa.concat_tables([cells, filler]).take(np.argsort(numbers)), np.sort(numbers))


def _any_starts_with_hash(cells: pa.Table) -> bool:
    return bool(pyarrow.compute.any(pyarrow.compute.starts_with(cells.column(0), "#")).as_py())
