"""Joins the columns that feature makers give to the encoded ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from automl_imb.contract.signatures import takes, takes_any_keyword
from automl_imb.encoding.encoder import Encoder
from automl_imb.schema.categories import MISSING, UNKNOWN
from automl_imb.schema.column import Column
from automl_imb.schema.table import Table


class MadeColumns(BaseEstimator):
    """A feature maker, with its output checked and encoded as the user's own numbers and categories are.

    Attributes
    ----------
    names_ : list of str
        The made columns.
    categories_ : dict
        The training values of those that are categories, by position.
    """

    def __init__(self, name: str, maker: Any, random_state: int = 0) -> None:
        self.name = name
        self.maker = maker
        self.random_state = random_state

    def fit_transform(
        self,
        frame: pd.DataFrame,
        y: np.ndarray,
        offered: dict[str, Any],
        groups: np.ndarray | None = None,
        time: np.ndarray | None = None,
        gap: float = 0.0,
    ) -> np.ndarray:
        """The maker gets those keywords of ``offered`` that it takes. The rest is as for `Encoder.fit_transform`."""
        options = {name: value for name, value in offered.items() if value is not None and _wants(self.maker, name)}
        made = self._checked(self.maker.fit_transform(frame.copy(deep=False), y.copy(), **options), len(frame))
        self.names_ = [str(name) for name in made.columns]
        self.categories_ = {
            at: np.unique(_as_words(made.iloc[:, at].dropna()))
            for at, dtype in enumerate(made.dtypes)
            if not pd.api.types.is_numeric_dtype(dtype)
        }
        self.encoder_ = Encoder(self.random_state)
        return self.encoder_.fit_transform(self._table(made), y, groups, time, gap)

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        if not self.names_:
            return np.empty((len(frame), 0))
        made = self._checked(self.maker.transform(frame.copy(deep=False)), len(frame))
        if [str(name) for name in made.columns] != self.names_:
            raise ValueError(f"the feature maker {self.name!r} gave other columns in transform than in fit_transform")
        return self.encoder_.transform(self._table(made))

    @property
    def columns(self) -> list[Column]:
        """The made columns, as `encoder_` got them."""
        return [
            Column(name, "category", tuple(self.categories_[at].tolist()))
            if at in self.categories_
            else Column(name, "number")
            for at, name in enumerate(self.names_)
        ]

    def sources(self, all_names: Sequence[str]) -> dict[str, list[str]]:
        """The user's columns behind each made one: those that the maker's ``sources_`` gives, or else all."""
        stated = getattr(self.maker, "sources_", {})
        return {name: [str(each) for each in stated.get(name, all_names)] for name in self.names_}

    def _checked(self, made: Any, n_rows: int) -> pd.DataFrame:
        if not isinstance(made, pd.DataFrame):
            raise TypeError(f"the feature maker {self.name!r} must return a pandas frame, not {type(made).__name__}")
        if len(made) != n_rows or not made.index.equals(pd.RangeIndex(n_rows)):
            raise ValueError(f"the feature maker {self.name!r} must return a row for each row, in the same order")
        if any(dtype.kind in "mMc" for dtype in made.dtypes):
            raise TypeError(f"the feature maker {self.name!r} must return only numbers and categories")
        return made

    def _table(self, made: pd.DataFrame) -> Table:
        codes = np.empty((len(made), len(self.categories_)), np.int32)
        for place, (at, values) in enumerate(self.categories_.items()):
            column = made.iloc[:, at]
            found = pd.Index(values).get_indexer(_as_words(column))
            codes[:, place] = np.where(column.isna(), MISSING, np.where(found < 0, UNKNOWN, found))
        if self.categories_:
            made = made.iloc[:, [at for at in range(made.shape[1]) if at not in self.categories_]]
        numbers = made.to_numpy(float, na_value=np.nan)
        return Table(np.where(np.isfinite(numbers), numbers, np.nan), codes)


def _wants(maker: Any, parameter: str) -> bool:
    """scikit-learn's own ``fit_transform`` passes any keyword on to ``fit``."""
    passes_on = takes_any_keyword(maker.fit_transform) and takes(maker.fit, parameter)
    return passes_on or takes(maker.fit_transform, parameter)


def _as_words(column: pd.Series) -> np.ndarray:
    """A whole number is the same word whether or not a gap in its batch has made it a float."""
    cells = column.astype("category").array
    words = [str(int(each) if isinstance(each, float) and each.is_integer() else each) for each in cells.categories]
    return np.array([*words, ""])[cells.codes]


def levels_of(encoder: Encoder, makers: Sequence[MadeColumns]) -> list[int]:
    """As `Encoder.levels_`, for the output of `joined`."""
    return [count for each in _encoders(encoder, makers) for count in each.levels_]


def joined(encoder: Encoder, makers: Sequence[MadeColumns], matrices: Sequence[np.ndarray]) -> np.ndarray:
    """From the encoder's output and then each maker's, all their numbers followed by all their category codes."""
    if not makers:
        return matrices[0]
    pairs = zip(matrices, _encoders(encoder, makers), strict=True)
    halves = [np.hsplit(matrix, [matrix.shape[1] - len(each.levels_)]) for matrix, each in pairs]
    return np.hstack([numbers for numbers, _ in halves] + [codes for _, codes in halves])


def encode(table: Table, encoder: Encoder, makers: Sequence[MadeColumns]) -> np.ndarray:
    """What a `View` takes for new rows."""
    frame = table.frame() if makers else None
    return joined(encoder, makers, [encoder.transform(table), *(each.transform(frame) for each in makers)])


def _encoders(encoder: Encoder, makers: Sequence[MadeColumns]) -> list[Encoder]:
    return [encoder, *(each.encoder_ for each in makers)]
