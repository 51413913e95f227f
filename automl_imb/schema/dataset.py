"""The rows that the search works on."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from automl_imb.contract import ColumnSummary
from automl_imb.schema.column import Column
from automl_imb.schema.labels import Classes
from automl_imb.schema.schema import Schema
from automl_imb.schema.summaries import summarise_columns
from automl_imb.schema.table import Table


@dataclass(frozen=True)
class Dataset:
    """The usable rows. ``kept`` marks them among the user's, and ``y`` holds positions in ``classes``.

    ``groups`` joins the rows that must share a fold: those of one of the user's groups, and copies of one row.
    ``dated`` says whether ``time`` is in seconds, as opposed to a unit of the user's. ``original_shares`` holds
    the classes' shares with each row counted once, if the table was oversampled. ``entities`` has the different
    ids of each column whose earlier rows are a row's history. ``time_column`` says how the time is read, if it is one.
    """

    table: Table
    y: np.ndarray
    classes: Classes
    schema: Schema
    kept: np.ndarray
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    weights: np.ndarray | None = None
    user_groups: np.ndarray | None = None
    dated: bool = False
    original_shares: np.ndarray | None = None
    entities: Mapping[str, Collection[str]] = field(default_factory=dict)
    time_column: Column | None = None

    @cached_property
    def column_summaries(self) -> tuple[ColumnSummary, ...]:
        return summarise_columns(self.table, self.time_column.name if self.time_column else None)

    def fingerprint(self) -> str:
        """Changes with any value that the search can see. Run folders hold it, so its form must stay as it is."""
        columns = ", ".join(
            f"Column(name={column.name!r}, kind={column.kind!r}, words={tuple(map(str.casefold, column.words))!r})"
            for column in self.schema.columns
        )
        digest = hashlib.sha256(f"([{columns}], {self.classes.labels.tolist()!r})".encode())
        if monotone := self.schema.monotone:
            digest.update(repr(monotone).encode())
        counts = self.table.counts
        parts = [self.table.numbers, self.table.codes, self.y, self.groups, self.time, self.weights]
        for part in parts + ([] if counts is None else [counts.data, counts.indices, counts.indptr]):
            digest.update(b"-" if part is None else np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        return digest.hexdigest()[:32]
