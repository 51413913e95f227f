"""Worker processes on this machine. A task that hangs, crashes or fills the memory costs only its own worker."""

import math
import os
import pickle
import queue
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Hashable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from automl_imb.execution.base import CRASHED, STOPPED, WARM_UP_LIMIT, Failure, Job
from automl_imb.execution.launch import can_fork
from automl_imb.execution.memory import available_bytes
from automl_imb.execution.process import Ended, Process, acquire

CHECK_SECONDS = 0.05
SHARED_BYTES = 1 << 20
# The part of the free memory that the workers may take. The rest is for the driver, and for growth between checks.
WORKERS_SHARE = 0.8
# With a second task waiting, a worker goes on while the driver deals with the first one's result.
DEPTH = 2
# Quick tasks queue up to this much work, so that a worker and the driver each run for a while without a switch.
QUEUED_SECONDS = 0.03
# A worker that is not forked has all its libraries to import.
NEW_PROGRAM_SECONDS = 1.7


class _Order(NamedTuple):
    """A task with the times that `submit` was given."""

    task: Any
    limit: float
    expected: float
    warm_up: float


@dataclass(eq=False)
class _Slot:
    """A worker and its tasks. While the first is ``preparing``, its time does not count against its limit."""

    process: Process
    tasks: deque[_Order] = field(default_factory=deque)
    needs: set[Hashable] = field(default_factory=set)
    preparing: list[Any] = field(default_factory=list)
    since: float = 0.0

    @property
    def has_room(self) -> bool:
        return len(self.tasks) < DEPTH or sum([each.expected for each in self.tasks]) < QUEUED_SECONDS

    @property
    def running(self) -> bool:
        return bool(self.tasks) and not (self.preparing and self.preparing[0] is self.tasks[0].task)


class LocalWorkers:
    """An `Executor`. The workers start at once, so that they import ``preload`` while the driver reads the data."""

    share_cores = True

    def __init__(self, slots: int, preload: str) -> None:
        self.slots, self._preload = slots, preload
        self._inbox: queue.SimpleQueue[tuple[Process, Any]] = queue.SimpleQueue()
        self._job: Any = None
        self._needs: Callable[[Any], Hashable] = id
        self._files = ExitStack()
        self._workers = [_Slot(self._process()) for _ in range(slots)]
        self._memory, self._checked = 0.0, 0.0

    def start(self, job: Job) -> None:
        shared = self._files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        file, spans = f"/proc/{os.getpid()}/fd/{shared.fileno()}", []

        def in_message(buffer: pickle.PickleBuffer) -> bool:
            """Put a large array into the unnamed file that all workers map, where the system lets them."""
            if buffer.raw().nbytes < SHARED_BYTES or not Path(file).exists():
                return True
            with suppress(OSError):  # The disk is full.
                start = shared.seek(-shared.tell() % 64, os.SEEK_CUR)
                spans.append(slice(start, start + shared.write(buffer.raw())))
                return False
            return True

        pickled = cloudpickle.dumps(job, protocol=5, buffer_callback=in_message)
        shared.flush()
        self._job = (sys.path, str(Path.cwd()), dict(os.environ), pickled, file, spans)
        self._memory = WORKERS_SHARE * available_bytes(self.slots)
        self._needs = job.needs
        for slot in self._workers:
            slot.process.take(self._job)

    def has_room(self) -> bool:
        return any(slot.has_room for slot in self._workers)

    def submit(self, task: Any, limit: float, expected: float = math.inf, warm_up: float = WARM_UP_LIMIT) -> None:
        slot = min(self._workers, key=lambda each: (not each.has_room, len(each.tasks), -each.since))
        if not slot.tasks:
            slot.since = time.monotonic()
        slot.tasks.append(_Order(task, limit, expected, warm_up))
        if new := self._needs(task) not in slot.needs:
            slot.needs.add(self._needs(task))
            slot.preparing.append(task)
        slot.process.send("new task" if new else "task", cloudpickle.dumps(task))

    def collect(self, timeout: float) -> list[tuple[Any, Any]]:
        ended: list[tuple[Any, Any]] = []
        with suppress(queue.Empty):
            self._receive(*self._inbox.get(timeout=min(max(timeout, 0), CHECK_SECONDS)), ended)
            while True:
                self._receive(*self._inbox.get_nowait(), ended)
        if (now := time.monotonic()) > self._checked + CHECK_SECONDS:
            self._checked = now
            busy = [slot for slot in self._workers if slot.tasks]
            memory = [slot.process.growth() for slot in busy]
            for slot, used in zip(busy, memory, strict=True):
                limit = slot.tasks[0].limit if slot.running else slot.tasks[0].warm_up
                if now - slot.since > limit:
                    doing = "on one fold" if slot.running else "of warming up"
                    self._replace(slot, Failure(f"it was stopped after {limit:.3g} s {doing}", STOPPED), ended)
                elif sum(memory) > self._memory and used == max(memory):
                    self._replace(slot, Failure(f"it was stopped at {used / 1e9:.1f} GB of memory", STOPPED), ended)
        return ended

    def working(self) -> bool:
        return any(slot.running for slot in self._workers)

    def restart_seconds(self) -> float:
        return 0.0 if can_fork() else NEW_PROGRAM_SECONDS

    def abandon(self) -> None:
        for at, slot in enumerate(self._workers):
            if slot.tasks:
                slot.process.kill()
                self._workers[at] = _Slot(self._process())

    def close(self) -> None:
        for slot in self._workers:
            if slot.tasks:
                slot.process.kill()
            else:
                slot.process.release()
        self._workers = []
        self._files.close()

    def _process(self) -> Process:
        process = acquire(self._preload)
        process.inbox = self._inbox
        if self._job:
            process.take(self._job)
        return process

    def _receive(self, process: Process, message: Any, ended: list[tuple[Any, Any]]) -> None:
        for slot in self._workers:
            if slot.process is process:
                if slot.tasks and not slot.running:
                    del slot.preparing[0]
                slot.since = time.monotonic()
                if isinstance(message, Ended):
                    self._replace(slot, Failure(f"it crashed its worker (status {process.kill()})", CRASHED), ended)
                elif message is not None:
                    ended.append((slot.tasks.popleft().task, message))

    def _replace(self, slot: _Slot, failure: Failure, ended: list[tuple[Any, Any]]) -> None:
        """Fail the slot's task and give it a new process. A task that had not begun comes back with ``None``."""
        slot.process.kill()
        ended.extend((task, None if waiting else failure) for waiting, (task, *_) in enumerate(slot.tasks))
        self._workers[self._workers.index(slot)] = _Slot(self._process())
