"""Finds columns and rows that would flatter the estimate."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from automl_imb.schema.columns import Column

ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|index|idx|key)$|^unnamed|^row(\W|_|id|num|$))|[a-z]I[dD]$")
FEWEST_ROWS = 30
SAMPLE_ROWS = 20_000


def is_constant(values: np.ndarray) -> bool:
    same = (values == values[0]) | (pd.isna(values) if pd.isna(values[0]) else False)
    return bool(same.all())


def why_id(column: Column, values: np.ndarray, y: np.ndarray) -> str | None:
    """Why a column only tells the rows apart, if it does."""
    if column.kind not in ("number", "category"):
        return None
    filled = values >= 0 if column.kind == "category" else ~np.isnan(values)
    if (values[:1000][filled[:1000]] % 1).any() or filled.mean() < 0.5:
        return None
    values, y = values[filled], y[filled]
    # Taking each value once, and each large class on its own, sees through rows that were copied.
    distinct = pd.unique(values)
    if len(distinct) < FEWEST_ROWS or (distinct % 1).any():
        return None
    parts = [values, *(values[y == code] for code in np.flatnonzero(np.bincount(y) >= max(0.3 * len(y), FEWEST_ROWS)))]
    unique = len(distinct) > 0.3 * len(values) and any(len(pd.unique(part)) > 0.98 * len(part) for part in parts)
    if column.kind == "category":
        return "it is an id, different in nearly every row" if unique else None
    steps, ordered = np.diff(values), (np.diff(distinct) > 0).all() or (np.diff(distinct) < 0).all()
    if ((steps == 1).mean() > 0.9 and len(distinct) > len(values) / 4) or (ordered and unique):
        return "it counts the rows"
    if unique and (ID_NAME.search(column.name) or np.ptp(distinct) < 2 * len(distinct)):
        return "it is an id, different in every row"
    if ordered and ID_NAME.search(column.name):
        return "it is an id in the order of the file (if it marks rows that belong together, pass it as the group)"
    return None


def why_label(column: Column, values: np.ndarray, y: np.ndarray) -> str | None:
    """Why a column restates the label, if it does."""
    if len(y) < FEWEST_ROWS:
        return None
    sizes = np.bincount(y)
    empty = values == "" if column.kind == "text" else values == -1 if column.kind == "category" else np.isnan(values)
    if empty.any():
        filled = np.bincount(y[~empty], minlength=len(sizes))
        owner = filled.argmax()
        by_chance = (sizes[owner] / len(y)) ** filled[owner]
        if filled[owner] == filled.sum() >= 0.25 * sizes[owner] and by_chance < 1e-6:
            return "it is filled in for one class only"
        if ((filled == 0) | (filled == sizes)).all() and empty.sum() >= 10:
            return "it is empty for exactly the rows of some classes"
    most = len(y) // 10 if column.kind == "category" else len(sizes)
    if column.kind == "text" or len(pd.unique(values[~empty][:1000])) > most:
        return None
    codes, distinct = pd.factorize(values[~empty])
    if not 1 < len(distinct) <= most or empty.mean() > 0.5:
        return None
    table = np.bincount(codes * len(sizes) + y[~empty], minlength=len(distinct) * len(sizes)).reshape(-1, len(sizes))
    right = np.bincount(table.argmax(axis=1), table.max(axis=1), len(sizes))
    # With more values than classes only a perfect match is beyond what a measurement achieves.
    needed = 0.99 if len(distinct) == len(sizes) else 1
    restated = (right >= needed * table.sum(axis=0)).all() and (right >= 0.5 * sizes).all()
    return "it is the label under another coding" if restated else None


def separates(column: Column, values: np.ndarray, positive: np.ndarray) -> bool:
    """Whether one number or date alone ranks the positive class nearly perfectly."""
    if column.kind not in ("number", "date") or len(values) < FEWEST_ROWS:
        return False
    sides = [values[rows] for rows in (positive, ~positive)]
    inside, outside = (np.sort(side[:: len(side) // SAMPLE_ROWS + 1]) for side in sides)
    inside, outside = inside[~np.isnan(inside)], outside[~np.isnan(outside)]
    if min(len(inside), len(outside)) < 5:
        return False
    below = np.searchsorted(outside, inside, "left") + np.searchsorted(outside, inside, "right")
    return bool(abs(below.mean() / (2 * len(outside)) - 0.5) > 0.49)


def find_copies(columns: Iterable[np.ndarray], y: np.ndarray) -> np.ndarray | None:
    """A group number a row that joins rows which were copied, or ``None`` if repeats look natural.

    Tables of a few coarse columns repeat rows by nature, most of all in the common class. Those repeats recur in
    later data too, so they are left alone.
    """
    hashes = y.astype(np.uint64)
    columns = list(columns)
    for values in columns:
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + pd.util.hash_array(values, categorize=False)
    first = ~pd.Series(hashes).duplicated().to_numpy()
    distinct = np.bincount(y[first])
    repeated = 1 - distinct / np.bincount(y)
    if repeated.max() < 0.05:
        return None
    sample = np.flatnonzero(first)[:SAMPLE_ROWS]
    finest = max(len(pd.unique(values[sample])) for values in columns) / len(sample)
    alone = np.bincount(y[~pd.Series(hashes).duplicated(keep=False).to_numpy()], minlength=len(distinct)) / distinct
    if finest > 0.5:
        # Rows this precise do not repeat by chance. A default row may, but it is one row repeated many times.
        copied = alone < 0.95
    else:
        # Balancing repeats many of a class's rows, up to the common class's size and no further.
        common, sizes = distinct.argmax(), np.bincount(y)
        copied = (alone < 0.7 * alone[common]) & (sizes <= 1.1 * sizes[common])
    if not copied.any():
        return None
    return np.where(copied[y], pd.factorize(hashes)[0], len(y) + np.arange(len(y)))
