"""Closes the empty stretches in an xlsx file's sheets.

The workbook library allots memory to every cell between a sheet's corners, so one stray cell can cost gigabytes.
"""

import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass

SHEET_MEMBER = re.compile(r"xl/worksheets/[^/]+\.xml", re.IGNORECASE)
CELL = re.compile(rb"""(<(?:\w+:)?c\s(?:[^>]*?\s)??r=["'])([A-Z]{1,3})([0-9]{1,7})(?=["'])""")
ANY_CELL = re.compile(rb"<(?:\w+:)?c[\s>/]")
DIMENSION = re.compile(rb'dimension ref="[A-Z]+[0-9]+:([A-Z]{1,3})([0-9]{1,7})"')
DIMENSION_BYTES = 4096
# Searching a larger sheet takes noticeable time, so the extent that it states is believed.
SEARCHED_BYTES = 2 << 20
# This many cells cost a few megabytes.
HARMLESS_CELLS = 100_000
# A filled cell takes more than this in XML, so a sheet with more cells than its bytes allow is mostly empty.
CELL_BYTES = 10
LETTERS = 26
ANY_POSITION = range(1 << 32)


@dataclass(frozen=True)
class Compacted:
    """A workbook's bytes, and for each row and column in them its position in the original, from zero."""

    content: bytes
    rows: Sequence[int] = ANY_POSITION
    columns: Sequence[int] = ANY_POSITION


def close_gaps(content: bytes) -> Compacted:
    """Move the cells together if a sheet is mostly empty. Other workbooks and formats come back as they are."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return Compacted(content)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        sheets = [name for name in archive.namelist() if SHEET_MEMBER.fullmatch(name)]
        if not any(_is_mostly_empty(archive, name) for name in sheets):
            return Compacted(content)
        rows: set[int] = set()
        columns: set[int] = set()
        for text in map(archive.read, sheets):
            cells, sheet_rows, sheet_columns = _used(text)
            if cells != sum(1 for _ in ANY_CELL.finditer(text)):  # Cells that state no place cannot be moved.
                return Compacted(content)
            rows |= sheet_rows
            columns |= sheet_columns
        return _moved(archive, sheets, sorted(rows), sorted(columns))


def column_letters(position: int) -> str:
    higher, last = divmod(position, LETTERS)
    return (column_letters(higher - 1) if higher else "") + chr(ord("A") + last)


def _column_position(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * LETTERS**power for power, letter in enumerate(reversed(letters))) - 1


def _is_mostly_empty(archive: zipfile.ZipFile, name: str) -> bool:
    size = archive.getinfo(name).file_size
    with archive.open(name) as sheet:
        stated = DIMENSION.search(sheet.read(DIMENSION_BYTES))
    if stated and size > SEARCHED_BYTES:
        area = (_column_position(stated[1]) + 1) * int(stated[2])
    else:
        _, rows, columns = _used(archive.read(name))
        area = (max(rows, default=0) + 1) * (max(columns, default=0) + 1)
    return area > max(HARMLESS_CELLS, size / CELL_BYTES)


def _used(text: bytes) -> tuple[int, set[int], set[int]]:
    """How many cells state their place, and the rows and columns that they are in."""
    cells = 0
    rows = set()
    columns = set()
    for cell in CELL.finditer(text):
        cells += 1
        columns.add(cell[2])
        rows.add(cell[3])
    return cells, {int(row) - 1 for row in rows}, set(map(_column_position, columns))


def _moved(archive: zipfile.ZipFile, sheets: list[str], rows: list[int], columns: list[int]) -> Compacted:
    new_rows = {old + 1: b"%d" % (new + 1) for new, old in enumerate(rows)}
    new_columns = {column_letters(old).encode(): column_letters(new).encode() for new, old in enumerate(columns)}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            text = archive.read(name)
            if name in sheets:
                text = CELL.sub(lambda cell: cell[1] + new_columns[cell[2]] + new_rows[int(cell[3])], text)
                text = DIMENSION.sub(b'dimension ref="A1"', text, count=1)
            copy.writestr(name, text)
    return Compacted(content.getvalue(), rows, columns)
