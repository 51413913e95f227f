"""Reads what a user says about each row besides its label: its group, its time and its weight."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from automl_imb.errors import InputError
from automl_imb.schema.cells import Cells
from automl_imb.schema.column import Column
from automl_imb.schema.frames import find_column, is_label
from automl_imb.schema.inference import find_columns
from automl_imb.schema.numbers import SECONDS
from automl_imb.schema.parser import Parser
from automl_imb.schema.spelling import Spelling, agreed
from automl_imb.schema.values import BLANKS, key


@dataclass(frozen=True)
class Roles:
    """Reads roles for the rows of ``frame`` that ``kept`` marks. A source is a column's name, or a value a row."""

    frame: pd.DataFrame
    kept: np.ndarray
    stated: Spelling

    @classmethod
    def of_labelled(
        cls, frame: pd.DataFrame, labels: np.ndarray, stated: Spelling, say: Callable[[str], None]
    ) -> Roles:
        """For the rows whose entry in ``labels`` is a class."""
        if len(labels) != len(frame):
            raise InputError(f"X has {len(frame):,} rows but y has {len(labels):,}. Pass one label a row.")
        if unlabelled := np.count_nonzero(labels < 0):
            if unlabelled == len(labels):
                raise InputError("No row has a label.")
            say(f"Set aside {unlabelled:,} rows that have no label.")
        return cls(frame, labels >= 0, stated)

    def weighted(self, source: Any, say: Callable[[str], None]) -> tuple[Roles, np.ndarray | None]:
        """For the rows that have any weight, and their weights."""
        weights = None if source is None else self._weights(source)
        if weights is None or weights.all():
            return self, weights
        say(f"Set aside {(weights == 0).sum():,} rows whose weight is zero.")
        kept = self.kept.copy()
        kept[kept] = weights > 0
        return replace(self, kept=kept), weights[weights > 0]

    def all_cells(self) -> dict[str, Cells]:
        """Every column of the frame, by name."""
        rows = self.frame if self.kept.all() else self.frame[self.kept]
        return {name: Cells.of(series) for name, series in rows.items()}

    def numbers(self, source: Any, role: str) -> np.ndarray:
        cells = self.cells(source, role)
        parser = Parser({cells.name: cells}, self.stated)
        column = Column(cells.name, "number", decimal=agreed(parser.numbers(cells.name).shown))
        if column.decimal is None and parser.numbers(cells.name).plain_under(None) is None:
            # Values such as 1.250 leave the mark open, so the rest of the table is asked.
            column = replace(column, decimal=find_columns(Parser(self.all_cells()), {})[1].decimal)
        return parser.read(column)

    def _weights(self, source: Any) -> np.ndarray:
        weights = self.numbers(source, "sample_weight")
        self.cells(source, "sample_weight").require(weights >= 0, "a weight of zero or more")
        if not weights.any():
            raise InputError("Every sample weight is zero. At least one must be positive.")
        return weights

    def groups(self, source: Any) -> np.ndarray | None:
        if source is None:
            return None
        cells = self.cells(source, "groups")
        # Two spellings are taken for one group, since parting a group would flatter the estimate.
        keys = np.array([key(value) for value in cells.distinct], object)
        cells.require(cells.spread(~np.isin(keys, list(BLANKS)), False), "a group")
        return cells.spread(pd.factorize(keys)[0], -1)

    def time(self, source: Any, column: Column | None) -> tuple[np.ndarray | None, bool]:
        """Numbers, or seconds since 1970 in UTC, and whether their unit is the second.

        ``column`` is what is known of the source, if that is a column of the frame.
        """
        if source is None:
            return None, False
        series = self.series(source, "time")
        cells = Cells.of(series.astype(object) if series.dtype == "category" else series)
        parser = Parser({cells.name: cells}, self.stated)
        if column is None or column.kind not in ("number", "date"):
            asked = {} if parser.numbers(cells.name).plain is None else {cells.name: "number"}
            column = find_columns(parser, asked)[0][cells.name]
        order = parser.read_instants(column if column.kind in ("number", "date") else Column(cells.name, "date"))
        cells.require(~np.isnan(order), "a time")
        return order, column.kind != "number" or column.unit == SECONDS

    def cells(self, source: Any, role: str) -> Cells:
        return Cells.of(self.series(source, role))

    def series(self, source: Any, role: str) -> pd.Series:
        if is_label(source, self.frame):
            return self.frame[find_column(source, self.frame)][self.kept]
        if isinstance(source, pd.Series | pd.Index):
            values = source.array
        else:
            values = np.asarray(source, object if isinstance(source, list) else None)
        if values.shape != (len(self.frame),):
            raise InputError(
                f"{role} has the shape {values.shape}, but it needs one value for each of {len(self.frame):,} rows."
            )
        return pd.Series(values, self.frame.index, name=role)[self.kept]


def declared_weights(frame: pd.DataFrame) -> str | None:
    """The column that holds the weights which a frame's file gave its rows."""
    name = frame.attrs.get("automl_imb.weight")
    return name if isinstance(name, str) and name in frame.columns else None
