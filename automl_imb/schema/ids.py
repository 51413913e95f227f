"""Finds columns that only tell the rows apart, or only give their place in the file."""

import re

import numpy as np
import pandas as pd

from automl_imb.schema.column import Column
from automl_imb.schema.leaks import FEWEST_ROWS, separates
from automl_imb.schema.originals import NEARLY_ALL, is_nearly_unique

ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|index|idx|key)$|^unnamed|^row(\W|_|id|num|$))|[a-z]I[dD]$|^column 1$")
FILLED_SHARE = 0.5
DENSE_SHARE = 0.5
# So many rows show most columns not to be whole numbers.
GLIMPSE_ROWS = 1000
# A column that counts up more often than this is a position within something, such as an order's lines.
MOST_RESTARTS = 4
# A counter goes up by one in this share of its steps.
COUNTING_STEPS = 0.9
# A class with this share of the rows shows an id to be one, even if the other classes' rows were copied.
LARGE_CLASS = 0.3


def why_id(column: Column, values: np.ndarray, y: np.ndarray) -> str | None:
    """Why a column is an id or a row counter, if it is."""
    if column.kind not in ("number", "category"):
        return None
    filled = values >= 0 if column.kind == "category" else ~np.isnan(values)
    if (values[:GLIMPSE_ROWS][filled[:GLIMPSE_ROWS]] % 1).any() or filled.mean() < FILLED_SHARE:
        return None
    values, y = values[filled], y[filled]
    distinct = pd.unique(values)
    if len(distinct) < FEWEST_ROWS or (distinct % 1).any():
        return None
    unique = len(distinct) > LARGE_CLASS * len(values) and _hardly_repeats(values, y)
    if column.kind == "category":
        return "it is an id, different in nearly every row" if unique else None
    named = ID_NAME.search(column.name) is not None
    ordered = (np.diff(distinct) > 0).all() or (np.diff(distinct) < 0).all()
    # A measurement that filled its range so densely would repeat itself.
    dense = np.ptp(distinct) * DENSE_SHARE < len(distinct)
    if _counts_rows(values, y, len(distinct), named):
        return "it counts the rows"
    if unique and ordered and (dense or named or _file_is_sorted_by_class(values, y)):
        return "it counts the rows"
    if unique and (dense or named):
        return "it is an id, different in every row"
    if ordered and named:
        return "it is an id in the order of the file (if it marks rows that belong together, pass it as the group)"
    return None


def _hardly_repeats(values: np.ndarray, y: np.ndarray) -> bool:
    large = np.flatnonzero(np.bincount(y) >= max(LARGE_CLASS * len(y), FEWEST_ROWS))
    parts = [values, *(values[y == code] for code in large)]
    return any(map(is_nearly_unique, parts))


def _counts_rows(values: np.ndarray, y: np.ndarray, distinct: int, named: bool) -> bool:
    """A counter that starts again measures something, such as an engine's age, unless it does so with each class."""
    steps = np.diff(values)
    if (steps == 1).mean() <= COUNTING_STEPS or distinct * MOST_RESTARTS <= len(values):
        return False
    runs = np.split(y, np.flatnonzero(steps < 0) + 1)
    return named or all(np.ptp(run) == 0 for run in runs) or (len(runs) == 1 and distinct > NEARLY_ALL * len(values))


def _file_is_sorted_by_class(values: np.ndarray, y: np.ndarray) -> bool:
    """Then a sorted column is as likely a number given out afterwards as the cause of the order."""
    return any(separates(values, y == code) for code in np.unique(y))
