"""Reads numbers as people and programs write them."""

import math
import re
import unicodedata
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from automl_imb.schema.cells import Cells
from automl_imb.schema.durations import parse_seconds, typed_seconds
from automl_imb.schema.spelling import Readings, agreed
from automl_imb.schema.values import key

SECONDS = "seconds"
PERCENT = "%"
# In a column of percentages up to this, a larger bare number has lost its sign, and would count a hundredfold.
LARGEST_SHARE = 1.5
CURRENCY = re.compile(
    r" ?((?<![a-z])(?:us|[achnrs]|hk|nz|mx)\$|[$€£¥₹₩₽₺₪₫฿]"
    r"|(?<![a-z])(?:rs\.?|kr\.?|usd|eur|gbp|chf|jpy|cny|inr|aud|cad|brl|sek|pln)(?![a-z])) ?"
)
SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '\u2019](?=\d{3})")
AMOUNT = re.compile(
    r"'?(?P<bound>[<>]=?|[≤≥~])? ?(?P<bracket>\()?(?P<sign>[+-])?"
    r"(?P<digits>[0-9.,]*[0-9][.,]?)(?P<exponent>e[+-]?[0-9]+)?(?P<after>[+-])?"
    r" ?(?P<unit>%|(?:[^\W\d_]|°)[\w/.°]{0,11}(?: [a-z]{1,3})?)?(?(bracket)\))"
)
DIGITS = {
    ".": re.compile(r"(\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?|\.\d+"),
    ",": re.compile(r"(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+"),
}
THOUSANDS = {".": ",", ",": "."}
# A large column's values of this form are converted by Arrow, which saves most of the time.
COMMON_FORM = r"^(?P<sign>-?)(?P<unit>[$€£]?)(?P<digits>[0-9.,]*[0-9])$"
MANY_VALUES = 500
# So many different values with a mark and without one show what the mark is for.
FEWEST_GROUPED = 20
FEWEST_BARE = 5
# Whole numbers, and those whose point could set off thousands.
UNTELLING = r"^[+-]?(\d+|[1-9]\d{0,2}\.\d{3})$"
NAMED = {"true": 1.0, "false": 0.0} | {
    sign + word: float(sign + word) for sign in ("", "+", "-") for word in ("inf", "infinity")
}
# "<0.5" lies this share below 0.5, so that it stays apart from a measured 0.5.
BEYOND_BOUND = 0.01


class Number(NamedTuple):
    """A value's reading if a point marks decimals, its reading if a comma does, and what is written beside it."""

    point: float
    comma: float
    unit: str = ""
    bounded: bool = False


RECORD = np.dtype([("point", float), ("comma", float), ("unit", object), ("bounded", bool)])
NOT_A_NUMBER = Number(math.nan, math.nan)


class Numbers:
    """A column's cells as numbers, parsed when first needed."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells

    @cached_property
    def plain(self) -> np.ndarray | None:
        """A number a row, if all are typed or are written as programs write them."""
        if not self.cells.is_text:
            return self.cells.typed_numbers
        with suppress(pa.ArrowInvalid):
            self.cells.text[:20].cast(pa.float64())  # Failing on a whole column is slow.
            return self.cells.text.cast(pa.float64()).to_numpy(zero_copy_only=False)
        return None

    @cached_property
    def parsed(self) -> np.ndarray:
        """A record with the fields of `Number` for each distinct value."""
        values = self.cells.distinct
        if not self.cells.is_text or len(values) < MANY_VALUES:
            return np.array([parse_number(value) for value in values], RECORD)
        parsed = _parse_common(values)
        for position in np.flatnonzero(np.isnan(parsed["point"]) & np.isnan(parsed["comma"])):
            parsed[position] = parse_number(values[position])
        return parsed

    @cached_property
    def readings(self) -> Readings:
        return Readings({".": self.parsed["point"], ",": self.parsed["comma"]}, self.cells.counts)

    @cached_property
    def units(self) -> Counter[str]:
        """The rows that have each unit."""
        rows = Counter[str]()
        worded = np.flatnonzero(self.parsed["unit"] != "")
        for unit, count in zip(self.parsed["unit"][worded], self.cells.counts[worded].tolist(), strict=True):
            rows[unit] += count
        return rows

    def in_other_units(self, expected: str) -> np.ndarray:
        """Marks the distinct values whose unit is not the column's.

        A currency, % or typed duration fits a column that names none.
        """
        others = np.zeros(len(self.parsed), bool)
        for unit in set(self.parsed["unit"]) - {"", expected}:
            if expected or not (is_currency(unit) or unit == PERCENT or self._are_typed(unit)):
                others |= self.parsed["unit"] == unit
        return others

    def _are_typed(self, unit: str) -> bool:
        return not any(
            isinstance(self.cells.distinct[each], str) for each in np.flatnonzero(self.parsed["unit"] == unit)
        )

    @cached_property
    def shown(self) -> list[str]:
        """As `Readings.shown`. A plain column needs no parsing for that."""
        if self.plain is None:
            return self.readings.shown or self._shown_by_grouping()
        if not self._has_point:
            return []
        parts = (self.cells.text[:50], self.cells.text)
        untelling = all(pc.all(pc.match_substring_regex(part, UNTELLING), min_count=0).as_py() for part in parts)
        return self._shown_by_grouping() if untelling else ["."]

    def _shown_by_grouping(self) -> list[str]:
        """Among 87 and 999, a mark that always has three digits after it, as in 1.243, sets off thousands."""
        point, comma = self.readings.by_spelling.values()
        bare = point[point == comma]
        if self.readings.open.sum() < FEWEST_GROUPED or len(bare) < FEWEST_BARE or np.abs(bare).max() >= 1000:
            return []
        larger = agreed(np.where(np.abs(point) > np.abs(comma), ".", ",")[self.readings.open].tolist())
        return [larger] if larger else []

    def plain_under(self, decimal: str | None) -> np.ndarray | None:
        """`plain`, if the column's own cells bear that reading out, in a table that has this decimal mark."""
        if self.plain is None or (decimal != "," and self.shown == ["."]) or not self._has_point:
            return self.plain
        return None

    @cached_property
    def _has_point(self) -> bool:
        parts = (self.cells.text[:50], self.cells.text) if self.cells.is_text else ()
        return any(pc.any(pc.match_substring(part, ".")).as_py() for part in parts)


