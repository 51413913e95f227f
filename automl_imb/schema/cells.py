"""Reads numbers, dates and categories out of cells, however they are spelt."""

import unicodedata
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from automl_imb.errors import InputError

BLANKS = ("", "?")
# These mean "no value" only among numbers and dates. As a category or a label, each is a value.
NO_VALUE = (*BLANKS, "na", "n/a", "n.a.", "#n/a", "nan", "nat", "null", "<null>", "<na>", "none", "-", "--", ".")
NUMBER = {
    ".": r"[+-]?((\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?|\.\d+)(e[+-]?\d+)?|[+-]?inf(inity)?",
    ",": r"[+-]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)(e[+-]?\d+)?|[+-]?inf(inity)?",
}
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
CLOCK = r"([ t,]+\d{1,2}:\d\d.*)?"
YEAR_LAST = r"(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d\d)" + CLOCK
OTHER_DATES = (
    rf"(\d{{4}}[./-]\d{{1,2}}[./-]\d{{1,2}}|([a-z]+,? )?(\d{{1,2}}(st|nd|rd|th|\.)?[ /-]?{MONTH}"
    rf"|{MONTH}[ /-]?\d{{1,2}}(st|nd|rd|th)?),?[ /-]?(\d{{4}}|\d\d)){CLOCK}"
)


@dataclass(frozen=True)
class Spelling:
    """What the cells alone may leave open: the decimal mark, and whether 01/02/2024 starts with the day."""

    decimal: str | None = None
    day_first: bool | None = None


UNSTATED = Spelling()


def key(value: Any) -> str:
    """One spelling for all the ways to write a name, a label or a category."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    text = " ".join(unicodedata.normalize("NFKC", str(value)).split()).casefold()
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdecimal() else text


def place(cells: pd.Series, position: int) -> str:
    """Where a cell is and what it holds, for a message."""
    where = f"{cells.index.name or 'row'} {cells.index[position]}"
    return f"column {cells.name!r}, {where} holds {str(cells.iloc[position]).strip()[:40]!r}"


def plain_numbers(cells: pd.Series) -> np.ndarray | None:
    """The column as floats, if it is numeric or is all written as programs write numbers."""
    if pd.api.types.is_numeric_dtype(cells.dtype):
        return cells.to_numpy(float, na_value=np.nan)
    if isinstance(cells.dtype, pd.StringDtype):
        with suppress(pa.ArrowInvalid):
            pa.array(cells.iloc[:20]).cast(pa.float64())  # Failing on a whole column is slow.
            return pa.array(cells.mask(cells == "")).cast(pa.float64()).to_numpy(zero_copy_only=False)
    if cells.dtype.kind == "m":
        return cells.dt.total_seconds().to_numpy(float)
    return None


class Words:
    """A column as its distinct values, so that each is parsed once."""

    def __init__(self, cells: pd.Series) -> None:
        self.cells = cells
        self.codes, distinct = pd.factorize(cells.astype("str") if cells.dtype == object else cells)
        text = pd.Series(distinct).astype("str")
        self.distinct = (text if text.str.isascii().all() else text.str.normalize("NFKC")).str.strip().str.lower()

    @cached_property
    def filled(self) -> np.ndarray:
        return ~self.distinct.isin(NO_VALUE).to_numpy()

    def spread(self, values: np.ndarray, missing: Any = np.nan) -> np.ndarray:
        """From one value a distinct word to one a row."""
        return np.append(values, missing)[self.codes]

    def first(self, marked: np.ndarray) -> str:
        return place(self.cells, int(self.spread(marked, False).argmax()))

    def numbers(self, decimal: str) -> np.ndarray:
        """Each distinct value as a number, or NaN."""
        text = self.distinct.replace({"true": "1", "false": "0"}).str.replace("\u2212", "-")
        text = text.str.replace("(\\d)[ '\u00a0\u202f\u2019](\\d{3})", r"\1\2", regex=True)
        text = text.str.replace("[ '\u00a0\u202f]*[$€£¥][ \u00a0]*|^'", "", regex=True)
        text = text.str.replace(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", regex=True)
        percent = text.str.endswith("%").to_numpy()
        text = text.str.rstrip("% \u00a0")
        digits = text.str.replace("," if decimal == "." else ".", "").str.replace(",", ".")
        valid = text.str.fullmatch(NUMBER[decimal]) & text.str.isascii()
        return digits.where(valid).astype(float).to_numpy() / np.where(percent, 100, 1)

    def look_like_dates(self) -> np.ndarray:
        return self.distinct.str.fullmatch(f"{YEAR_LAST}|{OTHER_DATES}").to_numpy()

    def day_first(self) -> bool | None:
        """The order of day and month, if the values settle it."""
        parts = self._year_last()
        day_first, month_first = (parts[0] > 12).to_numpy(), (parts[1] > 12).to_numpy()
        if day_first.any() and month_first.any():
            raise InputError(f"Dates are written in two orders: {self.first(day_first)}, {self.first(month_first)}.")
        return True if day_first.any() else False if month_first.any() else None

    def dates(self, day_first: bool | None) -> np.ndarray:
        """Each distinct value as seconds since 1970, or NaN."""
        parts, text = self._year_last(), self.distinct.where(self.look_like_dates()).str.upper()
        if (year_last := parts[0].notna()).any():
            if day_first is None and (open_ := year_last & (parts[0] != parts[1])).any():
                raise InputError(
                    f"The day or the month could come first: {self.first(open_.to_numpy())}. "
                    "Pass --day-first or --month-first (day_first=True or False)."
                )
            day, month = (parts[0], parts[1]) if day_first else (parts[1], parts[0])
            year = parts[2] + np.select([parts[2] < 69, parts[2] < 100], [2000, 1900])
            iso = [each.astype("Int64").astype("str").str.zfill(2) for each in (year, month, day)]
            text = text.mask(year_last, iso[0] + "-" + iso[1] + "-" + iso[2] + parts[3].fillna("").str.upper())
        stamps = seconds(pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True))
        if (rest := np.isnan(stamps) & text.notna().to_numpy()).any():
            with warnings.catch_warnings(action="ignore"):
                stamps[rest] = seconds(pd.to_datetime(text[rest], format="mixed", errors="coerce", utc=True))
        return stamps

    def _year_last(self) -> pd.DataFrame:
        return self.distinct.str.extract(f"^{YEAR_LAST}$").astype({0: float, 1: float, 2: float, 3: "str"})


def seconds(stamps: pd.Series) -> np.ndarray:
    """Seconds since 1970. Stamps with a time zone count in UTC."""
    return (pd.to_datetime(stamps, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy(float, copy=True)
