"""A model's history: how rows are read as events, what is kept of the training period, and the columns that follow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from automl_imb.errors import InputError
from automl_imb.history.events import UNLABELLED, Events, entity_keys
from automl_imb.history.measures import Measures
from automl_imb.schema.column import Column
from automl_imb.schema.schema import Schema
from automl_imb.schema.spelling import Spelling
from automl_imb.schema.table import Table


@dataclass(frozen=True)
class EventReader:
    """Reads these columns of any table as events."""

    time: Column
    entities: Sequence[str]
    amounts: Sequence[Column]

    @property
    def names(self) -> list[str]:
        return [self.time.name, *self.entities, *(column.name for column in self.amounts)]

    def read(
        self, schema: Schema, X: Any, stated: Spelling, codes: np.ndarray | None = None, positive: int = 1
    ) -> Events:
        """``codes`` has each row's class by position, or -1 if it has no label."""
        parser = schema.parser(X, self.names, stated)
        times = parser.read_instants(self.time)
        if codes is None:
            codes = np.full(len(times), UNLABELLED)
        if len(codes) != len(times):
            raise InputError(f"The history has {len(times):,} rows but {len(codes):,} labels. Pass one label a row.")
        keys = np.column_stack([entity_keys(parser.cells[name]) for name in self.entities])
        amounts = np.array([*parser.read_all(self.amounts).values()], np.float32).reshape(-1, len(times)).T
        return Events(times, keys, amounts, np.where(codes < 0, UNLABELLED, codes == positive).astype(np.int8))


@dataclass(frozen=True)
class History:
    """Adds each entity's columns to a table.

    Attributes
    ----------
    windows
        For each entity, the lengths of time over which its rows are counted.
    events
        What has happened, as far as it is known: the end of the training period, and whatever was added since.
    started, longest_pause
        The time of the first training row, and the longest time without any row in training.
    """

    reader: EventReader
    measures: Measures
    windows: Sequence[Sequence[float]]
    events: Events
    started: float
    longest_pause: float

    @property
    def reach(self) -> float:
        """How far back a row looks."""
        return max(map(max, self.windows)) + (self.measures.delay or 0)

    def with_events(self, *sources: Events) -> History:
        return replace(self, events=Events.merged([self.events, *sources]))

    def for_later_rows(self) -> History:
        """With only the events that rows from its last time on can reach."""
        times = self.events.times
        return replace(self, events=self.events[times >= times.max() - self.reach])

    def added_to(self, table: Table, rows: Events) -> Table:
        """The table with the columns of its ``rows``, which also count as history for each other."""
        return self.extended(table, rows, Events.merged([self._within_reach_of(rows), rows]))

    def extended(self, table: Table, rows: Events, events: Events) -> Table:
        """The table with the columns that these ``events`` give its ``rows``."""
        made = {
            f"{entity}: {name}": values
            for at, entity in enumerate(self.reader.entities)
            for name, values in self.measures.of(events, rows, at, self.windows[at])
        }
        taken = {column.name for column in table.columns}
        columns = [Column(f"{name} (history)" if name in taken else name, "number") for name in made]
        return replace(
            table, numbers=np.column_stack([table.numbers, *made.values()]), columns=[*table.columns, *columns]
        )

    def _within_reach_of(self, rows: Events) -> Events:
        times = self.events.times
        in_time = (times >= np.fmin.reduce(rows.times) - self.reach) & (times <= np.fmax.reduce(rows.times))
        involved = [np.isin(known, asked) for known, asked in zip(self.events.keys.T, rows.keys.T, strict=True)]
        return self.events[in_time & np.any(involved, axis=0)]
