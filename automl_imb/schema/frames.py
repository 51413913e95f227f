"""Takes any table as a pandas frame, and finds columns in it by name."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from automl_imb.errors import InputError, listing, unknown
from automl_imb.limits import check_shape
from automl_imb.schema.values import key

INPUT_PREFIX = "input_"


def default_names(width: int) -> list[str]:
    return [f"x{position}" for position in range(width)]


def to_pandas(X: Any) -> pd.DataFrame:
    """A pandas frame, from one of pandas, polars or Arrow, an array or a sparse matrix."""
    if isinstance(X, pd.DataFrame):
        frame = X
    elif hasattr(X, "to_pandas") and hasattr(X, "columns"):
        # Left to itself, Arrow turns whole numbers with gaps into floats, which rounds long ids.
        frame = X.to_pandas(integer_object_nulls=True) if hasattr(X, "__arrow_c_stream__") else X.to_pandas()
    else:
        if sparse.issparse(X):
            check_shape(*X.shape)
            X = X.toarray()
        elif isinstance(X, list | tuple) and any(isinstance(row, list | tuple) and str in map(type, row) for row in X):
            X = np.array(X, object)  # NumPy would turn the numbers among the words into words.
        frame = pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False), copy=False)
    check_shape(*frame.shape)
    return frame


def as_frame(X: Any) -> pd.DataFrame:
    """`to_pandas`, with its column labels as text. Columns that are only numbered from 0 get `default_names`."""
    frame = to_pandas(X)
    labels = frame.columns.tolist()
    names = default_names(len(labels)) if _are_positions(labels) else _as_names(labels)
    return frame if names == labels else frame.set_axis(names, axis=1)


def has_names(X: Any) -> bool:
    """Whether a table's columns have labels other than their positions."""
    return hasattr(X, "columns") and not _are_positions(list(X.columns))


def locate(X: Any, wanted: Sequence[str], trained: Sequence[str], named: bool) -> tuple[pd.DataFrame, dict[str, int]]:
    """``X`` as a frame, and where in it lie the wanted ones of the columns that a model was ``trained`` on."""
    frame = to_pandas(X)
    labels = frame.columns.tolist()
    positions = {name: position for position, name in enumerate(_as_names(labels))}
    if not hasattr(X, "columns"):
        positions = _in_order(len(labels), trained)
    elif not all(name in positions for name in wanted):
        positions = _by_other_means(labels, positions, wanted, trained, named)
    return frame, {name: positions[name] for name in wanted}


def _by_other_means(
    labels: list[Any], positions: dict[str, int], wanted: Sequence[str], trained: Sequence[str], named: bool
) -> dict[str, int]:
    """The positions of columns that are not all there under their training names."""
    numbers = [str(position) for position in range(len(trained))]
    whole_numbers = all(isinstance(label, Integral) for label in labels)
    if (not named or whole_numbers) and not _are_positions(labels) and all(number in positions for number in numbers):
        return {name: positions[number] for name, number in zip(trained, numbers, strict=True)}
    if not named or _are_positions(labels) or (whole_numbers and not any(name.isdecimal() for name in trained)):
        return _in_order(len(labels), trained)
    # A column that the training data had under this very name is not another one's misspelling.
    spare = positions.keys() - set(trained)
    found = {name: name if name in positions else match_name(name, spare) for name in wanted}
    claims = Counter(found.values())
    if missing := [name for name, match in found.items() if match is None or claims[match] > 1]:
        raise InputError(f"The data lacks columns that the model needs: {listing(missing)}. Add them.")
    return {name: positions[str(match)] for name, match in found.items()}


def _in_order(width: int, trained: Sequence[str]) -> dict[str, int]:
    check_width(width, len(trained))
    return {name: position for position, name in enumerate(trained)}


def check_width(width: int, expected: int) -> None:
    if width != expected:
        raise InputError(f"X has {width} features, but AutoImbClassifier is expecting {expected} features as input.")


def check_order(X: Any, **paired: Any) -> None:
    """Refuse values that are paired with the rows by position, if their index says that they pair otherwise."""
    for role, values in paired.items():
        indexed = isinstance(X, pd.DataFrame) and isinstance(values, pd.Series | pd.DataFrame)
        if indexed and _is_reordered(X.index, values.index):
            raise InputError(
                f"X and {role} have the same index in another order, so their rows may not belong together. "
                f"Pass {role}.loc[X.index] to pair them by index, or {role}.to_numpy() to pair them by position."
            )


def match_name(name: object, names: Iterable[str]) -> str | None:
    """The column that ``name`` means: itself, or the only one that differs just in case and spacing."""
    names = list(names)
    if str(name) in names:
        return str(name)
    alike = [each for each in names if key(each).replace("_", " ") == key(name).replace("_", " ")]
    return alike[0] if len(alike) == 1 else None


def free_name(name: str, taken: Collection[str]) -> str:
    """For a user's column whose name a result needs for itself."""
    free = INPUT_PREFIX + name
    while free in taken:
        free = INPUT_PREFIX + free
    return free


def find_column(name: object, frame: pd.DataFrame) -> str:
    """As `match_name`, with an error if there is none. Among labels that are not numbers, a number is a position."""
    if (found := match_name(name, frame.columns)) is not None:
        return found
    numbered = any(label.isdecimal() for label in frame.columns)
    if isinstance(name, Integral) and 0 <= int(name) < frame.shape[1] and not numbered:
        return str(frame.columns[name])
    raise unknown("column", name, frame.columns)


def is_label(source: Any, frame: pd.DataFrame) -> bool:
    """Whether ``source`` names one column, as opposed to holding several names or values."""
    return isinstance(source, str | Integral) or (isinstance(source, tuple) and str(source) in frame.columns)


def find_columns_named(names: Any, frame: pd.DataFrame) -> set[str]:
    """`find_column` for none, one or several."""
    if names is None:
        return set()
    return {find_column(name, frame) for name in ([names] if is_label(names, frame) else names)}


def _is_reordered(index: pd.Index, other: pd.Index) -> bool:
    if len(index) != len(other) or index.nlevels != other.nlevels or index.equals(other):
        return False
    return bool(index.isin(other).all() and other.isin(index).all())


def _are_positions(labels: list[Any]) -> bool:
    return labels == list(range(len(labels)))


def _as_names(labels: list[Any]) -> list[str]:
    names = [str(label) for label in labels]
    if len(set(names)) < len(names):
        twice = pd.Index(names)[pd.Index(names).duplicated()]
        raise InputError(f"The table has the column {twice[0]!r} twice. Rename or remove one.")
    return names
