"""Reads a frame's columns by type."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from automl_imb_plugins.features.sizes import may_be_code

SECONDS_A_DAY = 86_400


def names_of(X: pd.DataFrame, column_type: str) -> list[str]:
    """The columns that are of one of the four types that ``schema_`` shows."""
    return [name for name, dtype in X.dtypes.items() if _type_of(dtype) == column_type]


def _type_of(dtype: object) -> str:
    if isinstance(dtype, pd.CategoricalDtype):
        return "category"
    if pd.api.types.is_datetime64_any_dtype(dtype):
        return "date"
    return "number" if pd.api.types.is_numeric_dtype(dtype) else "text"


def numbers(X: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """A row for each column."""
    positions = np.array([X.columns.get_loc(name) for name in names], int)
    return np.array(X.take(positions, axis=1).to_numpy(float, na_value=np.nan).T, order="C")


def days(column: pd.Series, in_utc: bool = False) -> np.ndarray:
    """Since 1970, by the column's own clock unless it has a zone and is wanted ``in_utc``."""
    if column.dt.tz:
        column = column.dt.tz_convert(None) if in_utc else column.dt.tz_localize(None)
    stamps = column.to_numpy()
    return (stamps - np.datetime64(0, "s")) / np.timedelta64(SECONDS_A_DAY, "s")


def possible_codes(X: pd.DataFrame) -> list[str]:
    """The columns of whole numbers that repeat enough to be taken as categories."""
    names = names_of(X, "number")
    return [
        name
        for name, column in zip(names, numbers(X, names), strict=True)
        if not (column % 1 > 0).any() and may_be_code(len(pd.unique(column)), len(X))
    ]


def distinct_values(column: pd.Series) -> np.ndarray:
    """In order: the values that `positions` finds a column's cells among."""
    return np.unique(_coded(column)[1])


def positions(column: pd.Series, values: np.ndarray) -> np.ndarray:
    """Each cell's place among ``values``. A missing cell comes after them, and a new value after that."""
    codes, present = _coded(column)
    places = np.searchsorted(values, present)
    is_known = places < len(values)
    is_known[is_known] = values[places[is_known]] == present[is_known]
    return np.append(np.where(is_known, places, len(values) + 1), len(values))[codes]


def _coded(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's code, which is -1 if it is missing, and the values that are present."""
    if pd.api.types.is_numeric_dtype(column.dtype):
        return pd.factorize(column.to_numpy(float, na_value=np.nan))
    cells = column.array if isinstance(column.dtype, pd.CategoricalDtype) else pd.Categorical(column)
    codes, used = pd.factorize(np.where(cells.codes < 0, np.nan, cells.codes.astype(float)))
    return codes, np.asarray(cells.categories)[used.astype(int)].astype(str)
