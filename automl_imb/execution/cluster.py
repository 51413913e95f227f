"""Workers on a Dask cluster. Dask cannot end a task, so its threads hand ours to local workers, which can be."""

import math
import queue
import time
import uuid
import warnings
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import cloudpickle
import distributed

from automl_imb.errors import InputError, describe, listing
from automl_imb.execution.base import CRASHED, WARM_UP_LIMIT, Failure, Job
from automl_imb.execution.local import DEPTH, NEW_PROGRAM_SECONDS, LocalWorkers

# While no task ends, the scheduler is asked this often which workers it has.
ROLL_CALL_SECONDS = 2.0
# How long a cluster with no workers is given to replace them. After that the search makes do with what it has.
PATIENCE_SECONDS = 300.0


class Cluster:
    """An `Executor`, from a Dask client or a scheduler's address."""

    share_cores = False

    def __init__(self, target: Any, preload: str) -> None:
        self._own, self._run, self._preload = isinstance(target, str), uuid.uuid4().hex, preload
        try:
            self._client = distributed.Client(target, timeout=10, set_as_default=False) if self._own else target
            self._threads = self._client.nthreads()
            found = self._client.run(find_spec, "automl_imb")
        except (OSError, ValueError, AttributeError) as error:
            raise InputError(
                f"executor must be a Dask client or a running scheduler's address: {describe(error)}."
            ) from error
        self._futures: dict[Any, Any] = {}
        self._done: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._called_at = time.monotonic()
        self._staffed_at = self._called_at
        self.slots, self._answered = sum(self._threads.values()), False
        if not found or (lacking := [address for address, spec in found.items() if spec is None]):
            if self._own:
                self._client.close()
            raise InputError(
                f"Install automl-imb on the Dask workers {listing(lacking)}."
                if found
                else "The Dask cluster has no workers."
            )

    def start(self, job: Job) -> None:
        # Scattered data is gone with the last worker that holds it, and Dask drops spare copies. The scheduler keeps
        # a task's arguments for as long as its result is wanted, and runs it again if that is lost.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self._job = self._client.submit(bytes, cloudpickle.dumps(job), pure=False)

    def has_room(self) -> bool:
        return len(self._futures) < DEPTH * self.slots

    def submit(self, task: Any, limit: float, expected: float = math.inf, warm_up: float = WARM_UP_LIMIT) -> None:
        # A split's views and kernels are cached on its usual worker. An idle one may still take the task.
        home = sorted(self._threads)[task.split % len(self._threads)]
        arguments = self._job, self._run, self._preload, cloudpickle.dumps(task), limit, warm_up
        future = self._client.submit(_carry_out, *arguments, pure=False, workers=[home], allow_other_workers=True)
        self._futures[future] = task
        future.add_done_callback(self._done.put)

    def collect(self, timeout: float) -> list[tuple[Any, Any]]:
        ended: list[tuple[Any, Any]] = []
        with suppress(queue.Empty):
            while future := self._done.get(timeout=0 if ended else max(timeout, 0)):
                if future in self._futures:
                    try:
                        result = future.result(timeout=PATIENCE_SECONDS)  # Its worker may have died since.
                    except Exception as error:
                        result = Failure(f"the cluster lost it: {describe(error)}", CRASHED)
                    ended.append((self._futures.pop(future), result))
                    self._answered = True
        if ended:
            self._staffed_at = time.monotonic()
        elif self._is_deserted():
            failure = Failure(f"the cluster has had no workers for {PATIENCE_SECONDS:.0f} s", CRASHED)
            ended = [(task, failure) for task in self._futures.values()]
            self._cancel()
        return ended

    def _is_deserted(self) -> bool:
        """Whether the wait for a worker has run out. Asking also learns of those that have left or joined."""
        now = time.monotonic()
        if now > self._called_at + ROLL_CALL_SECONDS:
            self._called_at = now
            with suppress(OSError, RuntimeError):  # A scheduler that is gone has no workers.
                if threads := self._client.nthreads():
                    self._threads = threads
                    self._staffed_at = now
        return self._called_at > self._staffed_at + PATIENCE_SECONDS

    def _cancel(self) -> None:
        futures = list(self._futures)
        self._futures.clear()
        with suppress(OSError, RuntimeError):  # A scheduler that is gone runs nothing.
            self._client.cancel(futures)

    def working(self) -> bool:
        return self._answered

    def restart_seconds(self) -> float:
        return NEW_PROGRAM_SECONDS  # A Dask worker has threads, so it cannot fork.

    def abandon(self) -> None:
        self._cancel()
        with suppress(OSError, RuntimeError):
            self._client.run(_release, self._run, on_error="ignore")
        self._run = uuid.uuid4().hex

    def close(self) -> None:
        with suppress(Exception):  # The cluster may be gone; the model is not.
            self.abandon()
        self._job = None
        if self._own:
            self._client.close()


def _idle(worker: Any) -> dict[str, list[LocalWorkers]]:
    """A Dask worker's local workers that are between tasks, by run."""
    return vars(worker).setdefault("automl_imb_runs", {})


def _carry_out(job: bytes, run: str, preload: str, task: bytes, limit: float, warm_up: float) -> Any:
    host = distributed.get_worker()
    idle = _idle(host).setdefault(run, [])
    try:
        local = idle.pop()
    except IndexError:
        local = LocalWorkers(1, preload)
        local.start(cloudpickle.loads(job))
    local.submit(cloudpickle.loads(task), limit, warm_up=warm_up)
    ended: list[tuple[Any, Any]] = []
    while not ended and run in _idle(host):
        ended = local.collect(1)
    if run not in _idle(host):
        local.close()
        return None
    idle.append(local)
    result = ended[0][1]
    return replace(result, cause=f"{result.cause} (on {host.name})") if isinstance(result, Failure) else result


def _release(run: str, dask_worker: Any) -> None:
    for local in _idle(dask_worker).pop(run, []):
        local.close()
