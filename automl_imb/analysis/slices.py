"""Divides rows by a column: by its values, or into bands if it holds many numbers or dates."""

from dataclasses import replace
from typing import Any

import numpy as np

from automl_imb.errors import InputError
from automl_imb.schema.categories import MISSING, Vocabulary, find_spellings, usual
from automl_imb.schema.cells import Cells
from automl_imb.schema.column import Column
from automl_imb.schema.frames import is_label
from automl_imb.schema.inference import find_columns
from automl_imb.schema.parser import Parser
from automl_imb.schema.roles import Roles
from automl_imb.schema.schema import Schema
from automl_imb.schema.table import SECONDS_A_DAY

MOST_SLICES = 100
# A column with more different numbers or dates than a year has months is cut into bands.
MOST_UNBANDED = 12
BANDS = 5
# Dates go by the shortest of these that gives few enough slices: hours, days, months, years.
CALENDAR = ("h", "D", "M", "Y")
MOST_PERIODS = 31


def slices_of(roles: Roles, source: Any, schema: Schema) -> dict[str, np.ndarray]:
    """The positions of each slice's rows, by its name. Empty cells go under ""."""
    cells = roles.cells(source, "by")
    names, codes = _bands(roles, source, cells, schema) or _values(cells)
    named = [*enumerate(names), (MISSING, "")]
    return {name: rows for code, name in named if len(rows := np.flatnonzero(codes == code))}


def _values(cells: Cells) -> tuple[list[str], np.ndarray]:
    words = [usual(spellings) for spellings in find_spellings(cells)]
    if len(words) > MOST_SLICES:
        raise InputError(f"{cells.name!r} has {len(words):,} values, and by takes {MOST_SLICES}. Group them first.")
    vocabulary = Vocabulary(words)
    return words, cells.spread(np.array([vocabulary.code(value) for value in cells.distinct], int), MISSING)


def _bands(roles: Roles, source: Any, cells: Cells, schema: Schema) -> tuple[list[str], np.ndarray] | None:
    if len(cells.distinct) <= MOST_UNBANDED:
        return None
    parser = Parser({cells.name: cells}, roles.stated)
    learnt: dict[str, Column] = {each.name: each for each in schema.columns} if is_label(source, roles.frame) else {}
    column = learnt.get(cells.name) or find_columns(parser, {})[0][cells.name]
    if column.type not in ("number", "date"):
        return None
    if column.day_first is None:
        column = replace(column, day_first=schema.spelling.day_first)
    values = parser.read(column) if cells.name in learnt or column.type == "date" else roles.numbers(source, "by")
    codes, filled = np.full(len(values), MISSING), ~np.isnan(values)
    if not filled.any():
        return [], codes
    names, codes[filled] = (_number_bands if column.type == "number" else _periods)(values[filled])
    return names, codes


def _number_bands(values: np.ndarray) -> tuple[list[str], np.ndarray]:
    """With about as many rows in each, and named by their least and greatest value."""
    edges = np.quantile(values, np.arange(1, BANDS) / BANDS, method="inverted_cdf")
    codes = np.unique_inverse(np.searchsorted(edges, values)).inverse_indices
    ends = [(band.min(), band.max()) for band in (values[codes == code] for code in range(codes.max() + 1))]
    is_short = len({f"{end:.12g}" for end in np.ravel(ends)}) == len(np.unique(ends))
    digits = 12 if is_short else 17
    return [" to ".join(dict.fromkeys(f"{end:.{digits}g}" for end in pair)) for pair in ends], codes


def _periods(seconds: np.ndarray) -> tuple[list[str], np.ndarray]:
    stamps = np.floor(seconds).astype("datetime64[s]")
    for unit in CALENDAR:
        periods, codes = np.unique_inverse(stamps.astype(f"datetime64[{unit}]"))
        if len(periods) <= MOST_PERIODS and (unit != "h" or np.ptp(seconds) < SECONDS_A_DAY):
            return [str(period) for period in periods], codes
    years, codes = _number_bands(1970.0 + periods.astype(int)[codes])
    return years, codes
