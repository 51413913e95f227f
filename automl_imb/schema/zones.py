"""Time zones: how they are written, which one a column is in, and what its clocks showed."""

import math
import zoneinfo
from datetime import datetime, timedelta, timezone
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

HOUR = 3600
ZONE = (
    r"(?: ?(?P<zone>[a-z]{1,5}|[a-z]+/[a-z_/]+)?"
    r"(?: ?(?P<sign>[+-])(?P<hours>\d{1,2})(?::?(?P<minutes>\d\d))?)?"
    r"(?: [a-z]{3,5}| ?[(\[].*[)\]])?)"
)
# Hours east of UTC. A name with several common meanings, such as IST, counts as no zone: its clock is still read.
NAMED_OFFSETS = {
    name: hours
    for hours, names in {
        -10: "hst",
        -9: "akst",
        -8: "pst akdt",
        -7: "mst pdt",
        -6: "cst mdt",
        -5: "est cdt",
        -4: "edt",
        0: "z ut utc gmt wet",
        1: "cet bst west",
        2: "cest eet sast",
        3: "eest msk",
        8: "hkt sgt awst",
        9: "jst kst",
        10: "aest",
        11: "aedt",
        12: "nzst",
        13: "nzdt",
    }.items()
    for name in names.split()
}
# Enough stamps to tell one zone's summer time from another's.
TELLING_STAMPS = 200
# Zones have no rules for placeholder dates such as 9999-12-31, so those take the offset at these ends.
RULED_SECONDS = (-2e9, 4e9)


def offset_of(parts: dict[str, Any], clock: float) -> float:
    """Seconds east of UTC, from the groups of `ZONE`, or NaN. "UTC+09:00" is nine hours ahead of UTC."""
    if parts.get("sign"):
        seconds = int(parts["hours"]) * HOUR + int(parts["minutes"] or 0) * 60
        return -seconds if parts["sign"] == "-" else seconds
    name = parts.get("zone") or ""
    if "/" in name and name in _places() and not math.isnan(clock):
        local = datetime(1970, 1, 1) + timedelta(seconds=min(max(clock, RULED_SECONDS[0]), RULED_SECONDS[1]))
        return (zoneinfo.ZoneInfo(_places()[name]).utcoffset(local) or timedelta()).total_seconds()
    return NAMED_OFFSETS.get(name, math.nan) * HOUR


def find_zone(clock: np.ndarray, offset: np.ndarray, dtype: Any) -> str | None:
    """The one zone that all the stamps with an offset are in, if there is one."""
    if name := getattr(getattr(dtype, "tz", None), "key", None):
        return str(name)
    zoned = ~np.isnan(clock + offset)
    offsets = np.unique(offset[zoned])
    if len(offsets) == 1 and abs(offsets[0]) < 24 * HOUR and not offsets[0] % 60:
        return str(timezone(timedelta(seconds=offsets[0])))
    if len(offsets) == 2 and offsets[1] - offsets[0] == HOUR:
        return _with_summer_time((clock - offset)[zoned], offset[zoned])
    return None


def local_clock(clock: np.ndarray, offset: np.ndarray, zone: str | None) -> np.ndarray:
    """The stamps on the clock that a model has learnt its hours from.

    In a column of one zone, a stamp from elsewhere is moved to that zone, since files and requests often carry the
    same moment in UTC. Where the zone is known only by one offset, a stamp that is an hour off stays as it is: the
    clocks have changed.
    """
    zoned = ~np.isnan(clock + offset)
    if zone is None or not zoned.any():
        return clock
    own = offset[zoned]
    change = _offsets_in(zone, clock[zoned] - own) - own
    if zone.startswith(("UTC+", "UTC-")):
        change[(np.abs(change) <= HOUR) & (own != 0)] = 0
    local = clock.copy()
    local[zoned] += change
    return local


def instants(clock: np.ndarray, offset: np.ndarray | float, zone: str | None) -> np.ndarray:
    """Seconds since 1970 in UTC. A stamp with no offset is taken to be on the clock of ``zone``, if there is one."""
    found = clock - np.nan_to_num(offset)
    unzoned = np.isnan(offset) & ~np.isnan(clock)
    if zone is not None and unzoned.any():
        own = clock[unzoned]
        found[unzoned] = own - _offsets_in(zone, own - _offsets_in(zone, own))
    return found


@cache
def _places() -> dict[str, str]:
    """The names of the zones, such as "Europe/Paris", by their lower case."""
    return {name.lower(): name for name in sorted(zoneinfo.available_timezones())}


def _offsets_in(zone: str, instants: np.ndarray) -> np.ndarray:
    utc = pd.DatetimeIndex(instants.clip(*RULED_SECONDS).astype(np.int64).astype("datetime64[s]"))
    return (utc.tz_localize("UTC").tz_convert(zone).tz_localize(None) - utc).total_seconds().to_numpy()


def _with_summer_time(instants: np.ndarray, offsets: np.ndarray) -> str | None:
    """A zone whose changes of the clocks explain these offsets."""
    step = len(instants) // TELLING_STAMPS + 1
    first = pd.Timestamp(instants[0].clip(*RULED_SECONDS), unit="s", tz="UTC").to_pydatetime(warn=False)
    for name in _places().values():
        if (
            first.astimezone(zoneinfo.ZoneInfo(name)).utcoffset() == timedelta(seconds=offsets[0])
            and np.array_equal(_offsets_in(name, instants[::step]), offsets[::step])
            and np.array_equal(_offsets_in(name, instants), offsets)
        ):
            return name
    return None
