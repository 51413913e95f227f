"""The run's one clock, and the limits that it sets on a single task."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from automl_imb.execution.base import WARM_UP_LIMIT

# With no time limit, a task is taken to have hung after so many seconds, or so many times its expected time.
UNTIMED_LIMIT = 600.0
UNTIMED_SLOWNESS = 100
# With one, after this share of the budget or so many times its expected time, but never within the least limit.
LIMIT_SHARE = 1 / 8
SLOWNESS = 8
LEAST_LIMIT = 1.0
# Losing a member after the search is costly, so its tasks then get at least this long.
LEAST_FINISHING_LIMIT = 5.0
# Compiling can take this long, and its result is kept for later runs only if it is allowed to end.
LEAST_WARM_UP_LIMIT = 15.0
WARM_UP_LIMIT_SHARE = 0.4


@dataclass(frozen=True)
class Budget:
    """Tells how much of a run's time has gone.

    Attributes
    ----------
    seconds
        For the whole fit, or ``None`` for no limit.
    started
        The reading of ``clock`` when the fit began.
    after
        The seconds that the caller needs at the end.
    has_rivals
        Whether other components could use the time that a slow one takes.
    """

    seconds: float | None
    started: float
    after: float = 0.0
    has_rivals: bool = True
    clock: Callable[[], float] = time.monotonic

    @property
    def elapsed(self) -> float:
        return self.clock() - self.started

    @property
    def end(self) -> float:
        """The elapsed time by which the searches must be finished."""
        return math.inf if self.seconds is None else self.seconds - self.after

    def limit(self, expected: float, is_fit: bool) -> float:
        """When to stop a task that should take ``expected`` seconds. A lone classifier may use the whole budget."""
        if self.seconds is None:
            return max(UNTIMED_LIMIT, UNTIMED_SLOWNESS * expected) if is_fit else UNTIMED_LIMIT
        if not is_fit:
            return max(self.seconds, LEAST_FINISHING_LIMIT)
        return max(self.seconds * (LIMIT_SHARE if self.has_rivals else 1), SLOWNESS * expected, LEAST_LIMIT)

    @property
    def warm_up_limit(self) -> float:
        """When to give up on a component that is still being loaded."""
        if self.seconds is None or not self.has_rivals:
            return WARM_UP_LIMIT
        return min(max(WARM_UP_LIMIT_SHARE * self.seconds, LEAST_WARM_UP_LIMIT), WARM_UP_LIMIT)

    def time_of_day(self, elapsed: float) -> float | None:
        """An elapsed time as a reading of ``time.time()``, which workers on other machines understand."""
        return None if elapsed == math.inf else time.time() + elapsed - self.elapsed
