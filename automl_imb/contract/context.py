"""What a search tells an estimator about the fit that it is asked for."""

import time as clocks
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from automl_imb.contract.cache import Cache, uncached

Folds = list[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False, kw_only=True)
class Context:
    """Passed to any ``fit`` or ``fit_resample`` that has a parameter named ``context``.

    Give that parameter the default ``None``, and use ``context or Context()`` so that the estimator also works alone.

    Attributes
    ----------
    columns
        A name for each column of ``X``.
    validation
        ``(X, y)`` for early stopping. These training rows were set aside before any sampling: whole groups, or the
        latest rows, where the folds are so divided. They are not in ``X``, and are never the rows being scored.
        ``None`` if a class is too scarce to spare any, or if the classifier's spec does not want them.
    validation_weights
        A weight for each of those rows, which gives the classes the shares that they have in the weighted ``X``.
    set_aside
        ``(X, y, weights)`` of all the training rows that are not in ``X``: the validation rows, and any that had to be
        left between the two. With a time they are the latest, so train on them too once you know when to stop.
    groups, time
        Each row's group and time, if the run has them. A synthetic row has those of the nearest real row.
    time_gap
        How much earlier than a row another must be for its label to be known, by ``time_gap`` and ``label_delay``.
    monotone
        By name, 1 or -1 for each column that the second class's probability may only rise or only fall with.
    deadline
        The reading of ``time.monotonic()`` by which the fit should end, or ``None`` if the run has no time limit.
    threads
        How many threads the fit may use. It is 1 unless the spec says ``threads=True``.
    cache
        Shares work between fits on the same rows; see `Cache`.
    make_folds
        Gives `folds` when they are first read.
    """

    columns: Sequence[str] = ()
    validation: tuple[np.ndarray, np.ndarray] | None = None
    validation_weights: np.ndarray | None = None
    set_aside: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    time_gap: float = 0.0
    monotone: Mapping[str, int] = field(default_factory=dict)
    deadline: float | None = None
    threads: int = 1
    cache: Cache = uncached
    make_folds: Callable[[], Folds] = list

    @cached_property
    def folds(self) -> Folds:
        """Pairs of training and held-out positions in ``X``, for cross-fitting. They respect groups and time."""
        return self.make_folds()

    @property
    def directions(self) -> list[int]:
        """``monotone`` as 1, -1 or 0 for each column of ``X``. Empty if no column is constrained."""
        return [self.monotone.get(name, 0) for name in self.columns] if self.monotone else []

    def out_of_time(self) -> bool:
        """Whether the deadline has passed, so that an iterative fit should stop and keep what it has."""
        return self.deadline is not None and clocks.monotonic() > self.deadline
