"""The run's one clock, and what it has learnt about how long fits take."""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from statistics import median

from automl_imb.evaluation.candidate import Candidate

# With no time limit: how long an opening fit should take, and when a fit is taken to have hung.
UNTIMED_FIT_SECONDS = 1.0
UNTIMED_LIMIT = 600.0


class Budget:
    """``seconds`` for the whole fit, counted from ``started``, or ``None`` for no limit.

    ``fits`` is the number that one candidate needs over all the searches, and ``modelled`` gives the time of one.
    """

    def __init__(
        self, seconds: float | None, started: float, workers: int, fits: int, modelled: Callable[[Candidate], float]
    ) -> None:
        self.seconds, self.started, self.workers, self.fits = seconds, started, workers, fits
        self.reserve = 0.0
        self._modelled = modelled
        self._times = defaultdict[str, list[float]](list)
        self._models: dict[str, float] = {}
        self._slowness = defaultdict[str, list[float]](list)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def left(self) -> float:
        """Seconds until finishing must begin."""
        return math.inf if self.seconds is None else self.seconds - self.reserve - self.elapsed

    @property
    def opening_fit_seconds(self) -> float:
        """A longer run opens with more candidates as well as with larger ones."""
        if self.seconds is None:
            return UNTIMED_FIT_SECONDS
        work = self.seconds * self.workers / self.fits
        return work / (7 + 8 * math.log10(max(work, 0.5) * 2))

    def observe(self, candidate: Candidate, seconds: float) -> None:
        self._times[candidate.key].append(seconds)
        for name in {*candidate.recipe, ""}:
            self._slowness[name].append(seconds / self._model(candidate))

    def knows(self, component: str) -> bool:
        """Whether a fit with it has been timed."""
        return component in self._slowness

    def expected(self, candidate: Candidate) -> float:
        """Seconds for one fit: as measured, or else the model corrected by the classifier's other fits."""
        if times := self._times.get(candidate.key):
            return median(times)
        slowness = self._slowness.get(candidate.recipe.classifier) or self._slowness.get("") or [1.0]
        return self._model(candidate) * median(slowness[-30:])

    def limit(self, candidate: Candidate, has_rivals: bool) -> float:
        """When to stop a fit. A lone classifier may use all the time there is."""
        if self.seconds is None:
            return max(UNTIMED_LIMIT, 100 * self._model(candidate))
        return max(self.seconds / 8 if has_rivals else self.seconds, 8 * self.expected(candidate), 1.0)

    def scoring_limit(self, candidate: Candidate) -> float:
        """When to stop a member that is scoring further rows. Losing it this late is costly, so the limit is wide."""
        return max(UNTIMED_LIMIT, 100 * self._model(candidate)) if self.seconds is None else max(self.seconds, 5.0)

    def _model(self, candidate: Candidate) -> float:
        if candidate.key not in self._models:
            self._models[candidate.key] = max(self._modelled(candidate), 1e-4)
        return self._models[candidate.key]
