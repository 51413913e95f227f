"""Finds where the rows of delimited text end, and refuses quotes that would swallow rows."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from automl_imb.errors import InputError
from automl_imb.reading.dialect import Dialect
from automl_imb.reading.likeness import Likeness, TableSample

LINE_FEED = ord("\n")
CARRIAGE_RETURN = ord("\r")
QUOTED_CELL = re.compile(rb'"(?:[^"]++|"")*+"')
# A quoted cell is taken for swallowed rows if more than this share of its lines are like rows: both of two, say.
MOST_LINES = 0.6
# Where the columns show no pattern, this many separators in just the right places are no accident either.
TELLING_SEPARATORS = 6
JUDGED_LINES = 50
QUOTE_REMEDY = 'Close or remove it. A quote that is part of the text is written twice in a quoted cell: """like this".'


@dataclass(frozen=True)
class Records:
    """The whole rows at the start of some text: the offset after each, and whether each is a blank line."""

    ends: np.ndarray
    blank: np.ndarray

    def __len__(self) -> int:
        return len(self.ends)

    @property
    def size(self) -> int:
        return int(self.ends[-1]) if len(self) else 0

    def start(self, position: int) -> int:
        return int(self.ends[position - 1]) if position else 0


def find_lines(text: bytes) -> Records:
    """The rows, if no cell spans lines. A last carriage return ends none, since a line feed may follow."""
    codes = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero(codes == LINE_FEED)
    if b"\r" in text:
        returns = np.flatnonzero(codes[:-1] == CARRIAGE_RETURN)
        ends = np.sort(np.concatenate([ends, returns[codes[returns + 1] != LINE_FEED]]))
    ends += 1
    first = codes[np.concatenate([[0], ends])[:-1]]
    return Records(ends, (first == LINE_FEED) | (first == CARRIAGE_RETURN))


def ends_inside_quotes(text: bytes, lines: Records, dialect: Dialect) -> bool:
    """Whether the last filled line opens a cell that it does not close."""
    filled = np.flatnonzero(~lines.blank)
    return bool(len(filled)) and any(_long_cells(text[lines.start(filled[-1]) : lines.size], dialect))


def find_records(text: bytes, dialect: Dialect, sample: TableSample, first_number: int, *, is_all: bool) -> Records:
    """The rows, with the lines of each quoted cell joined. ``is_all`` says that no text follows."""
    lines = find_lines(text)
    text = text[: lines.size]
    cells = np.array(list(_long_cells(text, dialect)), int).reshape(-1, 2)
    first_lines, last_lines = np.searchsorted(lines.ends, cells, side="right").T
    depth = np.bincount(first_lines, minlength=len(lines) + 1) - np.bincount(last_lines, minlength=len(lines) + 1)
    closes_row = np.cumsum(depth)[:-1] == 0
    records = Records(lines.ends[closes_row], lines.blank[closes_row])
    cell_end = re.compile(rb" *[\r\n%b]" % dialect.separator_pattern)
    separator = dialect.separator.encode()
    bounds = [0, *records.ends.tolist()]
    positions = np.searchsorted(records.ends, cells[:, 0], side="right").tolist()
    spans = (last_lines - first_lines).tolist()
    for (start, end), position, span in zip(cells.tolist(), positions, spans, strict=True):
        fault = None
        if end == len(text):
            fault = "is never closed" if is_all else None
        elif not cell_end.match(text, end):
            fault = f"is not closed before the next quote, {_lines(span)} below"
        elif position + 1 < len(bounds) and text.count(separator, start, end) >= sample.width - 1:
            before = text[bounds[position] : start]
            after = text[end : bounds[position + 1]]
            if _holds_rows(before, text[start + 1 : end - 1], after, dialect, sample):
                fault = f"pairs with one {_lines(span)} below, which would make one row of several"
        if fault:
            raise InputError(f"Row {first_number + position} has an opening quote that {fault}. {QUOTE_REMEDY}")
    return records


def _long_cells(text: bytes, dialect: Dialect) -> Iterator[tuple[int, int]]:
    """Where each quoted cell that spans lines starts and ends. One that stays open ends with the text."""
    # Plain text, a quote inside a cell such as an inch mark, or a quoted cell that closes on its line.
    ordinary = re.compile(rb'(?:[^"]++|(?<=[^\r\n%b])"|"(?:[^"\r\n]++|"")*+")*+' % dialect.separator_pattern)
    end = 0
    while (skipped := ordinary.match(text, end)) and (start := skipped.end()) < len(text):
        cell = QUOTED_CELL.match(text, start)
        end = cell.end() if cell else len(text)
        yield start, end


def _holds_rows(before: bytes, inside: bytes, after: bytes, dialect: Dialect, sample: TableSample) -> bool:
    """Whether a cell's lines would be rows of the table, were its two quotes strays."""
    lines = [line for line in (before + inside + after).splitlines() if line][:JUDGED_LINES]
    needed = max(MOST_LINES * len(lines), 1)
    # The quoted cell's own column holds free text, which is like anything.
    own = len(_cells(before, dialect)) - 1 if sample.width > 1 else None
    rows = [row for line in lines if len(row := _cells(line, dialect)) == sample.width]
    alike = 0
    possible = 0
    for found in (sample.compare(row, without=own) for row in rows):
        fitting = found[Likeness.SEEN] + found[Likeness.FIGURE] + found[Likeness.CODE]
        strange = found[Likeness.ALIEN] + found[Likeness.NEW_CATEGORY]
        alike += fitting > strange
        possible += not strange and found[Likeness.EMPTY] < found.total()
    all_are_even = len(rows) == len(lines) and len(rows) * (sample.width - 1) >= TELLING_SEPARATORS
    return alike > needed or (all_are_even and possible > needed)


def _cells(line: bytes, dialect: Dialect) -> list[str]:
    try:
        return next(dialect.split([line.decode(errors="replace")])) or [""]
    except csv.Error:  # A cell of many kilobytes.
        return []


def _lines(count: int) -> str:
    return f"{count:,} line{'s' * (count > 1)}"
