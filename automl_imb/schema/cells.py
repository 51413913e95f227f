"""One column of a user's table, in the same form whichever library or file it came from."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from automl_imb.errors import InputError
from automl_imb.schema.values import NO_VALUE, PANDAS_GAPS, is_null

# Up to so many rows, taking each column from a frame costs more than converting the whole frame to Python values.
FEW_ROWS = 100
NUMBER_TYPES = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")
GAP_WORDS = pa.array(sorted(NO_VALUE | PANDAS_GAPS))


class Cells:
    """A column's values. Typed values keep their type, and each distinct value is listed once, to be parsed once.

    Parameters
    ----------
    name : str
    content : Series or list
    index : Index
        The rows' labels, for messages.
    """

    def __init__(self, name: str, content: pd.Series | list[Any], index: pd.Index) -> None:
        self.name = name
        self.index = index
        self.content = content if isinstance(content, list) else _numpy_backed(content)

    @classmethod
    def of(cls, series: pd.Series) -> Cells:
        return cls(str(series.name), series, series.index)

    def __len__(self) -> int:
        return len(self.content)

    @property
    def dtype(self) -> Any:
        return np.dtype(object) if isinstance(self.content, list) else self.content.dtype

    @cached_property
    def typed_numbers(self) -> np.ndarray | None:
        """The column as floats, if all of it is typed as numbers or durations."""
        content = self.content
        if isinstance(content, list):
            typed = all(
                type(value) is float or (type(value) in (int, bool) and abs(value) < 2**64) for value in content
            )
            return np.array(content, float) if typed else None
        if content.dtype.kind == "c":
            raise InputError(f"Complex data not supported: column {self.name!r}. Split it into two real columns.")
        if content.dtype.kind == "m":
            return content.dt.total_seconds().to_numpy(float)
        if content.dtype.kind in "iufb" or (
            content.dtype == object and pd.api.types.infer_dtype(content) in NUMBER_TYPES
        ):
            with suppress(OverflowError):  # Then each value is looked at alone.
                return content.to_numpy(float, na_value=np.nan)
        return None

    @property
    def is_text(self) -> bool:
        """Whether it is a whole column of strings, which Arrow can work through at once."""
        return isinstance(self.dtype, pd.StringDtype)

    @cached_property
    def text(self) -> Any:
        """The strings as an Arrow array, with null for the words that mean no value."""
        strings = pa.array(self.content)
        gaps = pc.is_in(strings, GAP_WORDS)
        return pc.if_else(gaps, None, strings) if pc.any(gaps).as_py() else strings

    @property
    def distinct(self) -> list[Any]:
        """The values other than null, in order of first appearance."""
        return self._factorized[1]

    @cached_property
    def counts(self) -> np.ndarray:
        """How many rows hold each distinct value."""
        return np.bincount(self._factorized[0] + 1, minlength=len(self.distinct) + 1)[1:]

    def spread(self, by_value: Any, null: Any = np.nan) -> np.ndarray:
        """From an entry for each distinct value to one for each row."""
        return np.concatenate((by_value, [null]))[self._factorized[0]]

    def place(self, row: int) -> str:
        """Where a cell is and what it holds, for a message."""
        value = self.content[row] if isinstance(self.content, list) else self.content.iloc[row]
        return f"column {self.name!r}, {self.index.name or 'row'} {self.index[row]} holds {str(value).strip()[:40]!r}"

    def first(self, marked: Any) -> str:
        """`place` for the first row that holds one of the marked distinct values."""
        return self.place(int(self.spread(marked, False).argmax()))

    def require(self, valid: np.ndarray, need: str) -> None:
        """Refuse the column at its first row that is not valid."""
        if not valid.all():
            raise InputError(f"Every row needs {need}, but {self.place(int(valid.argmin()))}.")

    @cached_property
    def _factorized(self) -> tuple[np.ndarray, list[Any]]:
        if isinstance(self.content, list) or self.content.dtype == object:
            return _factorize_objects(self.content)
        codes, distinct = pd.factorize(self.content)
        return codes, distinct.tolist()


def cells_of(frame: pd.DataFrame, positions: Mapping[str, int]) -> dict[str, Cells]:
    """The columns at these positions, under these names."""
    if len(frame) > FEW_ROWS:
        return {name: Cells(name, frame.iloc[:, position], frame.index) for name, position in positions.items()}
    index = frame.index
    values = frame.to_numpy(object).T.tolist()
    return {name: Cells(name, values[position], index) for name, position in positions.items()}


def _numpy_backed(series: pd.Series) -> pd.Series:
    """The series in one of a few dtypes, so that no later step needs to know its backend."""
    dtype = series.dtype
    if isinstance(dtype, pd.SparseDtype):
        return series.sparse.to_dense()
    if isinstance(dtype, pd.ArrowDtype) and dtype.kind not in "iuf":
        return _numpy_backed(pa.array(series).to_pandas(date_as_object=False))
    if pd.api.types.is_object_dtype(dtype) and pd.api.types.infer_dtype(series) == "string":
        try:
            return series.astype("str")
        except UnicodeError as error:
            raise InputError(f"Column {series.name!r} holds broken text ({error}). Decode it again.") from error
    return series


def _factorize_objects(values: Iterable[Any]) -> tuple[np.ndarray, list[Any]]:
    # Equality will not do: True equals 1, two clock times in different zones can be equal, and lists have no hash.
    code_of: dict[Any, int] = {}
    codes = []
    distinct: list[Any] = []
    for value in values:
        if type(value) is not str and is_null(value):
            codes.append(-1)
            continue
        identity = value if type(value) in (str, int) else (type(value), str(value))
        if identity not in code_of:
            code_of[identity] = len(distinct)
            distinct.append(value)
        codes.append(code_of[identity])
    return np.array(codes, np.intp), distinct
