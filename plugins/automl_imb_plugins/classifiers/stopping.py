"""What the classifiers that stop early have in common: finding the rows that tell them when."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from automl_imb.contract import Context
from automl_imb_plugins.classifiers.base import LogOddsClassifier

# Outside a search, one row in so many of each class is set aside.
VALIDATION_PARTS = 8
# The best number of steps grows with the rows, so a second fit on all of them takes so many times as many.
MORE_STEPS = 1.1
# A change in the latest rows stops the first fit at once, and is the very thing that the second must learn. So with a
# time, that takes at least this share of the steps that a fit takes with no rows to watch.
FEWEST_SHARE = 0.5


class Sample(NamedTuple):
    """Rows with their class numbers and weights."""

    X: np.ndarray
    codes: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> Sample:
        return Sample(self.X[rows], self.codes[rows], self.weights[rows])

    def joined(self, other: Sample) -> Sample:
        return Sample(*(np.concatenate(pair) for pair in zip(self, other, strict=True)))


class StopsEarly(LogOddsClassifier):
    """A classifier that learns in steps, and finds how many to take from rows that it does not train on."""

    random_state: Any

    @abstractmethod
    def _train(self, rows: Sample, steps: int, watched: Sample | None, context: Context) -> int:
        """Set the fitted state to that of the best step on any ``watched`` rows, or the last, and return that step."""

    def _fit_in_steps(
        self, rows: Sample, context: Context | None, most_steps: int, blind_steps: int, refit: bool = False
    ) -> None:
        """Take ``blind_steps`` if there are no rows to watch. With ``refit``, those are then trained on too.

        Only with no context are rows cut from ``rows``: a search may have copied some, or know of groups among them.
        """
        if context is None:
            context = Context()
            training, watched = self._own_validation(rows)
        else:
            training, watched = rows, self._given_validation(context)
        if watched is None:
            self._train(rows, blind_steps, None, context)
            return
        best = self._train(training, most_steps, watched, context)
        # With a time, the watched rows are the latest, and so the most like those to come.
        if (refit or context.time is not None) and not context.out_of_time():
            first = dict(self.__dict__)
            rows = self._with_rows_set_aside(rows, context)
            fewest = 0 if context.time is None else FEWEST_SHARE * blind_steps
            steps_taken = self._train(rows, round(max(MORE_STEPS * best, fewest)), None, context)
            if steps_taken < best:  # The deadline cut it short.
                self.__dict__.update(first)

    def _with_rows_set_aside(self, rows: Sample, context: Context) -> Sample:
        others = self._sample(*context.set_aside) if context.set_aside else self._given_validation(context)
        return rows.joined(others) if others else rows

    def _given_validation(self, context: Context) -> Sample | None:
        return self._sample(*context.validation, context.validation_weights) if context.validation else None

    def _sample(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> Sample:
        weights = np.ones(len(y)) if weights is None else weights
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
