"""Finds the table in a grid of cells: the titles above it, its header if it has one, and repeats of that header."""

import operator
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from automl_imb.errors import InputError
from automl_imb.reading.likeness import Likeness, TableSample

Row = Sequence[str]

SAMPLE_ROWS = 200
# The header is sought among this many of the first well-filled rows.
HEADER_CANDIDATES = 6
NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
YEAR = re.compile(r"(19|20)\d\d")
# Fewer rows cannot show which columns hold categories, so any new word speaks for a header.
FEW_ROWS = 10
# Points for a row being names, or being data. A word above figures says most; a new word may be a rare category.
ALIEN_POINTS = 3
PLAINLY_NAMES = 3
# Figures count once however many there are, since years and wavelengths name columns by the dozen.
FIGURE_POINTS = 2.5
# Most files have a header, so data must win by more than this.
HEADER_LEAD = 1
# Shorter runs of rising numbers occur in rows of data by chance.
COUNTING_RUN = 4
RISING_RUN = 8
# A file that was joined to another brings its byte-order mark along, which also keeps a first quote from counting.
PADDING = '\ufeff" \t'
SPACES = " \r\n\u00a0"
# This many columns leave few enough possible repeats of the header to compare cell by cell.
SIFTING_COLUMNS = 5
SHOWN_ROWS = 5
SHOWN_CHARACTERS = 40


@dataclass(frozen=True)
class Header:
    """A table's column names, "" where a column has none, and the position of its first row of data."""

    names: list[str]
    first_row: int

    def labels(self, positions: Sequence[int]) -> list[str]:
        """The names, with one made from its position for each column that has none."""
        labels = [name or f"column {at + 1}" for at, name in zip(positions, self.names, strict=True)]
        require_distinct(labels)
        return labels

    def repeats(self, cells: pd.DataFrame) -> pd.Index:
        """The rows that repeat the header, as where files were joined."""
        named = {at: _squeezed(name) for at, name in enumerate(self.names) if name}
        names = list(named.values())
        if not _can_be_repeated(names):
            return cells.index[:0]
        sifting = list(named)[:SIFTING_COLUMNS]
        suspects = cells
        for at in sifting:
            suspects = suspects.iloc[np.flatnonzero(_squeezed_column(suspects, at).isin(names))]
            if suspects.empty:
                return suspects.index
        # A column of ticks holds nothing but its own name, so a row with every tick is data.
        if all(_squeezed_column(cells, at).fillna("").isin([named[at], ""]).all() for at in sifting):
            return cells.index[:0]
        rows = [[_squeezed(str(cell)) for cell in row] for row in suspects.iloc[:, list(named)].to_numpy()]
        for number, row in zip(suspects.index, rows, strict=True):
            if row != names and sorted(row) == sorted(names):
                raise InputError(f"Row {number} repeats the header in another order. Give all rows the same order.")
        return suspects.index[[row == names for row in rows]]


@dataclass(frozen=True)
class Verdict:
    """What one row's cells say about it, beside the rows below."""

    for_names: float
    for_data: float
    is_data: bool


def require_distinct(names: Sequence[str]) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"The header has the column {twice[0]!r} twice. Rename or remove one.")


def name_rows(numbers: Sequence[int]) -> str:
    """Rows by number, for a note."""
    shown = ", ".join(str(number) for number in numbers[:SHOWN_ROWS])
    more = f" and {len(numbers) - SHOWN_ROWS:,} more" if len(numbers) > SHOWN_ROWS else ""
    return f"row{'s' * (len(numbers) > 1)} {shown}{more}"


def note_repeats(numbers: Sequence[int], notes: list[str]) -> None:
    if numbers:
        notes.append(f"Skipped {name_rows(numbers)}, where the header is repeated.")


def usual_width(rows: Sequence[Row]) -> tuple[int, float]:
    """The commonest number of cells in the filled rows, and the share of them that have it."""
    filled = [row for row in rows if any(map(str.strip, row))]
    widths = Counter(len(row) for row in [row for row in filled if not is_comment(row)] or filled)
    width = max(widths, key=lambda each: (widths[each], each), default=0)
    return width, widths[width] / max(widths.total(), 1)


def is_comment(row: Row) -> bool:
    return bool(row) and (row[0].startswith(("# ", "##")) or list(row) == ["#"])


def find_header(rows: Sequence[Row], numbers: Sequence[int], notes: list[str]) -> Header:
    """Find where a table starts, and say what is skipped. ``numbers`` holds each row's number in the file."""
    width = usual_width(rows)[0]
    if not width:
        raise InputError("No table was found in the file: it needs a header row and rows of data.")
    at = _first_full_row(rows, width)
    below = _sample_below(rows, at, width)
    verdict = _judge(rows[at], below)
    if verdict.for_names < PLAINLY_NAMES or verdict.is_data:
        at, verdict = _look_above(rows, numbers, at, below, verdict)
    if titles := [each for each in range(at) if _filled(rows[each])]:
        _refuse_earlier_table(rows, numbers, titles, at)
        first = " ".join(" ".join(rows[titles[0]]).split())[:SHOWN_CHARACTERS]
        notes.append(f"Skipped {name_rows([numbers[each] for each in titles])} above the table, starting {first!r}.")
    if verdict.is_data:
        notes.append(f"Row {numbers[at]} holds data and no header, so the columns are named 'column 1' and so on.")
        return Header([""] * width, at)
    if verdict.for_data and verdict.for_data >= verdict.for_names - HEADER_LEAD:
        notes.append(f"Took row {numbers[at]} for the header, though it is like the data. If it is data, add a header.")
    names = [" ".join(cell.split()) for cell in rows[at][:width]]
    return Header(names + [""] * (width - len(names)), at + 1)


