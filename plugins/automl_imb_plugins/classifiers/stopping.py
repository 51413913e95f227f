"""What the classifiers that stop early have in common: finding the rows that tell them when."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from automl_imb.contract import Context
from automl_imb_plugins.classifiers.base import LogOddsClassifier

# Outside a search, one row in so many of each class is set aside.
VALIDATION_PARTS = 8


class Sample(NamedTuple):
    """Rows with their class numbers and weights."""

    X: np.ndarray
    codes: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample(self.X[rows], self.codes[rows], self.weights[rows])

    def joined(self, other: "Sample") -> "Sample":
        return Sample(*(np.concatenate(pair) for pair in zip(self, other, strict=True)))


class StopsEarly(LogOddsClassifier):
    """A classifier that can watch its loss on rows that it does not train on."""

    random_state: Any

    def _rows_and_validation(
        self, X: Any, y: Any, sample_weight: Any, context: Context | None, is_wanted: bool = True
    ) -> tuple[Sample, Sample | None]:
        """The rows to train on, and those to watch.

        Only with no context are any cut from ``X``: a search may have copied rows, or know of groups among them.
        """
        rows = Sample(*self._training_rows(X, y, sample_weight))
        if context is None:
            return self._own_validation(rows) if is_wanted else (rows, None)
        return rows, self._given_validation(context)

    def _given_validation(self, context: Context) -> Sample | None:
        if context.validation is None:
            return None
        X, y = context.validation
        weights = np.ones(len(y)) if context.validation_weights is None else context.validation_weights
        return Sample(self._as_fitted(np.asarray(X, float)), np.searchsorted(self.classes_, y), weights)

    def _own_validation(self, rows: Sample) -> tuple[Sample, Sample | None]:
        """Set aside a part of each class, unless some class cannot spare a row."""
        counts = np.bincount(rows.codes)
        if counts.min() < VALIDATION_PARTS:
            return rows, None
        order = check_random_state(self.random_state).permutation(len(rows.codes))
        by_class = order[np.argsort(rows.codes[order], kind="stable")]
        aside = np.isin(np.arange(len(order)), by_class[::VALIDATION_PARTS])
        return rows.take(~aside), rows.take(aside)
