"""Chooses the windows over which an entity's rows are counted, and puts lengths of time into words."""

import numpy as np

from automl_imb.history.events import NO_ENTITY

MINUTE, HOUR, DAY = 60, 3600, 86_400
UNITS = {"day": DAY, "hour": HOUR, "minute": MINUTE, "second": 1}
CLOCK_LENGTHS = np.array(
    [1, 10, MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, *(DAY * days for days in (1, 3, 7, 14, 30, 90, 365, 1095))], float
)
PLAIN_LENGTHS = np.outer(10.0 ** np.arange(-9, 19), [1, 3]).ravel()
# A long window gives a steady norm, but some training rows must have had all of it. So the longest is at most this
# share of the time that they span.
LONGEST_SHARE = 0.8
# The shortest is about the usual wait between two of an entity's rows, but at most this share of the longest.
SHORTEST_SHARE = 0.1
# Up to this share of the times at each end are strays, if they lie this share of the others' span beyond them.
STRAY_SHARE = 0.01
STRAY_MARGIN = 0.1


def period_of(times: np.ndarray) -> tuple[float, float]:
    """The first and the last time, less any that lie far from the rest, as a mistyped year does."""
    early, late = np.quantile(times, [STRAY_SHARE, 1 - STRAY_SHARE], method="nearest")
    margin = STRAY_MARGIN * (late - early) or np.inf
    usual = times[(times >= early - margin) & (times <= late + margin)]
    return float(usual.min()), float(usual.max())


def choose_windows(times: np.ndarray, keys: np.ndarray, dated: bool) -> list[float]:
    """Up to three round lengths, shortest first. They depend on no label."""
    lengths = CLOCK_LENGTHS if dated else PLAIN_LENGTHS
    order = np.lexsort((times, keys))
    waits = np.diff(times[order])[(np.diff(keys[order]) == 0) & (keys[order][1:] != NO_ENTITY)]
    longest = _place(lengths, LONGEST_SHARE * np.ptp(period_of(times)))
    usual_wait = np.median(waits[waits > 0]) if (waits > 0).any() else np.inf
    shortest = _place(lengths, min(4 * usual_wait, SHORTEST_SHARE * lengths[longest]))
    finest = np.searchsorted(lengths, np.diff(np.unique(times)).min(initial=np.inf))  # A shorter one would be empty.
    shortest = min(max(shortest, int(finest)), longest)
    return lengths[sorted({shortest, (shortest + longest + 1) // 2, longest})].tolist()


def in_words(length: float, dated: bool) -> str:
    """Such as "7 days". For a time in the user's own unit, just the number."""
    if not dated:
        return f"{length:,.10g}"
    unit = next((name for name, seconds in UNITS.items() if length >= seconds), "second")
    count = f"{round(length / UNITS[unit], 1):,g}"
    return f"{count} {unit}{'s' * (count != '1')}"


def _place(lengths: np.ndarray, most: float) -> int:
    return max(int(np.searchsorted(lengths, most, side="right")) - 1, 0)