def _first_full_row(rows: Sequence[Row], width: int) -> int:
    """The position of the first row that is no title, comment or note."""
    fitting = [at for at, row in enumerate(rows) if len(row) == width and any(map(str.strip, row))]
    fitting = [at for at in fitting if not is_comment(rows[at])] or fitting
    fills = {at: _filled(rows[at]) for at in fitting}
    fullest = max(fills.values())
    first, *later = [at for at in fitting if fills[at] > fullest / 2][:HEADER_CANDIDATES]
    # A note such as "Exported;2024;" looks like a header until a fuller one follows. A header may lack its first name.
    for at in later:
        if fills[at] > fills[first] and _filled(rows[first][1:]) < width - 1:
            below = _sample_below(rows, at, width)
            verdict = _judge(rows[at], below)
            if verdict.for_names >= PLAINLY_NAMES and not verdict.for_data:
                first = at
            elif verdict.is_data:
                break
    return first


def _look_above(
    rows: Sequence[Row], numbers: Sequence[int], at: int, below: TableSample, verdict: Verdict
) -> tuple[int, Verdict]:
    """Where the table starts, given that its first full row may be data: thinner rows above it may belong to it."""
    for above in reversed(range(at)):
        row = rows[above]
        if not _filled(row):
            continue
        is_whole = len(row) == below.width or _differs_by_empty_cells(row, rows[at:], below.width)
        found = _judge(row, below)
        if is_whole and found.is_data and len(row) == below.width:
            at, verdict = above, found
            continue
        outranks = verdict.is_data or (len(row) != below.width and found.for_names > verdict.for_names)
        if is_whole and outranks and (_filled(row[1:]) or below.width == 1):
            return above, found
        is_long = len(row) > max(below.width / 2, 1) and (verdict.is_data or above == at - 1)
        if not is_whole and not is_comment(row) and (is_long or (found.is_data and verdict.is_data)):
            raise InputError(
                f"Row {numbers[above]} has {len(row)} cells, but the rows below it have {below.width}. "
                "Give it as many, or remove it if it is a note."
            )
        break
    return at, verdict


def _refuse_earlier_table(rows: Sequence[Row], numbers: Sequence[int], titles: Sequence[int], at: int) -> None:
    """Rows under an older form of the header are data, as where exports were joined after a column was added."""
    names = {_squeezed(cell) for cell in rows[at]} - {""}
    for above, following in pairwise(titles):
        shared = names.intersection(map(_squeezed, rows[above]))
        if len(shared) > max(len(names) / 2, 1) and len(rows[following]) == len(rows[above]) != len(rows[at]):
            raise InputError(
                f"Rows {numbers[above]} and {numbers[at]} start tables with different columns. Keep one in a file."
            )


def _differs_by_empty_cells(row: Row, body: Sequence[Row], width: int) -> bool:
    """Whether only the row, or only the body, ends its lines with separators."""
    if len(row) > width:
        return not _filled(row[width:])
    return len(row) > 1 and not any(_filled(each[len(row) :]) for each in body)


def _sample_below(rows: Sequence[Row], at: int, width: int) -> TableSample:
    names = [_squeezed(cell) for cell in rows[at]]
    # Repeats of a header would make it look like data.
    others = (row for row in rows[at + 1 :] if any(map(operator.ne, map(_squeezed, row), names, strict=False)))
    return TableSample(others if _can_be_repeated(names) else rows[at + 1 :], width)


def _judge(row: Row, below: TableSample) -> Verdict:
    found = below.compare(row)
    for_names: float = ALIEN_POINTS * found[Likeness.ALIEN] + found[Likeness.NEW_CATEGORY]
    if below.height < FEW_ROWS:
        for_names += found[Likeness.UNKNOWN]
    for_data: float = found[Likeness.SEEN]
    if found[Likeness.FIGURE] or found[Likeness.NEW_FIGURE]:
        if _numbers_are_names(row, below, has_strange_words=for_names + found[Likeness.UNKNOWN] > 0):
            return Verdict(for_names, for_data + FIGURE_POINTS, is_data=False)
        for_data += FIGURE_POINTS
    all_alike = for_data > 0 and not for_names and not found[Likeness.UNKNOWN]
    return Verdict(for_names, for_data, all_alike or for_data > for_names + HEADER_LEAD)


def _numbers_are_names(row: Row, below: TableSample, *, has_strange_words: bool) -> bool:
    """Whether the row's numbers count its columns, as pandas does, or rise across them, as years do."""
    cells = {at: cell.strip() for at, cell in enumerate(row) if NUMBER.fullmatch(cell.strip())}
    values = [float(cell) for cell in cells.values()]
    if len(values) < 2 or any(left >= right for left, right in pairwise(values)):
        return False
    counts = all(cell.isdecimal() for cell in cells.values()) and values[-1] - values[0] == len(values) - 1
    if counts and len(values) >= COUNTING_RUN:
        return True
    are_new = not any(cell in below.columns[at] for at, cell in cells.items() if at in below.columns)
    if are_new and (counts or all(map(YEAR.fullmatch, cells.values()))):
        return has_strange_words or values[0] == 0
    return has_strange_words and len(values) >= RISING_RUN


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _can_be_repeated(names: Row) -> bool:
    """Whether a row of these cells is surely a header. One word can as well be a value, and so can any numbers."""
    return _filled(names) > 1 and not all(NUMBER.fullmatch(name) for name in names if name)


def _squeezed(cell: str) -> str:
    return "".join(cell.strip(PADDING).lower().split())


def _squeezed_column(cells: pd.DataFrame, at: int) -> pd.Series:
    """`_squeezed` for a whole column."""
    text = cells.iloc[:, at].astype("str").str.strip(PADDING).str.lower()
    for space in SPACES:
        text = text.str.replace(space, "")
    return text
