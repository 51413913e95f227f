"""Workbooks: picks the sheet, finds the table on it, and keeps each cell's type."""

import datetime
import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from automl_imb.errors import InputError, listing, unknown
from automl_imb.limits import check_limit
from automl_imb.reading import layout
from automl_imb.reading.sheet_gaps import Compacted, close_gaps, column_letters
from automl_imb.reading.sheet_marks import find_marks

# The row and column of two corners, from zero.
Range = tuple[tuple[int, int], tuple[int, int]]

# A lone cell with more empty rows than this between it and the table is no row of it.
STRAY_DISTANCE = 20
# A longer run of empty rows is a gap in the sheet, and not records with nothing filled in.
MOST_EMPTY_ROWS = 1000
# Above this a float no longer holds every whole number.
LARGEST_EXACT = 2**53
SHOWN_CELLS = 5


@dataclass(frozen=True)
class Grid:
    """Cells of a sheet, "" where empty, with each row's number and each column's position on the sheet."""

    cells: np.ndarray
    filled: np.ndarray
    numbers: np.ndarray
    positions: np.ndarray

    def rows(self, chosen: np.ndarray | slice) -> Grid:
        return Grid(self.cells[chosen], self.filled[chosen], self.numbers[chosen], self.positions)

    def columns(self, chosen: np.ndarray) -> Grid:
        return Grid(self.cells[:, chosen], self.filled[:, chosen], self.numbers, self.positions[chosen])

    def without_empty(self) -> Grid:
        return self.rows(self.filled.sum(axis=1) > 0).columns(self.filled.sum(axis=0) > 0)

    def addresses(self) -> list[str]:
        return [f"{column_letters(self.positions[at])}{self.numbers[row]}" for row, at in np.argwhere(self.filled)]


def read_workbook(path: Path, sheet: str | None, notes: list[str]) -> Iterator[pd.DataFrame]:
    """Yield the table on the named sheet, or on the only visible one that has a table."""
    from python_calamine import CalamineError

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_limit("bytes of sheets once unpacked", sum(each.file_size for each in archive.infolist()), str(path))
    source = close_gaps(path.read_bytes())
    marks = find_marks(source.content)
    if marks.has_uncomputed:
        notes.append("Formulas with no saved result were read as empty. Open the workbook and save it to have them.")
    try:
        chosen = _choose_sheet(source, path, sheet, marks.may_merge, notes)
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}. Save the table as CSV.") from error
    if chosen is not None:
        merged = (chosen.merged_cell_ranges if marks.may_merge else None) or []
        yield _table(_without_strays(_grid(chosen, source), notes), merged, notes)


def _choose_sheet(source: Compacted, path: Path, name: str | None, merges: bool, notes: list[str]) -> Any:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(source.content))
    if name is not None and name not in book.sheet_names:
        raise unknown("sheet", name, book.sheet_names)
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    hidden = [each.name for each in sheets if each.visible != SheetVisibleEnum.Visible]
    names = [each.name for each in sheets if each.name not in hidden] if name is None else [name]
    loaded = [book.get_sheet_by_name(each, load_merged_cells=merges) for each in names]
    filled = [each for each in loaded if each.height]
    tall = [each for each in filled if each.height > 1]
    tables = [each for each in tall if each.width > 1] or tall or filled
    if len(tables) > 1:
        found = listing(each.name for each in tables)
        raise InputError(f"{path} has several sheets with data: {found}. Name one with --sheet.")
    if name is None and hidden and not tall:
        raise InputError(f"{path} has no table in view, but hides the sheets {listing(hidden)}. Name one with --sheet.")
    if name is None and (others := [each.name for each in filled if each is not tables[0]] + hidden):
        notes.append(f"Read the sheet {tables[0].name!r}, and not those hidden or with no table: {listing(others)}.")
    return tables[0] if tables else None


def _grid(sheet: Any, source: Compacted) -> Grid:
    cells = np.array(sheet.to_python(), dtype=object)
    top, left = sheet.start
    numbers = np.array(source.rows[top : top + cells.shape[0]]) + 1
    positions = np.array(source.columns[left : left + cells.shape[1]])
    return Grid(cells, cells != "", numbers, positions).without_empty()


