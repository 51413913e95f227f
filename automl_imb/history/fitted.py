"""A model's history: how rows are read as events, what is kept of the training period, and the columns that follow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from automl_imb.errors import InputError
from automl_imb.history.entities import Entity
from automl_imb.history.events import UNLABELLED, Events
from automl_imb.history.lengths import period_of
from automl_imb.history.measures import Measures
from automl_imb.schema.column import Column
from automl_imb.schema.schema import Schema
from automl_imb.schema.spelling import Spelling
from automl_imb.schema.table import Table


@dataclass(frozen=True)
class EventReader:
    """Reads these columns of any table as events.

    If the training stamps had no zones, the reader goes ``by_clock``: a later stamp's zone is then passed over.
    """

    time: Column
    entities: Sequence[Entity]
    amounts: Sequence[Column]
    by_clock: bool = False

    @property
    def entity_names(self) -> list[str]:
        return [entity.name for entity in self.entities]

    @property
    def names(self) -> list[str]:
        return [self.time.name, *self.entity_names, *(column.name for column in self.amounts)]

    def read(
        self, schema: Schema, X: Any, stated: Spelling, codes: np.ndarray | None = None, positive: int = 1
    ) -> Events:
        """``codes`` has each row's class by position, or -1 if it has no label."""
        parser = schema.parser(X, self.names, stated)
        times = parser.read(self.time) if self.by_clock else parser.read_instants(self.time)
        if codes is None:
            codes = np.full(len(times), UNLABELLED)
        if len(codes) != len(times):
            raise InputError(f"The history has {len(times):,} rows but {len(codes):,} labels. Pass one label a row.")
        keys = np.column_stack([entity.keys(parser.cells[entity.name]) for entity in self.entities])
        amounts = (
            np.array([*parser.read_all(self.amounts).values()], np.float32).reshape(len(self.amounts), len(times)).T
        )
        return Events(times, keys, amounts, np.where(codes < 0, UNLABELLED, codes == positive).astype(np.int8))


@dataclass(frozen=True)
class History:
    """Adds each entity's columns to a table.

    Attributes
    ----------
    windows
        For each entity, the lengths of time over which its rows are counted.
    events
        What has happened, as far as it is known: the end of the training period, and whatever was added since. They
        are in order of time.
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
    def longest_window(self) -> float:
        return max(map(max, self.windows))

    @property
    def reach(self) -> float:
        """How far back a row looks."""
        return self.longest_window + (self.measures.delay or 0)

    def entity_of(self, column: str) -> str:
        """The entity that one of the added columns is about."""
        return max((name for name in self.reader.entity_names if column.startswith(f"{name}: ")), key=len)

    def with_events(self, *sources: Events) -> History:
        return replace(self, events=Events.merged([self.events, *sources]))

    def for_later_rows(self) -> History:
        """With only the events that rows from its last time on can reach."""
        return replace(self, events=self.events.between(period_of(self.events.times)[1] - self.reach, np.inf))

    def within_reach_of(self, rows: Events) -> Events:
        """The events in the time that these rows look back over."""
        return self.events.between(np.fmin.reduce(rows.times) - self.reach, np.fmax.reduce(rows.times))

    def added_to(self, table: Table, rows: Events) -> Table:
        """The table with the columns of its ``rows``, which also count as history for each other."""
        near = self.within_reach_of(rows)
        involved = [np.isin(earlier, asked) for earlier, asked in zip(near.keys.T, rows.keys.T, strict=True)]
        return self.extended(table, rows, Events.merged([near[np.any(involved, axis=0)], rows]))

    def extended(self, table: Table, rows: Events, events: Events) -> Table:
        """The table with the columns that these ``events`` give its ``rows``."""
        made = {
            f"{entity}: {name}": values
            for at, entity in enumerate(self.reader.entity_names)
            for name, values in self.measures.of(events, rows, at, self.windows[at])
        }
        taken = {column.name for column in table.columns}
        columns = [Column(f"{name} (history)" if name in taken else name, "number") for name in made]
        return replace(
            table, numbers=np.column_stack([table.numbers, *made.values()]), columns=[*table.columns, *columns]
        )
