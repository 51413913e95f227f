"""All the steps from a frame to a feature view, as one transformer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin, clone

from automl_imb.contract import Context
from automl_imb.encoding.encoder import Encoder
from automl_imb.encoding.made import MadeColumns, encode, joined, levels_of
from automl_imb.encoding.shares import inner_splits
from automl_imb.encoding.views import View
from automl_imb.history.fitted import History
from automl_imb.history.learning import learn_history
from automl_imb.schema.cells import Cells
from automl_imb.schema.column import NESTED
from automl_imb.schema.frames import as_frame, check_order, has_names
from automl_imb.schema.inference import asked_types, find_columns
from automl_imb.schema.learning import learn
from automl_imb.schema.parser import Parser
from automl_imb.schema.preparing import prepare
from automl_imb.schema.schema import Schema
from automl_imb.schema.spelling import UNSTATED, Spelling
from automl_imb.schema.table import Table


class Features(TransformerMixin, BaseEstimator):
    """Reads numbers, categories, dates and text from a table, and returns a numeric matrix.

    Parameters
    ----------
    view : {"native", "coded", "encoded", "scaled", "ranked", "whitened", "projected"}, default="scaled"
    drop : sequence of str, default=()
        Columns to leave out.
    clock : sequence of str, default=()
        Date columns of which only the weekday and the hour are used.
    decimal, day_first : optional
        As for `AutoImbClassifier`.
    random_state : int, default=0
    types : dict, optional
        As for `AutoImbClassifier`.
    makers : sequence of transformers, default=()
        Feature makers, whose columns are added before the view is taken.
    time, entities, label_delay, pos_label : optional
        Add the entities' history, as for `AutoImbClassifier`. ``label_delay`` is a number of seconds for dates.
    """

    def __init__(
        self,
        view: str = "scaled",
        drop: Sequence[str] = (),
        clock: Sequence[str] = (),
        decimal: str | None = None,
        day_first: bool | None = None,
        random_state: int = 0,
        types: Mapping[Any, str] | None = None,
        makers: Sequence[Any] = (),
        time: str | None = None,
        entities: Sequence[str] = (),
        label_delay: float | None = None,
        pos_label: Any = None,
    ) -> None:
        self.view, self.drop, self.clock = view, drop, clock
        self.decimal, self.day_first, self.random_state = decimal, day_first, random_state
        self.types = types
        self.makers = makers
        self.time = time
        self.entities = entities
        self.label_delay = label_delay
        self.pos_label = pos_label

    @classmethod
    def of(
        cls, schema: Schema, encoder: Encoder, makers: Sequence[MadeColumns], view: View, history: History | None
    ) -> Features:
        """The fitted transformer that these steps make up."""
        kinds = {column.name: column.kind for column in schema.columns}
        drop = tuple(name for name in schema.names if kinds and name not in kinds)
        clock = tuple(name for name, kind in kinds.items() if kind == "clock")
        features = cls(
            view.name, drop, clock, **vars(schema.spelling), random_state=encoder.random_state, types=schema.types
        )
        features.makers = tuple(clone(each.maker, safe=False) for each in makers)
        if history:
            reader = history.reader
            features.set_params(time=reader.time.name, entities=reader.entity_names, label_delay=history.measures.delay)
        features.history_ = history
        features.schema_ = schema
        features.encoder_ = encoder
        features.makers_ = list(makers)
        features.view_ = view
        return features

    def fit(self, X: Any, y: Any) -> Features:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any) -> np.ndarray:
        check_order(X, y=y)
        table, time = self._learn_table(X, y)
        self.encoder_ = Encoder(self.random_state, coded=self.view == "coded")
        self.makers_ = [
            MadeColumns(type(each).__name__, clone(each, safe=False), self.random_state) for each in self.makers
        ]
        codes = np.unique(y, return_inverse=True)[1]
        order = None, time, self.label_delay or 0.0
        folds = (
            [fold for fold in inner_splits(len(table), *order, self.random_state) if len(fold[0])]
            if self.makers
            else []
        )
        context = Context(time=time, time_gap=self.label_delay or 0.0, make_folds=lambda: folds)
        made = [each.fit_transform(table.frame(), codes, {"context": context}, *order) for each in self.makers_]
        encoded = joined(self.encoder_, self.makers_, [self.encoder_.fit_transform(table, y, *order), *made])
        self.view_ = View(self.view, levels_of(self.encoder_, self.makers_)).fit(encoded, y)
        return self.view_.transform(encoded)

    def transform(self, X: Any) -> np.ndarray:
        table = self.schema_.transform(X)
        if self.history_:
            table = self.history_.added_to(table, self.history_.reader.read(self.schema_, X, UNSTATED))
        return self.view_.transform(encode(table, self.encoder_, self.makers_))

    def _learn_table(self, X: Any, y: Any) -> tuple[Table, np.ndarray | None]:
        """Set ``schema_`` and ``history_``, and return the training rows as those read them, with any times."""
        self.history_: History | None = None
        if not self.entities:
            self.schema_ = Schema.of_wide(X) or self._find_schema(X, y)
            return self.schema_.transform(X), None
        spelling = Spelling(self.decimal, self.day_first)
        kept = [name for name in as_frame(X) if name not in (*self.drop, self.time)]
        roles: dict[str, Any] = {
            "time": self.time,
            "entities": list(self.entities),
            "keep": kept,
            "pos_label": self.pos_label,
        }
        data = prepare(
            X,
            y,
            [],
            types=self.types,
            drop=[name for name in self.drop if name != self.time],
            spelling=spelling,
            **roles,
        )
        data, self.history_ = learn_history(data, X, y, self.label_delay, spelling)
        self.schema_ = data.schema
        return data.table, data.time

    def _find_schema(self, X: Any, y: Any) -> Schema:
        frame = as_frame(X)
        cells = {name: Cells.of(series) for name, series in frame.items()}
        parser = Parser(cells, Spelling(self.decimal, self.day_first))
        found, spelling = find_columns(parser, asked_types(self.types, frame), np.unique(y, return_inverse=True)[1])
        dropped = {str(name) for name in self.drop}
        used = [column for name, column in found.items() if name not in dropped and column.kind != NESTED]
        columns = [replace(column, kind="clock") if column.name in self.clock else column for column in used]
        return Schema(
            [learn(parser, column, columns)[0] for column in columns], list(frame.columns), spelling, has_names(X)
        )
