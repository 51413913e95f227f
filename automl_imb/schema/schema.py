"""The columns that a model was fitted on, and how later tables are read as them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from automl_imb.schema.cells import cells_of
from automl_imb.schema.column import Column
from automl_imb.schema.frames import check_width, default_names, locate
from automl_imb.schema.parser import Parser
from automl_imb.schema.spelling import UNSTATED, Spelling
from automl_imb.schema.table import Table, assemble, sparse_table

DENSE_COLUMNS = 2000


class Remark(NamedTuple):
    """A training column's type, and why it is not used, or what is particular about its use."""

    type: str
    reason: str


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
        That of the training table as a whole.
    named
        Whether the names are the user's, as opposed to `default_names`.
    remarks
        By name, for every column that is not in use and some that are.
    """

    columns: Sequence[Column]
    names: Sequence[str]
    spelling: Spelling
    named: bool
    remarks: Mapping[str, Remark] = field(default_factory=dict)

    @classmethod
    def of_wide(cls, X: Any) -> Schema | None:
        """The schema of a sparse matrix that is too wide to make dense, if ``X`` is one."""
        if sparse.issparse(X) and X.shape[1] > DENSE_COLUMNS:
            return cls([], default_names(X.shape[1]), UNSTATED, named=False)
        return None

    @property
    def types(self) -> dict[str, str] | None:
        """The ``types`` setting that gives the columns in use what the user asked for."""
        return {column.name: column.type for column in self.columns if column.asked} or None

    @property
    def monotone(self) -> dict[str, int]:
        return {column.name: column.monotone for column in self.columns if column.monotone}

    def transform(self, X: Any, stated: Spelling = UNSTATED) -> Table:
        if not self.columns:
            matrix = sparse.csr_matrix(check_array(X, accept_sparse="csr", dtype=float))
            check_width(matrix.shape[1], len(self.names))
            return sparse_table(matrix)
        parser = self.parser(X, [column.name for column in self.columns], stated)
        return assemble(self.columns, parser.read_all(self.columns), parser.read_flags(self.columns))

    def read_costs(
        self, X: Any, names: Sequence[str], stated: Spelling, rows: np.ndarray | None = None
    ) -> dict[str, np.ndarray]:
        """The columns that hold a cost for each row, which need not be features. ``rows`` marks those to read."""
        if not names:
            return {}
        parser = self.parser(X, names, stated, rows)
        learnt = {column.name: column for column in self.columns if column.kind == "number"}
        costs = parser.read_all(
            [learnt.get(name) or Column(name, "number", decimal=self.spelling.decimal) for name in names]
        )
        for name, values in costs.items():
            parser.cells[name].require(values >= 0, "a cost of zero or more")
        return costs

    def describe(self) -> pd.DataFrame:
        """A row a training column: its type, whether it is used, and the reason if it is not."""
        used = {column.name: column.type for column in self.columns} or dict.fromkeys(self.names, "number")
        remarks = [self.remarks.get(name) or Remark(used[name], "") for name in self.names]
        table = pd.DataFrame(remarks, pd.Index(self.names, name="column"))
        table.insert(1, "used", [name in used for name in self.names])
        return table

    def parser(self, X: Any, wanted: Sequence[str], stated: Spelling, rows: np.ndarray | None = None) -> Parser:
        """For the ``wanted`` ones of the training columns, wherever ``X`` has them."""
        frame, positions = locate(X, wanted, self.names, self.named)
        return Parser(cells_of(frame if rows is None else frame[rows], positions), stated)
