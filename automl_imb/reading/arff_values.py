"""Turns the cells of an ARFF or KEEL attribute into the type that it declares."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pandas as pd
import pyarrow as pa

from automl_imb.errors import InputError, listing

# Java's date letters as those of strptime. Where a letter has several entries, the longest run that fits applies.
DATE_CODES = {
    "yyy": "%Y",
    "yy": "%y",
    "y": "%Y",
    "MMMM": "%B",
    "MMM": "%b",
    "M": "%m",
    "d": "%d",
    "D": "%j",
    "EEEE": "%A",
    "E": "%a",
    "H": "%H",
    "h": "%I",
    "a": "%p",
    "m": "%M",
    "s": "%S",
    "S": "%f",
    "X": "%z",
    "Z": "%z",
    "z": "%Z",
}
DATE_PIECE = re.compile(r"'((?:[^']|'')*)'|([A-Za-z])\2*|.")
SHOWN_VALUES = 5


@dataclass(frozen=True)
class Attribute:
    """A declared column. ``kind`` is "numeric", "nominal", "string" or "date"."""

    name: str
    kind: str
    categories: Sequence[str] = ()
    date_format: str | None = None


def typed_column(attribute: Attribute, cells: pd.Series, notes: list[str]) -> pd.Series:
    """``cells`` holds text, and is indexed by line."""
    if attribute.kind == "string":
        return cells
    if attribute.kind == "nominal":
        declared = dict.fromkeys(attribute.categories)
        if others := [value for value in cells.dropna().unique() if value not in declared]:
            found = listing(others, SHOWN_VALUES)
            notes.append(f"The attribute {attribute.name!r} holds values that it does not declare: {found}.")
        return cells.astype(pd.CategoricalDtype(pd.Index([*declared, *others], dtype="str")))
    if attribute.kind == "date":
        need = f"a date as {attribute.date_format or 'ISO 8601'}"
        return _parsed(cells, _date_parser(attribute), attribute, need)
    values = pa.array(cells)
    # Whole numbers stay exact, since they may be ids.
    with suppress(pa.ArrowInvalid):
        whole = values.cast(pa.int64())
        return pd.Series(pd.arrays.ArrowExtensionArray(whole), cells.index).astype(
            "Int64" if whole.null_count else "int64"
        )
    with suppress(pa.ArrowInvalid):
        return pd.Series(values.cast(pa.float64()).to_numpy(zero_copy_only=False), cells.index)
    return _parsed(cells, float, attribute, "a number").astype(float)


def _parsed(cells: pd.Series, parse: Callable[[str], Any], attribute: Attribute, need: str) -> pd.Series:
    values = {}
    for line, text in cells[cells != ""].dropna().drop_duplicates().items():
        try:
            values[text] = parse(text)
        except (ValueError, re.error) as error:
            raise InputError(
                f"Line {line} has {text[:40]!r} for {attribute.name!r}, which is declared to be {need}. "
                "Correct it, or write ? for no value."
            ) from error
    return pd.Series([values.get(text) for text in cells.tolist()], cells.index)


def _date_parser(attribute: Attribute) -> Callable[[str], datetime]:
    if attribute.date_format is None:
        return datetime.fromisoformat

    def translated(piece: re.Match[str]) -> str:
        if not piece[2]:
            literal = piece[0] if piece[1] is None else piece[1].replace("''", "'") or "'"
            return literal.replace("%", "%%")
        if code := next((code for run, code in DATE_CODES.items() if piece[0].startswith(run)), None):
            return code
        raise InputError(f"The date format of {attribute.name!r} has {piece[0]!r}, which is not read. Use ISO 8601.")

    pattern = DATE_PIECE.sub(translated, attribute.date_format)
    return lambda text: datetime.strptime(text, pattern)
