"""The interface between the search and whatever runs its tasks."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Protocol

RAISED, CRASHED, STOPPED = 1, 2, 3
WARM_UP_LIMIT = 120.0


class Job(Protocol):
    """What carries out tasks. Each worker gets one copy."""

    def needs(self, task: Any) -> Hashable:
        """A worker prepares only for the first of its tasks for which this is equal."""

    def prepare(self, task: Any) -> None:
        """Do one-off work, which does not count against the task's limit."""

    def __call__(self, task: Any) -> Any: ...


@dataclass(frozen=True)
class Failure:
    """Why a task has no result, and what that cost: `RAISED`, `CRASHED` or `STOPPED`."""

    cause: str
    severity: int = RAISED


class Executor(Protocol):
    """Runs tasks on ``slots`` workers. If they ``share_cores``, a task may use the cores of idle ones as threads."""

    slots: int
    share_cores: bool

    def start(self, job: Job) -> None: ...

    def has_room(self) -> bool:
        """Whether a task submitted now would start soon."""

    def submit(self, task: Any, limit: float, expected: float = math.inf, warm_up: float = WARM_UP_LIMIT) -> None:
        """Run a task that should take ``expected`` seconds.

        End it if it takes more than ``limit``, or if preparing for it takes more than ``warm_up``.
        """

    def collect(self, timeout: float) -> list[tuple[Any, Any]]:
        """Wait up to ``timeout`` for tasks to end, and return each with its result.

        That is a `Failure` if the task failed, and ``None`` if it has to be submitted again.
        """

    def working(self) -> bool:
        """Whether a task is running, as opposed to waiting for a worker to start or warm up."""

    def restart_seconds(self) -> float:
        """About how long the workers that `abandon` interrupts take to be ready again."""

    def abandon(self) -> None:
        """End every unfinished task. There are as many workers afterwards as before."""

    def close(self) -> None: ...