def parse_number(value: Any) -> Number:
    """A typed number is taken as it is; only text is parsed."""
    if not isinstance(value, str | bytes):
        return _typed(value)
    text = key(value)
    if not text.isascii():
        text = "".join(str(unicodedata.decimal(character, character)) for character in text).replace("\u2212", "-")
    if text in NAMED:
        return Number(NAMED[text], NAMED[text])
    if (seconds := parse_seconds(text)) is not None:
        return Number(seconds, seconds, SECONDS)
    return _amount(text)


def is_currency(unit: str) -> bool:
    return CURRENCY.fullmatch(unit) is not None


def _parse_common(texts: list[str]) -> np.ndarray:
    """What `parse_number` gives for the texts of `COMMON_FORM`, and no reading for the others."""
    sign, unit, digits = pc.extract_regex(pa.array(texts), COMMON_FORM).flatten()
    signs = np.where(pc.equal(sign, "-").fill_null(False), -1, 1)
    parsed = np.zeros(len(texts), RECORD)
    parsed["unit"] = unit.fill_null("").to_numpy(zero_copy_only=False)
    for field, decimal in (("point", "."), ("comma", ",")):
        fitting = pc.if_else(pc.match_substring_regex(digits, f"^({DIGITS[decimal].pattern})$"), digits, None)
        ungrouped = pc.replace_substring(pc.replace_substring(fitting, THOUSANDS[decimal], ""), ",", ".")
        parsed[field] = signs * ungrouped.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return parsed


def _typed(value: Any) -> Number:
    if (seconds := typed_seconds(value)) is not None:
        return Number(seconds, seconds, SECONDS)
    if isinstance(value, Real | Decimal | np.bool_):
        with suppress(OverflowError):
            return Number(float(value), float(value))
    return NOT_A_NUMBER


def _amount(text: str) -> Number:
    currency = CURRENCY.search(text)
    found = AMOUNT.fullmatch(SPACED_THOUSANDS.sub("", CURRENCY.sub("", text)))
    if found is None:
        return NOT_A_NUMBER
    unit = found["unit"] or (currency[1] if currency else "")
    if len(unit) > 2:
        unit = unit.removesuffix("s")
    bounded = bool(found["bound"]) or found["after"] == "+"
    return Number(_value(found, "."), _value(found, ","), unit, bounded)


def _value(found: re.Match[str], decimal: str) -> float:
    if not DIGITS[decimal].fullmatch(found["digits"]):
        return math.nan
    digits = found["digits"].replace(THOUSANDS[decimal], "").replace(",", ".")
    value = float(digits + (found["exponent"] or ""))
    if found["bracket"] or "-" in (found["sign"], found["after"]):
        value = -value
    if found["unit"] == PERCENT:
        value /= 100
    if found["bound"] in ("<", ">"):
        step = BEYOND_BOUND * (abs(value) or 1)
        value += step if found["bound"] == ">" else -step
    return value
