"""What copies of a row still have in common, after they were saved less precisely or given columns of their own."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

GLIMPSE_ROWS = 2000
# A column with a different value in this share of the rows may have been filled in after the copying.
NEARLY_ALL = 0.98
# Fewer columns than this can agree by chance.
FEWEST_COLUMNS = 3
# A measurement of which a join has repeated each value about ten times still has this share of different ones.
MEASURED_SHARE = 0.1
# So many measurements are tried as the one that shows which rows a join has repeated.
ANCHORS = 8
SEARCHED_ROWS = 50_000
FEWEST_PAIRS = 20
MOST_DECIMALS = 6
# From here on single precision would join different whole numbers.
LARGEST_SINGLE = 2**24


def at_common_precision(values: np.ndarray) -> np.ndarray:
    """Fractions in single precision, and rounded as a good part of them already are."""
    glimpse = _glimpse(values)
    if not _are_fractions(glimpse) or np.abs(glimpse).max() > LARGEST_SINGLE:
        return values
    rounded = [np.mean(glimpse.round(decimals) == glimpse) for decimals in range(MOST_DECIMALS + 3)]
    for decimals in range(1, MOST_DECIMALS + 1):
        # The rest are far finer, which they would not be if all had come from one source.
        if rounded[decimals] > 0.25 and rounded[decimals + 2] < 0.75:
            values = values.round(decimals)
            break
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def original_columns(columns: Sequence[np.ndarray]) -> Iterator[list[np.ndarray]]:
    """Parts of the columns that rows may have had before they were copied.

    These are all but one, such as the time of loading, and the measurements that a join has repeated.
    """
    serials = []
    for position, values in enumerate(columns):
        if is_nearly_unique(values[:GLIMPSE_ROWS]) and is_nearly_unique(values):
            serials.append(position)
            if len(serials) == FEWEST_COLUMNS:
                return
    rest = [values for position, values in enumerate(columns) if position not in serials]
    if len(serials) == 1 and len(rest) >= FEWEST_COLUMNS:
        yield rest
    fractions = [values for values in rest if _are_fractions(_glimpse(values))]
    measured = [values for values in fractions if len(pd.unique(values)) > MEASURED_SHARE * len(values)]
    if FEWEST_COLUMNS <= len(measured) < len(columns):
        yield measured
    if len(measured) > FEWEST_COLUMNS:
        anchors = measured[:: len(measured) // ANCHORS + 1]
        one_side = max((_repeated_with(anchor, measured) for anchor in anchors), key=len)
        if FEWEST_COLUMNS <= len(one_side) < len(measured):
            yield one_side


def _repeated_with(anchor: np.ndarray, columns: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The columns that mostly repeat where ``anchor`` does, as those from one side of a join do."""
    codes = pd.factorize(anchor[:SEARCHED_ROWS], use_na_sentinel=False)[0]
    first = np.unique(codes, return_index=True)[1]
    last = len(codes) - 1 - np.unique(codes[::-1], return_index=True)[1]
    first, last = first[first != last], last[first != last]
    if len(first) < FEWEST_PAIRS:
        return []
    unrelated = np.roll(last, len(last) // 2)

    def beyond_chance(values: np.ndarray) -> float:
        return float(np.mean(values[first] == values[last]) - np.mean(values[first] == values[unrelated]))

    return [values for values in columns if beyond_chance(values) > 0.5]


def _glimpse(values: np.ndarray) -> np.ndarray:
    """The different numbers among some rows."""
    if values.dtype == object:
        return np.empty(0)
    some = values[:: len(values) // GLIMPSE_ROWS + 1]
    return pd.unique(some[np.isfinite(some)])


def _are_fractions(glimpse: np.ndarray) -> bool:
    return bool((glimpse % 1).any())


def is_nearly_unique(values: np.ndarray) -> bool:
    return len(pd.unique(values)) > NEARLY_ALL * len(values)
