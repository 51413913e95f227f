"""Finds each column's type, and how it is written, in the training cells."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from automl_imb.errors import InputError, listing, unknown
from automl_imb.schema.categories import find_spellings, usual
from automl_imb.schema.cells import Cells
from automl_imb.schema.column import NESTED, TYPES, Column
from automl_imb.schema.dates import parse_date
from automl_imb.schema.durations import counts_minutes
from automl_imb.schema.frames import find_column
from automl_imb.schema.numbers import LARGEST_SHARE, PERCENT, SECONDS, Numbers, is_currency, parse_number
from automl_imb.schema.parser import Parser, is_gap
from automl_imb.schema.spelling import Spelling, agreed, first_known
from automl_imb.schema.text import length_in_words, words
from automl_imb.schema.values import PANDAS_GAPS, is_nested, key, written

# So many distinct values show whether a column is worth parsing whole.
SAMPLE = 200
# With fewer distinct numbers than this, words among them are values of a category.
FEWEST_AMONG_STRAYS = 10
VALUES_A_STRAY = 3
FEWEST_WITNESSES = 20
# With this many it is a measurement, even if most rows hold a word instead.
MEASURED_VALUES = 50
STRAY_ROWS = 0.1
# Strays with digits, such as "V57", make a column one of codes, unless they are as rare as slips of the hand.
FEW_SLIPS = 3
SLIP_ROWS = 0.005
# These could be multipliers or parts of codes, so they are units only if nearly every number has them.
DOUBTFUL_UNIT = re.compile(r".|bn|mn|mm|mio")
# A stray such as "1.2k" is no code.
SHORTENED = re.compile(r"\d+[.,]\d+ ?(k|m|bn|mn|mio)|\d+ ?k")
ZERO_PADDED = r"^\s*0\d+\s*$"
FRACTION = r"\d[.,:]\d"
# With fewer different values, in number or as a share of the rows, even sentences are a category.
FEWEST_TEXTS = 20
VARIED_SHARE = 0.05
SENTENCE_WORDS = 3.5
PHRASE_WORDS = 1.8
# A word such as "None" takes in a category's gaps if they are fewer than this share of its rows.
FEW_GAPS = 0.02


def find_columns(
    parser: Parser, types: Mapping[str, str], y: np.ndarray | None = None
) -> tuple[dict[str, Column], Spelling]:
    """Every column of the parser's table by name, and the spelling that they agree on.

    ``types`` overrules what the cells suggest. ``y`` keeps apart categories that only look like spellings of one.
    """
    columns = [replace(_column(parser, name, types.get(name), y), asked=name in types) for name in parser.cells]
    shown = {column.name: parser.shown(column) for column in columns if column.kind in ("number", "date")}

    def of_table(kind: str) -> Any:
        witnesses = (column for column in columns if column.kind == kind and _is_witness(parser, column))
        return agreed(each for column in witnesses for each in shown[column.name])

    stated = parser.stated
    table = Spelling(first_known(stated.decimal, of_table("number")), first_known(stated.day_first, of_table("date")))

    def spelt(column: Column) -> Column:
        if column.name not in shown:
            return column
        own = agreed(shown[column.name])
        field = "decimal" if column.kind == "number" else "day_first"
        against = own is not None and getattr(stated, field) not in (None, own)
        spelling: dict[str, Any] = {field: first_known(own, getattr(table, field))}
        return replace(column, **spelling, against_stated=against)

    return {column.name: spelt(column) for column in columns}, table


def asked_types(types: Any, frame: pd.DataFrame) -> dict[str, str]:
    """The user's ``types``, found sound, by the columns' own names."""
    if not isinstance(types, Mapping | None):
        raise InputError(f"types must be a dict from a column's name to one of {listing(TYPES)}, not {types!r}.")
    for asked in (types or {}).values():
        if key(asked) not in TYPES:
            raise unknown("type", asked, TYPES)
    return {find_column(name, frame): key(asked) for name, asked in (types or {}).items()}


def _is_witness(parser: Parser, column: Column) -> bool:
    """A few values with a comma may be no decimals but ticked options, such as "1,2", so they decide nothing."""
    cells = parser.cells[column.name]
    if column.kind != "number" or parser.shown(column) != [","]:
        return True
    return len(cells.distinct) > min(FEWEST_WITNESSES, len(cells) / 2)


def _column(parser: Parser, name: str, asked: str | None, y: np.ndarray | None) -> Column:
    cells = parser.cells[name]
    if asked == "number":
        return _number_column(parser.numbers(name), insist=True) or Column(name, "number")
    if asked == "date":
        return _date_column(parser, name) or Column(name, "date")
    if asked == "text":
        return Column(name, "text")
    if asked == "category" or isinstance(cells.dtype, pd.CategoricalDtype):
        return _category_column(cells, y)
    return _inferred(parser, cells) or _category_column(cells, y)


def _inferred(parser: Parser, cells: Cells) -> Column | None:
    """The column, unless it is a category."""
    numbers = parser.numbers(cells.name)
    if numbers.plain is not None:
        return None if _is_padded_code(cells) else _number_column(numbers)
    if cells.dtype.kind == "M" or parser.dates(cells.name).plain is not None:
        return Column(cells.name, "date")
    if any(map(is_nested, _sample(cells))):
        return Column(cells.name, NESTED)
    if _mostly(cells, _is_written_date) and (column := _date_column(parser, cells.name)):
        return column
    if _mostly(cells, _is_number) and not _is_padded_code(cells) and (column := _number_column(numbers)):
        return column
    return Column(cells.name, "text") if _is_text(cells) else None


def _number_column(numbers: Numbers, insist: bool = False) -> Column | None:
    """With ``insist``, whatever is not a number is a stray, provided that something is one."""
    cells = numbers.cells
    if numbers.plain is not None:
        unit = SECONDS if cells.dtype.kind == "m" else ""
        return Column(cells.name, "number", unit=unit, plain=not unit)
    unit = _usual_unit(numbers)
    fits = ~numbers.readings.unread & ~numbers.in_other_units(unit)
    strays = _strays(cells, fits, "number")
    worded = numbers.parsed["bounded"].any() or not (unit in ("", SECONDS, PERCENT) or is_currency(unit))
    if insist and not fits.any():
        return None
    if not insist and (not _are_few(cells, strays, fits) or (worded and fits.sum() < FEWEST_AMONG_STRAYS)):
        return None
    in_minutes = unit == SECONDS and counts_minutes([key(value) for value in cells.distinct])
    return Column(cells.name, "number", _keys(cells, strays), unit=unit, plain=False, in_minutes=in_minutes)


def _date_column(parser: Parser, name: str) -> Column | None:
    dates = parser.dates(name)
    if dates.plain is not None:
        return Column(name, "date")
    fits = ~dates.readings.unread
    strays = _strays(dates.cells, fits, "date")
    return Column(name, "date", _keys(dates.cells, strays)) if _are_few(dates.cells, strays, fits) else None


def _category_column(cells: Cells, y: np.ndarray | None) -> Column:
    rows = {usual(spellings): spellings.total() for spellings in find_spellings(cells, y)}
    gaps = len(cells) - sum(rows.values())
    # Values that were seen once say how often a new one will come (Good and Turing's estimate).
    unusual = gaps + sum(count == 1 for count in rows.values())
    gap_word = agreed(PANDAS_GAPS & rows.keys())
    if gap_word is not None and gaps <= FEW_GAPS * rows[gap_word]:
        unusual += rows[gap_word]
    else:
        gap_word = None
    variants = tuple(sorted({text for text in map(written, cells.distinct) if text not in rows}))
    gap_share = min(unusual / len(cells), 1)
    return Column(cells.name, "category", tuple(rows), gap_share, gap_word=gap_word, variants=variants)


def _usual_unit(numbers: Numbers) -> str:
    if not (units := numbers.units):
        return ""
    unit = usual(units)
    if unit == PERCENT:
        shares = numbers.readings.under(".")[numbers.parsed["unit"] == PERCENT]
        return PERCENT if np.nanmax(np.abs(shares), initial=0) <= LARGEST_SHARE else ""
    if is_currency(unit):
        return unit if sum(map(is_currency, units)) == 1 else ""
    share = units[unit] / numbers.cells.counts[~numbers.readings.unread].sum()
    return unit if share > (1 - STRAY_ROWS if DOUBTFUL_UNIT.fullmatch(unit) else STRAY_ROWS) else ""


def _strays(cells: Cells, fits: np.ndarray, among: str) -> np.ndarray:
    """Marks the values that neither fit nor stand for no value."""
    strays = ~fits
    strays[strays] = [not is_gap(cells.distinct[position], among) for position in np.flatnonzero(strays)]
    return strays


def _are_few(cells: Cells, strays: np.ndarray, fits: np.ndarray) -> bool:
    """Whether the strays are few enough to be gaps in a column of the values that fit."""
    if not strays.any():
        return bool(fits.any())
    if fits.sum() < max(FEWEST_AMONG_STRAYS, VALUES_A_STRAY * strays.sum()):
        return False
    rows = cells.counts[fits | strays].sum()
    coded = [position for position in np.flatnonzero(strays) if _is_code(key(cells.distinct[position]))]
    if cells.counts[coded].sum() > (SLIP_ROWS if len(coded) > FEW_SLIPS else STRAY_ROWS) * rows:
        return False
    return bool(cells.counts[strays].sum() < STRAY_ROWS * rows or fits.sum() >= MEASURED_VALUES)


def _is_code(stray: str) -> bool:
    return bool(re.search(r"\d", stray)) and not SHORTENED.fullmatch(stray)


def looks_measured(cells: Cells) -> bool:
    """Whether a column has many different values that are mostly numbers, and not padded as codes are."""
    return len(cells.distinct) >= MEASURED_VALUES and _mostly(cells, _is_number) and not _is_padded_code(cells)


def _is_padded_code(cells: Cells) -> bool:
    """Whether whole numbers keep leading zeros and recur, as postcodes and branch numbers do."""
    if cells.typed_numbers is not None:
        return False
    text = cells.text if cells.is_text else pa.array(map(written, cells.distinct), pa.string())

    def holds(pattern: str, part: Any = text) -> bool:
        return bool(pc.any(pc.match_substring_regex(part, pattern)).as_py())

    if holds(FRACTION, text[:SAMPLE]) or not holds(ZERO_PADDED) or holds(FRACTION):
        return False
    return bool(len(cells.distinct) <= max(cells.counts.sum() / 2, FEWEST_AMONG_STRAYS))


def _is_text(cells: Cells) -> bool:
    sample = [text for value in _sample(cells) if not is_gap(text := written(value), "text")]
    if len(cells.distinct) <= max(FEWEST_TEXTS, VARIED_SHARE * len(cells)) or not sample:
        return False
    if np.mean([length_in_words(text) for text in sample]) >= SENTENCE_WORDS:
        return True
    # Phrases that hardly recur would be of no use as a category.
    are_phrases = np.mean([_length_without_codes(text) for text in sample]) >= PHRASE_WORDS
    return bool(are_phrases and len(cells.distinct) > cells.counts.sum() / 2)


def _length_without_codes(text: str) -> float:
    lettered = [word for word in words(text) if not any(map(str.isdigit, word))]
    return min(length_in_words(text), len(lettered))


def _is_number(value: Any) -> bool:
    number = parse_number(value)
    return not (np.isnan(number.point) and np.isnan(number.comma))


def _is_written_date(value: Any) -> bool:
    """Digits alone, such as 20240131, are a date only if the user says so."""
    stamp = parse_date(value)
    return not (np.isnan(stamp.day_first) and np.isnan(stamp.month_first)) and not key(value).isdigit()


def _sample(cells: Cells) -> list[Any]:
    return cells.distinct[:: len(cells.distinct) // SAMPLE + 1]


def _mostly(cells: Cells, fits: Callable[[Any], bool]) -> bool:
    sample = [value for value in _sample(cells) if not is_gap(value, "date")]
    return sum(map(fits, sample)) > len(sample) / 2


def _keys(cells: Cells, marked: np.ndarray) -> tuple[str, ...]:
    return tuple(dict.fromkeys(key(cells.distinct[position]) for position in np.flatnonzero(marked)))
