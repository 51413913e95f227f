"""Notices when the history that rows are judged by has a hole, which would otherwise pass for a quiet time."""

import numpy as np

from automl_imb.history.events import UNLABELLED, Events
from automl_imb.history.fitted import History
from automl_imb.history.lengths import in_words

# A pause is a hole if it is this many times as long as any in training, and takes up this share of the longest window.
PAUSE_FACTOR = 3
HOLE_SHARE = 0.1
REMEDY = "Pass them as history= (--history)."


def hole_warning(history: History, rows: Events) -> str | None:
    """What is missing from the time that the ``rows`` look back over, if anything."""
    times = rows.times[~np.isnan(rows.times)]
    if not len(times):
        return None
    events, delay = history.within_reach_of(rows), history.measures.delay
    least = max(PAUSE_FACTOR * history.longest_pause, HOLE_SHARE * history.longest_window)
    if (hole := _longest_hole(history, np.concatenate([events.times, times]), times, 0.0)) > least:
        length = in_words(hole, history.measures.dated)
        return f"No rows are known for a stretch of {length} that these rows look back over. {REMEDY}"
    if (
        delay is not None
        and (hole := _longest_hole(history, events.times[events.labels != UNLABELLED], times, delay)) > least
    ):
        length = in_words(hole, history.measures.dated)
        return f"No labels are known for a stretch of {length} in which they should be, by label_delay. {REMEDY}"
    return None


def _longest_hole(history: History, known: np.ndarray, times: np.ndarray, delay: float) -> float:
    """The longest part of any row's longest window, which ends ``delay`` before it, that holds no ``known`` time."""
    window = history.longest_window
    ends = np.unique(times) - delay
    first = max(ends[0] - window, history.started)
    marks = np.sort(np.concatenate([[first], known[(known >= first) & (known <= ends[-1])], ends[-1:]]))
    long = np.flatnonzero(np.diff(marks) > HOLE_SHARE * window)
    # Of the rows, the first whose window ends in or after a hole, and the one before it, see most of the hole.
    nearest = np.searchsorted(ends, marks[long + 1])[:, None] - [0, 1]
    seen_until = ends[nearest.clip(0, len(ends) - 1)]
    overlaps = np.minimum(seen_until, marks[long + 1, None]) - np.maximum(seen_until - window, marks[long, None])
    return float(overlaps.max(initial=0))
