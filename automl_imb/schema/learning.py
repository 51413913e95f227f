"""Reads the training columns, learns what only their values show, and says what was read in a way worth knowing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from automl_imb.errors import listing
from automl_imb.schema.categories import find_spellings
from automl_imb.schema.cells import Cells
from automl_imb.schema.centuries import full_year, last_year_for
from automl_imb.schema.column import Column
from automl_imb.schema.dates import years_of
from automl_imb.schema.inference import looks_measured
from automl_imb.schema.numbers import PERCENT
from automl_imb.schema.parser import Parser
from automl_imb.schema.values import BLANKS, key, tidy
from automl_imb.schema.zones import find_zone

# Below this, a column's values give no reason to expect a mark that sets off thousands.
SMALL_VALUES = 100
# A stray word that is in this share of the rows, and in this many, can carry a signal of its own.
FLAGGED_SHARE = 0.01
FLAGGED_ROWS = 5
MOST_FLAGGED = 8
SHOWN_WORDS = 10


def learn(parser: Parser, column: Column, others: Sequence[Column] = ()) -> tuple[Column, np.ndarray]:
    """The column with all that later reading needs, and its values. ``others`` are as for `Parser.read`."""
    cells = parser.cells[column.name]
    if column.type == "date":
        column = _with_century_and_zone(parser, column)
    values = parser.read(column, others)
    if column.kind == "category":
        return column, values
    gaps = column.is_empty(values)
    column = replace(column, gaps=float(gaps.mean()))
    if column.words:
        column = replace(column, flagged=_telling_words(cells, column, int(gaps.sum())))
    if column.kind == "number":
        span = (float(np.fmin.reduce(values)), float(np.fmax.reduce(values)))
        largest = max(map(abs, span))
        thousands = largest >= SMALL_VALUES or parser.stated.decimal is not None
        yes_or_no = largest == 1 and (gaps | (values == 0) | (values == 1)).all()
        column = replace(column, thousands=bool(thousands), yes_or_no=bool(yes_or_no), span=span)
    return column, values


def describe_reading(parser: Parser, column: Column) -> str | None:
    """What a user should know about how a column's cells were read."""
    cells = parser.cells[column.name]
    if column.kind == "category":
        return _describe_mixture(cells, column) or _describe_spellings(cells, column)
    if column.words:
        strays = np.array([key(value) in column.strays for value in cells.distinct])
        flags = f" The model is told which rows hold {listing(column.flagged)}." if column.flagged else ""
        return (
            f"Read {listing(column.words, SHOWN_WORDS)} as missing among the {column.type}s, in "
            f"{cells.counts[strays].sum():,} of {len(cells):,} rows: {cells.first(strays)}.{flags}"
        )
    if column.last_year and len(two_digits := parser.dates(column.name).two_digit_years):
        years = [full_year(int(year), column.last_year) for year in np.unique(two_digits)]
        return f"Read the years of two digits in {column.name!r} as {min(years)} to {max(years)}."
    if not column.plain and len(units := parser.numbers(column.name).units.keys() - {PERCENT}) > 1:
        return f"Read the amounts in {column.name!r} as they stand, although they are in {listing(sorted(units))}."
    return None


def _with_century_and_zone(parser: Parser, column: Column) -> Column:
    stamps = parser.read_stamps(column)
    two_digit_years = parser.dates(column.name).two_digit_years
    full_years = years_of(stamps.clock) if len(two_digit_years) < len(stamps.clock) / 2 else np.empty(0)
    column = replace(column, last_year=last_year_for(full_years, two_digit_years))
    if len(two_digit_years):
        stamps = parser.read_stamps(column)
    return replace(column, zone=find_zone(*stamps, parser.cells[column.name].dtype))


def _telling_words(cells: Cells, column: Column, gaps: int) -> tuple[str, ...]:
    """The common stray words. One that is the column's only kind of gap is already told by the gap."""
    rows = dict.fromkeys(column.words, 0)
    for value, count in zip(cells.distinct, cells.counts.tolist(), strict=True):
        if (word := key(value)) in rows:
            rows[word] += count
    common = [word for word in rows if max(FLAGGED_SHARE * len(cells), FLAGGED_ROWS) <= rows[word] < gaps]
    return tuple(sorted(common, key=rows.__getitem__, reverse=True)[:MOST_FLAGGED])


def _describe_mixture(cells: Cells, column: Column) -> str | None:
    if column.asked or isinstance(cells.dtype, pd.CategoricalDtype) or not looks_measured(cells):
        return None
    return (
        f"Read {column.name!r} as categories although most of its values are numbers, since they are mixed with codes "
        "or units. If it is a measurement, write it in one unit."
    )


def _describe_spellings(cells: Cells, column: Column) -> str | None:
    if len(cells.distinct) == len(column.words) or len({*map(tidy, cells.distinct)} - BLANKS) == len(column.words):
        return None
    example = next(spellings for spellings in find_spellings(cells) if len(spellings) > 1)
    return f"Joined spellings in {column.name!r}: {listing(example)}, for one, are the same category."
