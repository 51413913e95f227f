"""Reads numbers as people and programs write them."""

import math
import re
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
from automl_imb.schema.spelling import Readings
from automl_imb.schema.values import key

SECONDS = "seconds"
CURRENCY = re.compile(r" ?([$€£¥₹₩₽₺₪₫฿]|(?<![a-z])(?:usd|eur|gbp|chf|jpy|cny|inr|aud|cad|brl|sek|pln)(?![a-z])) ?")
SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '\u2019](?=\d{3})")
AMOUNT = re.compile(
    r"'?(?P<bound>[<>]=?|[≤≥~])? ?(?P<bracket>\()?(?P<sign>[+-])?"
    r"(?P<digits>[0-9.,]*[0-9][.,]?)(?P<exponent>e[+-]?[0-9]+)?(?P<after>[+-])?"
    r" ?(?P<unit>%|(?:[^\W\d_]|°)[\w/.°]{0,11})?(?(bracket)\))"
)
DIGITS = {
    ".": re.compile(r"(\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?|\.\d+"),
    ",": re.compile(r"(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+"),
}
# The commonest forms, which need none of the patterns above. A mark before exactly three digits is not among them.
SIMPLE = re.compile(r"-?[0-9]+(?:([.,])(?:[0-9]{1,2}|[0-9]{4,}))?")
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
    def parsed(self) -> list[Number]:
        return [parse_number(value) for value in self.cells.distinct]

    @cached_property
    def readings(self) -> Readings:
        point = np.array([number.point for number in self.parsed], float)
        comma = np.array([number.comma for number in self.parsed], float)
        return Readings({".": point, ",": comma}, self.cells.counts)

    @cached_property
    def shown(self) -> list[str]:
        """As `Readings.shown`. A plain column needs no parsing for that."""
        if self.plain is None:
            return self.readings.shown
        if not self.cells.is_text:
            return []
        text = self.cells.text
        tells = any(
            not pc.all(pc.match_substring_regex(part, UNTELLING), min_count=0).as_py() for part in (text[:50], text)
        )
        return ["."] if tells else []

    def plain_under(self, decimal: str | None) -> np.ndarray | None:
        """`plain`, if the column's own cells bear that reading out, in a table that has this decimal mark."""
        if self.plain is None or not self.cells.is_text:
            return self.plain
        if decimal != "," and self.shown:
            return self.plain
        return None if pc.any(pc.match_substring(self.cells.text, ".")).as_py() else self.plain


def parse_number(value: Any) -> Number:
    """A typed number is taken as it is; only text is parsed."""
    if not isinstance(value, str | bytes):
        return _typed(value)
    text = value if isinstance(value, str) else ""
    if simple := SIMPLE.fullmatch(text):
        number = float(text.replace(",", "."))
        return Number(math.nan if simple[1] == "," else number, math.nan if simple[1] == "." else number)
    text = key(value).replace("\u2212", "-")
    if text in NAMED:
        return Number(NAMED[text], NAMED[text])
    if (seconds := parse_seconds(text)) is not None:
        return Number(seconds, seconds, SECONDS)
    return _amount(text)


def is_currency(unit: str) -> bool:
    return CURRENCY.fullmatch(unit) is not None


def _typed(value: Any) -> Number:
    if (seconds := typed_seconds(value)) is not None:
        return Number(seconds, seconds)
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
    if unit == "%":
        unit = ""
    elif len(unit) > 2:
        unit = unit.removesuffix("s")
    bounded = bool(found["bound"]) or found["after"] == "+"
    return Number(_value(found, "."), _value(found, ","), unit, bounded)


def _value(found: re.Match[str], decimal: str) -> float:
    if not DIGITS[decimal].fullmatch(found["digits"]):
        return math.nan
    digits = found["digits"].replace("," if decimal == "." else ".", "").replace(",", ".")
    value = float(digits + (found["exponent"] or ""))
    if found["bracket"] or "-" in (found["sign"], found["after"]):
        value = -value
    if found["unit"] == "%":
        value /= 100
    if found["bound"] in ("<", ">"):
        step = BEYOND_BOUND * (abs(value) or 1)
        value += step if found["bound"] == ">" else -step
    return value