def _without_strays(grid: Grid, notes: list[str]) -> Grid:
    """Drop lone cells that lie away from the table, to its right or below it."""
    strays: list[str] = []
    apart = _beyond_a_gap(grid.filled.sum(axis=0), grid.positions, 0)
    if apart.any():
        strays += grid.columns(apart).addresses()
        grid = grid.columns(~apart).without_empty()
    apart = _beyond_a_gap(grid.filled.sum(axis=1), grid.numbers, STRAY_DISTANCE)
    if len(grid.positions) == 1:
        apart = np.cumsum(np.diff(grid.numbers, prepend=grid.numbers[0]) > MOST_EMPTY_ROWS + 1) > 0
        apart &= apart.sum() == 1
    if apart.any():
        strays += grid.rows(apart).addresses()
        grid = grid.rows(~apart).without_empty()
    if strays:
        notes.append(f"Skipped the cells that lie apart from the table: {listing(strays, SHOWN_CELLS)}.")
    return grid


def _beyond_a_gap(fills: np.ndarray, places: np.ndarray, distance: int) -> np.ndarray:
    """The last rows or columns, from a gap wider than ``distance`` on, if each holds a single cell."""
    fuller = np.flatnonzero(fills > 1)
    follows_gap = np.diff(places, prepend=places[:1]) > distance + 1
    follows_gap[: fuller[-1] + 1 if len(fuller) else len(fills)] = False
    return np.cumsum(follows_gap) > 0


def _table(grid: Grid, merged: list[Range], notes: list[str]) -> pd.DataFrame:
    sample = [[str(_exact(cell)) for cell in row] for row in grid.cells[: layout.SAMPLE_ROWS]]
    header = layout.find_header(sample, grid.numbers[: layout.SAMPLE_ROWS].tolist(), notes)
    body = grid.rows(slice(header.first_row, None))
    _fill_down(body, merged)
    repeats = header.repeats(pd.DataFrame(body.cells, body.numbers, dtype=object, copy=False)).tolist()
    layout.note_repeats(repeats, notes)
    above = grid.numbers[header.first_row - 1] if any(header.names) else body.numbers[0] - 1
    numbers = np.setdiff1d(_with_empty_rows(body.numbers, above, notes), repeats).astype(int)
    if repeats:
        body = body.rows(~np.isin(body.numbers, repeats))
    rows = np.searchsorted(numbers, body.numbers)
    columns = {}
    for at, label in enumerate(header.labels(grid.positions.tolist())):
        filled = body.filled[:, at]
        if header.names[at] or filled.any():
            columns[label] = _typed(body.cells[filled, at], rows[filled], len(numbers))
    return pd.DataFrame(columns, copy=False).set_axis(pd.Index(numbers, name="row"))


def _fill_down(body: Grid, merged: list[Range]) -> None:
    """Give the value of a cell that is merged over several rows to each of them."""
    for (top, left), (bottom, _) in merged:
        first, end = np.searchsorted(body.numbers, [top + 1, bottom + 2])
        column = np.flatnonzero(body.positions == left)
        if len(column) and first < end and body.numbers[first] == top + 1:
            body.cells[first:end, column] = body.cells[first, column]
            body.filled[first:end, column] = body.filled[first, column]


def _with_empty_rows(numbers: np.ndarray, above: int, notes: list[str]) -> np.ndarray:
    """The numbers of the table's rows, with the empty ones between them, so that answers line up with the sheet."""
    firsts = np.concatenate([[above], numbers])[:-1] + 1
    pieces = [numbers]
    for first, end in zip(firsts[firsts < numbers], numbers[firsts < numbers], strict=True):
        if end - first > MOST_EMPTY_ROWS:
            notes.append(f"Skipped the empty rows {first} to {end - 1}.")
        else:
            pieces.append(np.arange(first, end))
    return np.concatenate(pieces)


def _typed(values: np.ndarray, rows: np.ndarray, length: int) -> pd.Series:
    """A column that has ``values`` in ``rows``: of their type if they share one, and otherwise of objects."""
    types = set(map(type, values))
    has_gaps = len(rows) < length
    kind: Any = object
    if types <= {int, float}:
        values = values.astype(float)
        is_whole = len(values) and ((values % 1 == 0) & (np.abs(values) <= LARGEST_EXACT)).all()
        kind = ("Int64" if has_gaps else "int64") if is_whole else float
    elif types == {bool}:
        kind = "boolean" if has_gaps else bool
    elif types == {str}:
        kind = "str"
    elif types <= {datetime.date, datetime.datetime}:
        kind = "datetime64[us]"
    elif types == {datetime.timedelta}:
        kind = "timedelta64[us]"
    else:
        values = np.array([_exact(value) for value in values], dtype=object)
    return pd.Series(values, rows, dtype=kind).reindex(range(length))


def _exact(cell: Any) -> Any:
    """A workbook stores 1001 as a float."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) <= LARGEST_EXACT else cell
