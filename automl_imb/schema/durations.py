"""Reads lengths of time, and times of day, as seconds."""

import re
from collections.abc import Sequence
from datetime import time, timedelta
from typing import Any

import numpy as np

from automl_imb.schema.values import key

DAY = 86_400
HOURS_A_DAY = 24
CLOCK = re.compile(
    r"(?:(?P<days>-?\d+) days?,? ?\+?)?"
    r"(?:(?P<minus>-)?(?P<hours>\d+):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:[.,]\d+)?))?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?)?"
)
ISO = re.compile(r"(-)?p(?=t?-?\d)(?:(-?\d+)d)?(?:t(?:(\d+)h)?(?:(\d+)m)?(?:(\d+(?:\.\d+)?)s)?)?")
# Two parts or more, as in "19h 27m". One alone is a number with a unit.
LETTERED = re.compile(r"(?=\d+ ?[a-z]+ ?\d)(?:(\d+) ?d ?)?(?:(\d+) ?h ?)?(?:(\d+) ?m(?:in)? ?)?(?:(\d+) ?s)?")
# Hours and minutes, or minutes and seconds.
TWO_PARTS = re.compile(r"(\d+):\d\d")
ISO_UNITS = (DAY, 3600, 60, 1)
# "m" is left out, since it could mean minutes or months.
UNITS = {
    name: seconds
    for seconds, names in {
        1: "s sec second",
        60: "min minute",
        3600: "h hr hour",
        DAY: "d day",
        7 * DAY: "w week",
    }.items()
    for name in names.split()
}
LENGTH = re.compile(rf"(\d+(?:\.\d+)?) ?({'|'.join(UNITS)})s?")


def typed_seconds(value: Any) -> float | None:
    """A typed duration, or a typed time of day counted from midnight."""
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, np.timedelta64):
        return float(value / np.timedelta64(1, "s"))
    if isinstance(value, time):
        return parse_seconds(key(value.replace(tzinfo=None)))
    return None


def parse_seconds(text: str) -> float | None:
    """Lower-case text such as "17:30", "5:30 pm", "2 days 01:00:00" or "p2dt1h"."""
    if found := ISO.fullmatch(text):
        minus, *parts = found.groups()
        total = sum(float(part or 0) * unit for part, unit in zip(parts, ISO_UNITS, strict=True))
        return -total if minus else total
    if found := LETTERED.fullmatch(text):
        return sum(float(part or 0) * unit for part, unit in zip(found.groups(), ISO_UNITS, strict=True))
    if not text or not (found := CLOCK.fullmatch(text)):
        return None
    hours = hour_of_day(int(found["hours"] or 0), found["half"])
    clock = hours * 3600 + int(found["minutes"] or 0) * 60 + float((found["seconds"] or "0").replace(",", "."))
    return int(found["days"] or 0) * DAY + (-clock if found["minus"] else clock)


def length_in_seconds(setting: Any) -> float | None:
    """A length of time that a user has set: a typed duration, or text such as "7d" or "12 hours"."""
    if not isinstance(setting, str):
        return typed_seconds(setting)
    found = LENGTH.fullmatch(key(setting))
    return float(found[1]) * UNITS[found[2]] if found else None


def counts_minutes(texts: Sequence[str]) -> bool:
    """Whether "59:59" is minutes and seconds in a column that goes on with "1:00:00", as logs of calls do."""
    leading = [int(found[1]) for text in texts if (found := TWO_PARTS.fullmatch(text))]
    return bool(leading) and HOURS_A_DAY < max(leading) < 60 and any(text.count(":") == 2 for text in texts)


def hour_of_day(hour: int, half: str | None) -> int:
    """``half`` is "a" or "p" on a twelve-hour clock."""
    if half is None or hour > 12:
        return hour
    return hour % 12 + (12 if half == "p" else 0)
