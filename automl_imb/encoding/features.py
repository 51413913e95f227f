"""All the steps from a frame to a feature view, as one transformer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from automl_imb.encoding.encoder import Encoder
from automl_imb.encoding.views import View
from automl_imb.schema.cells import Spelling
from automl_imb.schema.columns import Cells
from automl_imb.schema.schema import DENSE_COLUMNS, Schema, as_frame, default_names


class Features(TransformerMixin, BaseEstimator):
    """Reads numbers, categories, dates and text from a table, and returns a numeric matrix.

    Parameters
    ----------
    view : {"native", "encoded", "scaled", "ranked", "whitened", "projected"}, default="scaled"
    drop : sequence of str, default=()
        Columns to leave out.
    clock : sequence of str, default=()
        Date columns of which only the weekday and the hour are used.
    decimal, day_first : optional
        As for `AutoImbClassifier`.
    random_state : int, default=0
    """

    def __init__(
        self,
        view: str = "scaled",
        drop: Sequence[str] = (),
        clock: Sequence[str] = (),
        decimal: str | None = None,
        day_first: bool | None = None,
        random_state: int = 0,
    ) -> None:
        self.view, self.drop, self.clock = view, drop, clock
        self.decimal, self.day_first, self.random_state = decimal, day_first, random_state

    @classmethod
    def of(cls, schema: Schema, encoder: Encoder, view: View) -> "Features":
        """The fitted transformer that these steps make up."""
        kinds = {column.name: column.kind for column in schema.columns}
        drop = tuple(name for name in schema.names if kinds and name not in kinds)
        clock = tuple(name for name, kind in kinds.items() if kind == "clock")
        features = cls(view.name, drop, clock, **vars(schema.spelling), random_state=encoder.random_state)
        features.schema_, features.encoder_, features.view_ = schema, encoder, view
        return features

    def fit(self, X: Any, y: Any) -> "Features":
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any) -> np.ndarray:
        stated = Spelling(self.decimal, self.day_first)
        if sparse.issparse(X) and X.shape[1] > DENSE_COLUMNS:
            self.schema_ = Schema([], default_names(X.shape[1]), stated)
        else:
            cells = Cells(as_frame(X), stated)
            columns = [cells.infer(name) for name in cells.frame.columns if name not in self.drop]
            columns = [replace(each, kind="clock") if each.name in self.clock else each for each in columns]
            self.schema_ = Schema(columns, list(cells.frame.columns), cells.spelling)
        self.encoder_ = Encoder(self.random_state)
        encoded = self.encoder_.fit_transform(self.schema_.transform(X), y)
        self.view_ = View(self.view, self.encoder_.levels_).fit(encoded, y)
        return self.view_.transform(encoded)

    def transform(self, X: Any) -> np.ndarray:
        return self.view_.transform(self.encoder_.transform(self.schema_.transform(X)))
