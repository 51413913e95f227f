"""Fits a candidate's feature makers on a split. Candidates on the same rows share each maker's columns."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from automl_imb.contract import Context, Params
from automl_imb.contract.context import Folds
from automl_imb.encoding.encoder import Encoder
from automl_imb.encoding.made import MadeColumns, joined
from automl_imb.evaluation.building import build
from automl_imb.evaluation.cache import BoundedCache, Stopwatch
from automl_imb.evaluation.rows import Rows, at
from automl_imb.schema.dataset import Dataset


class _Made(NamedTuple):
    maker: MadeColumns
    training: np.ndarray
    held_out: np.ndarray


class Making:
    """The makers' work on one set of training ``rows``, which ``key`` names in the cache.

    ``held_out`` has the positions of the rows to be scored, and ``folds`` gives those for cross-fitting.
    """

    def __init__(
        self,
        data: Dataset,
        rows: Rows,
        held_out: np.ndarray,
        folds: Callable[[], Folds],
        gap: float,
        seed: int,
        cache: BoundedCache,
        key: Hashable,
    ) -> None:
        self.data = data
        self.rows = rows
        self.held_out = held_out
        self.folds = folds
        self.gap = gap
        self.seed = seed
        self.cache = cache
        self.key = key

    def add_to(
        self, encoder: Encoder, wanted: Sequence[tuple[Any, Params]], watch: Stopwatch
    ) -> tuple[list[MadeColumns], Rows]:
        """The makers fitted by these specs and points, and the encoder's rows with their columns."""
        made = [
            self.cache(
                (self.key, "made", spec.name, repr(params)), watch.timing(spec.name, partial(self._make, spec, params))
            )
            for spec, params in wanted
        ]
        makers = [each.maker for each in made]
        X = joined(encoder, makers, [self.rows.X, *(each.training for each in made)])
        held_out = joined(encoder, makers, [self.rows.held_out, *(each.held_out for each in made)])
        return makers, replace(self.rows, X=X, held_out=held_out)

    def _make(self, spec: Any, params: Params) -> _Made:
        data, rows = self.data, self.rows
        training, held_out = self._frames()
        summary = replace(rows.summary, n_features=training.shape[1], columns=data.column_summaries)
        maker = MadeColumns(spec.name, build(spec, params, summary, self.seed), self.seed)
        groups, time = at(data.groups, rows.sources), at(data.time, rows.sources)
        context = Context(
            columns=tuple(training.columns),
            groups=groups,
            time=time,
            time_gap=self.gap,
            cache=self.cache.within((self.key, "makers", spec.cache_scope)),
            make_folds=partial(self.cache, (self.key, "folds"), self.folds),
        )
        offered = {"context": context, "sample_weight": rows.weights}
        made = maker.fit_transform(training, rows.y, offered, groups, time, self.gap)
        return _Made(maker, made, maker.transform(held_out) if len(held_out) else made[:0])

    def _frames(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.data.table[self.rows.sources].frame(), self.data.table[self.held_out].frame()
