"""Reads dates as people and programs write them: the time on the clock, and that clock's offset from UTC."""

import math
import re
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from automl_imb.schema.cells import Cells
from automl_imb.schema.centuries import LAST_YEAR_BESIDE_A_NAME, LAST_YEAR_IN_DIGITS, full_year
from automl_imb.schema.durations import DAY, hour_of_day
from automl_imb.schema.spelling import Readings
from automl_imb.schema.values import key
from automl_imb.schema.zones import ZONE, offset_of

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = rf"(?P<name>{'|'.join(MONTHS)})[a-z]*\.?"
WEEKDAY = r"(?:[a-z]+\.?,? )?"
DAY_OF_MONTH = r"(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?"
YEAR = r"(?P<year>\d{4}|\d\d)"
FRACTION = r"(?:[.,](?P<fraction>\d+))?"
CLOCK = (
    rf"(?P<hour>\d{{1,2}})(?P<mark>[:.])(?P<minute>\d\d?)(?:(?P=mark)(?P<second>\d\d?){FRACTION})?"
    rf"(?: ?(?P<half>[ap])\.?m\.?(?![a-z]))?{ZONE}"
)
TIME = rf"(?:(?:[ t,:_-]+| at ){CLOCK})?"
COMPACT_TIME = rf"(?:[t _]?(?P<hour>\d\d)(?P<minute>\d\d)(?:(?P<second>\d\d){FRACTION})?{ZONE})?"
# "either" and "other" are the day and the month, in an order that the form does not give.
FORMS = [
    re.compile(form)
    for form in (
        rf"(?P<year>\d{{4}})[./年-] ?(?P<month>\d{{1,2}})[./月-] ?(?P<day>\d{{1,2}})[日.]?{TIME}",
        rf"(?P<year>\d{{4}})-(?P<month>\d\d)-(?P<day>\d\d)[t ](?P<hour>\d\d){ZONE}",
        rf"{WEEKDAY}(?P<either>\d{{1,2}})[./-] ?(?P<other>\d{{1,2}})[./-] ?{YEAR}{TIME}",
        rf"{WEEKDAY}{DAY_OF_MONTH}[ /-]?{MONTH},?[ /-]?{YEAR}{TIME}",
        rf"{WEEKDAY}{MONTH}[ /-]?{DAY_OF_MONTH}(?:,? |[,/-]){YEAR}{TIME}",
        rf"(?P<year>\d{{4}})[ /-]{MONTH}[ /-]{DAY_OF_MONTH}{TIME}",
        rf"{WEEKDAY}{MONTH} {DAY_OF_MONTH} {CLOCK} (?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}})(?P<month>\d\d)(?P<day>\d\d){COMPACT_TIME}",
        r"(?P<year>(?:19|20)\d\d)(?:-(?P<month>\d\d)|[ -]?q(?P<quarter>[1-4]))",
        rf"{MONTH}[ /-]?(?P<year>\d{{4}})",
        r"(?P<month>\d\d?)[/-](?P<year>(?:19|20)\d\d)",
    )
]
# What databases write for no date.
ZERO_DATE = re.compile(r"(0{1,4}[./-]00?[./-]0{1,4}|0{8})([ t][0:.]+z?)?")
ISO_OFFSET = r"(Z|[+-]\d\d:?\d\d)$"
EPOCH = date(1970, 1, 1).toordinal()
MICROSECONDS = 1_000_000


class Stamp(NamedTuple):
    """Seconds since 1970 on the value's own clock, under each order of day and month, and its offset or NaN."""

    day_first: float
    month_first: float
    offset: float = math.nan
    two_digit_year: float = math.nan


class Stamps(NamedTuple):
    """For each row, seconds since 1970 on its own clock, and that clock's offset from UTC or NaN."""

    clock: np.ndarray
    offset: np.ndarray


NOT_A_DATE = Stamp(math.nan, math.nan)


class Dates:
    """A column's cells as dates, parsed when first needed. ``last_year`` is as in `Column`."""

    def __init__(self, cells: Cells, last_year: int | None = None) -> None:
        self.cells = cells
        self.last_year = last_year

    @cached_property
    def plain(self) -> Stamps | None:
        """The rows' stamps, if all are typed or are written as ISO 8601 has it."""
        if self.cells.dtype.kind == "M":
            return _typed_column(self.cells.content)
        if self.cells.is_text:
            with suppress(pa.ArrowInvalid):
                _iso_column(self.cells.text[:20])  # Failing on a whole column is slow.
                return _iso_column(self.cells.text)
        return None

    @cached_property
    def parsed(self) -> np.ndarray:
        """A `Stamp` for each distinct value."""
        return np.array([parse_date(value, self.last_year) for value in self.cells.distinct], float).reshape(
            -1, len(NOT_A_DATE)
        )

    @cached_property
    def readings(self) -> Readings:
        return Readings({True: self.parsed[:, 0], False: self.parsed[:, 1]}, self.cells.counts)

    @property
    def offsets(self) -> np.ndarray:
        return self.parsed[:, 2]

    @property
    def two_digit_years(self) -> np.ndarray:
        """For each row that has one."""
        years = self.cells.spread(self.parsed[:, 3]) if self.plain is None else np.empty(0)
        return years[~np.isnan(years)]

    @property
    def shown(self) -> list[bool]:
        """As `Readings.shown`."""
        return self.readings.shown if self.plain is None else []


