"""What the feature makers have in common: a frame in, named columns out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.model_selection import KFold

from automl_imb.contract import Context
from automl_imb_plugins.features.sizes import MOST_TARGETS, n_targets

OWN_FOLDS = 5


class FeatureMaker(TransformerMixin, BaseEstimator, ABC, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Makes columns to add to a frame. A subclass writes `_fit_columns` and `_columns`.

    Attributes
    ----------
    sources_ : dict
        For each made column in order, the names of the columns that it is made from.
    """

    random_state: int | None = None
    sources_: dict[str, list[str]]

    @abstractmethod
    def _fit_columns(self, X: pd.DataFrame, y: np.ndarray, context: Context) -> np.ndarray:
        """Learn, set ``sources_``, and return the training rows' columns, none of which may heed its row's label."""

    @abstractmethod
    def _columns(self, X: pd.DataFrame) -> np.ndarray:
        """The columns of new rows."""

    def fit(self, X: pd.DataFrame, y: Any, context: Context | None = None) -> Self:
        self.fit_transform(X, y, context)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any, context: Context | None = None) -> pd.DataFrame:
        """The training rows' columns. Where labels are used, each row's come from other rows' labels."""
        folds = KFold(min(OWN_FOLDS, len(X)), shuffle=True, random_state=self.random_state)
        context = context or Context(make_folds=lambda: list(folds.split(X)))
        self.sources_ = {}
        return self._named(self._fit_columns(X, np.unique(y, return_inverse=True)[1], context), X)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return self._named(self._columns(X), X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(list(self.sources_), object)

    def _add_name(self, name: str, sources: Sequence[str]) -> None:
        while name in self.sources_:  # The user's names can spell any of ours.
            name += " again"
        self.sources_[name] = list(dict.fromkeys(sources))

    def _named(self, columns: np.ndarray, X: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(columns, X.index, pd.Index(list(self.sources_), object), copy=False)


def rare_targets(y: np.ndarray, most: int = MOST_TARGETS) -> tuple[np.ndarray, np.ndarray]:
    """The classes to make features for, rarest first, and for each of them a row that marks its rows."""
    counts = np.bincount(y)
    classes = np.argsort(counts, kind="stable")[: n_targets(len(counts), most)]
    return classes, classes[:, None] == y


def for_class(classes: np.ndarray, at: int) -> str:
    """What to add to a name so that it tells which of the `rare_targets` it is for."""
    return f", for classes_[{classes[at]}]" if len(classes) > 1 else ""


def side_by_side(columns: Sequence[np.ndarray], n_rows: int) -> np.ndarray:
    return np.array(columns, float).reshape(len(columns), n_rows).T
