"""Turns a user's frame into arrays, with the column types that were found at fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from automl_imb.errors import InputError, listing, unknown
from automl_imb.limits import check_shape
from automl_imb.schema.cells import UNSTATED, Spelling, key
from automl_imb.schema.columns import Cells, Column
from automl_imb.schema.table import Table, assemble, sparse_table

DENSE_COLUMNS = 2000


@dataclass(frozen=True)
class Schema:
    """Finds the training columns in new data and reads them into a `Table`.

    It only recodes cells. Whatever is estimated from rows belongs to the later steps.

    Attributes
    ----------
    columns
        The features in use. Empty for a sparse matrix that is too wide to make dense.
    names
        All the training columns, in order; they name the columns of an array.
    spelling
        That of the training cells.
    """

    columns: Sequence[Column]
    names: Sequence[str]
    spelling: Spelling

    @property
    def named(self) -> bool:
        return list(self.names) != default_names(len(self.names))

    def transform(self, X: Any, stated: Spelling = UNSTATED) -> Table:
        if not self.columns:
            matrix = sparse.csr_matrix(check_array(X, accept_sparse="csr", dtype=float))
            self._check_width(matrix.shape[1])
            return sparse_table(matrix)
        cells = self.cells(X, [column.name for column in self.columns], stated)
        return assemble(self.columns, cells.read_all(self.columns))

    def cells(self, X: Any, wanted: Sequence[str], stated: Spelling = UNSTATED) -> Cells:
        """The wanted columns of ``X``, under their training names."""
        frame, names, named = _framed(X)
        present = set(names)
        if not named or not (set(wanted) <= present or self.named):
            self._check_width(frame.shape[1])
            frame = frame.set_axis(list(self.names), axis=1)
        elif absent := [name for name in wanted if name not in present]:
            # A column that the training data had under this very name is not another one's misspelling.
            spare = frame.columns.difference(list(self.names))
            found = {name: match_name(name, spare) for name in absent}
            if missing := [name for name, match in found.items() if match is None]:
                raise InputError(f"The data lacks columns that the model needs: {listing(missing)}. Add them.")
            frame = frame.rename(columns={match: name for name, match in found.items()})
        return Cells(frame, stated, self.spelling)

    def _check_width(self, width: int) -> None:
        if width != len(self.names):
            raise InputError(
                f"X has {width} features, but AutoImbClassifier is expecting {len(self.names)} features as input."
            )


def default_names(width: int) -> list[str]:
    return [f"x{position}" for position in range(width)]


def as_frame(X: Any) -> pd.DataFrame:
    """A pandas frame with distinct text names, from a pandas or polars frame, an array or a sparse matrix."""
    return _framed(X)[0]


def _framed(X: Any) -> tuple[pd.DataFrame, list[str], bool]:
    """With its names, and whether they are the user's."""
    if not isinstance(X, pd.DataFrame) and hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if not isinstance(X, pd.DataFrame):
        if sparse.issparse(X):
            check_shape(*X.shape)
            X = X.toarray()
        X = pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False), copy=False).infer_objects()
    check_shape(*X.shape)
    given = X.columns.tolist()
    named = any(isinstance(name, str) for name in given)
    names = [str(name) for name in given] if named else default_names(X.shape[1])
    if len(set(names)) < len(names):
        twice = pd.Index(names)[pd.Index(names).duplicated()]
        raise InputError(f"The table has the column {twice[0]!r} twice. Rename or remove one.")
    return X if names == given else X.set_axis(names, axis=1), names, named


def match_name(name: object, names: Iterable[str]) -> str | None:
    """The column that ``name`` means: itself, or the only one that differs just in case and spacing."""
    names = list(names)
    if str(name) in names:
        return str(name)
    alike = [each for each in names if key(each).replace("_", " ") == key(name).replace("_", " ")]
    return alike[0] if len(alike) == 1 else None


def find_column(name: object, frame: pd.DataFrame) -> str:
    """As `match_name`, but also by position, and an error if there is none."""
    if isinstance(name, int | np.integer) and 0 <= name < frame.shape[1]:
        return str(frame.columns[name])
    if (found := match_name(name, frame.columns)) is None:
        raise unknown("column", name, frame.columns)
    return found