def parse_date(value: Any, last_year: int | None = None) -> Stamp:
    """A typed date is taken as it is; only text, or a whole number such as 20240131, is parsed."""
    if isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    elif isinstance(value, pd.Period):
        value = value.start_time
    if isinstance(value, date):
        return _typed(value)
    text = key(value)
    for form in FORMS:
        if found := form.fullmatch(text):
            return _stamp(found.groupdict(), last_year)
    return NOT_A_DATE


def years_of(clock: np.ndarray) -> np.ndarray:
    """The year of each stamp that is not missing."""
    return clock[~np.isnan(clock)].astype(np.int64).astype("datetime64[s]").astype("datetime64[Y]").astype(int) + 1970


def is_zero_date(value: Any) -> bool:
    return ZERO_DATE.fullmatch(key(value)) is not None


def _typed(value: date) -> Stamp:
    if not isinstance(value, datetime):
        clock = _clock(value.year, value.month, value.day, 0)
        return Stamp(clock, clock)
    seconds = value.hour * 3600 + value.minute * 60 + value.second
    clock = _clock(value.year, value.month, value.day, seconds * MICROSECONDS + value.microsecond)
    offset = value.utcoffset()
    return Stamp(clock, clock, math.nan if offset is None else offset.total_seconds())


def _stamp(parts: dict[str, Any], last_year: int | None) -> Stamp:
    year = int(parts["year"])
    two_digits = math.nan
    if len(parts["year"]) == 2:
        two_digits = year
        year = full_year(year, last_year or (LAST_YEAR_IN_DIGITS if "either" in parts else LAST_YEAR_BESIDE_A_NAME))
    microseconds = _time_of_day(parts) if parts.get("hour") else 0
    if microseconds is None:
        return NOT_A_DATE
    if "either" in parts:
        either, other = int(parts["either"]), int(parts["other"])
        day_first = _clock(year, other, either, microseconds)
        month_first = _clock(year, either, other, microseconds)
    else:
        day_first = month_first = _clock(year, _month(parts), int(parts.get("day") or 1), microseconds)
    return Stamp(
        day_first, month_first, offset_of(parts, month_first if math.isnan(day_first) else day_first), two_digits
    )


def _month(parts: dict[str, Any]) -> int:
    if parts.get("name"):
        return MONTHS.index(parts["name"]) + 1
    return int(parts["month"]) if parts["month"] else 3 * int(parts["quarter"]) - 2


def _time_of_day(parts: dict[str, Any]) -> int | None:
    """In microseconds, or ``None`` if there is no such time."""
    minute, second = int(parts.get("minute") or 0), int(parts.get("second") or 0)
    seconds = hour_of_day(int(parts["hour"]), parts.get("half")) * 3600 + minute * 60 + second
    if minute > 59 or second > 60 or seconds > DAY:
        return None
    return seconds * MICROSECONDS + int((parts.get("fraction") or "")[:6].ljust(6, "0"))


def _clock(year: int, month: int, day: int, microseconds: int) -> float:
    try:
        days = date(year, month, day).toordinal() - EPOCH
    except ValueError:
        return math.nan
    return float(days * DAY * MICROSECONDS + microseconds) / MICROSECONDS


def _typed_column(stamps: pd.Series) -> Stamps:
    if stamps.dt.tz is None:
        return Stamps(_seconds(stamps), np.full(len(stamps), np.nan))
    return _zoned(_seconds(stamps.dt.tz_localize(None)), _seconds(stamps.dt.tz_convert(None)))


def _iso_column(text: Any) -> Stamps:
    with suppress(pa.ArrowInvalid):
        text[:20].cast(pa.timestamp("us"))
        return Stamps(_seconds(text.cast(pa.timestamp("us"))), np.full(len(text), np.nan))
    instants = text.cast(pa.timestamp("us", "UTC")).cast(pa.timestamp("us"))
    clocks = pc.replace_substring_regex(text, ISO_OFFSET, "").cast(pa.timestamp("us"))
    return _zoned(_seconds(clocks), _seconds(instants))


def _zoned(clock: np.ndarray, instant: np.ndarray) -> Stamps:
    return Stamps(clock, (clock - instant).round())


def _seconds(stamps: Any) -> np.ndarray:
    stamps = np.asarray(stamps).astype("datetime64[us]")
    return np.where(np.isnat(stamps), np.nan, stamps.astype(np.int64) / MICROSECONDS)
