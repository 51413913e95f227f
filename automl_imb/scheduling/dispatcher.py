"""Gets each task done once, however many searches want it."""

from collections import deque
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

import cloudpickle

from automl_imb.evaluation.candidate import Candidate, Fit, Recipe, Task
from automl_imb.execution.base import RAISED, Executor, Failure
from automl_imb.scheduling.budget import Budget
from automl_imb.scheduling.model_store import Key, ModelStore
from automl_imb.scheduling.run_folder import RunFolder

# Work is asked for while each worker has less than this ahead of it, which covers the driver's time to find more.
LEAD_SECONDS = 0.05
# A fit this long gains from threads. It also never waits behind another at a worker, since any may be free first.
LONG_SECONDS = 0.2
# On so many threads a fit is about that number to this power times as fast.
THREAD_GAIN = 0.7
WAIT_SECONDS = 0.1


class ModelCheck(Protocol):
    """Looks at fitted models for a fault that their scores do not show."""

    def wants(self, candidate: Candidate) -> bool:
        """Whether it still has to see a model of this candidate's components."""

    def inspect(self, candidate: Candidate, model: bytes) -> None: ...

    def fault(self, candidate: Candidate) -> str | None:
        """Why the candidate cannot be used, as far as is known."""


class Dispatcher:
    """Queues tasks for an executor, and keeps their results and models.

    Parameters
    ----------
    threaded
        The classifiers that can use several threads.

    Attributes
    ----------
    pending
        The expected seconds of each task that was requested and has not ended.
    """

    def __init__(
        self, executor: Executor, budget: Budget, folder: RunFolder, check: ModelCheck, threaded: Collection[str] = ()
    ) -> None:
        self.executor = executor
        self.budget = budget
        self.folder = folder
        self.check = check
        self.threaded = threaded
        self.results: dict[Key, Fit | Failure] = dict(folder.fits())
        self.resumed = frozenset(self.results)
        self.fits_run = 0
        self.models = ModelStore()
        self.pending: dict[Key, float] = {}
        self._queue: deque[Task] = deque()
        self._threads_in_use: dict[Key, int] = {}
        self._loaded: set[Recipe] = set()
        self._worker_killers: dict[str, Failure] = {}

    @property
    def backlog(self) -> float:
        """Seconds of work that has been requested and has not ended."""
        return sum(self.pending.values())

    @property
    def is_short_of_work(self) -> bool:
        workers = self.executor.slots
        cores_taken = len(self._queue) + sum(self._threads_in_use.values())
        return cores_taken < workers or self.backlog < LEAD_SECONDS * workers

    @property
    def has_idle_worker(self) -> bool:
        return len(self.pending) < self.executor.slots and self.is_short_of_work

    @property
    def is_starting(self) -> bool:
        """Whether the workers have yet to begin their first fit."""
        return not self.fits_run and not self.executor.working()

    def has(self, task: Task, with_model: bool) -> bool:
        """Whether the task has ended, and if need be left its model. A failure leaves nothing more to wait for."""
        result = self.results.get(task.key)
        return result is not None and (not with_model or isinstance(result, Failure) or task.key in self.models)

    def request(self, task: Task, expected: float, with_model: bool = False) -> None:
        if not self.has(task, with_model) and task.key not in self.pending:
            self._queue.append(replace(task, keep=True) if with_model else task)
            self.pending[task.key] = expected

    def gather(self, candidate: Candidate, splits: Iterable[int]) -> list[Fit | Failure] | None:
        """The results on these splits, once all are there."""
        try:
            return [self.results[candidate.key, split] for split in splits]
        except KeyError:
            return None

    def take(self, task: Task) -> Fit | Failure:
        """A task's result, which is then forgotten."""
        return self.results.pop(task.key)

    def was_shed(self, candidate: Candidate, splits: Iterable[int]) -> bool:
        """Whether any of these fits, which were all requested, was dropped for want of time."""
        keys = ((candidate.key, split) for split in splits)
        return any(key not in self.results and key not in self.pending for key in keys)

    def wait(self, timeout: float, deadline: float) -> None:
        """Hand out tasks, which should end by the elapsed time ``deadline``, and record those that end in time."""
        self.feed(deadline)
        for task, result in self.executor.collect(timeout) if self.pending else ():
            if result is None:
                del self._threads_in_use[task.key]
                self._queue.appendleft(task)
            else:
                self.record(task, result)
        if not self.is_short_of_work:  # The workers go on while the driver weighs what has ended.
            self.feed(deadline)

    def drain(self) -> None:
        while self.pending:
            self.wait(WAIT_SECONDS, self.budget.end)

    def feed(self, deadline: float) -> None:
        while self._queue and self._has_room_for(self._queue[0]):
            task = self._queue.popleft()
            # What cost one worker would cost another on every fold.
            if failure := self._worker_killers.get(task.key[0]):
                self.record(task, failure)
            elif fault := self.check.fault(task.candidate):
                self.record(task, Failure(fault))
            else:
                self._submit(task, deadline)

    def record(self, task: Task, result: Fit | Failure) -> None:
        self.pending.pop(task.key, None)
        self._threads_in_use.pop(task.key, None)
        if isinstance(result, Fit) and result.model:
            self.check.inspect(task.candidate, result.model)
        if fault := self.check.fault(task.candidate):
            result = Failure(fault)
        if isinstance(result, Failure):
            if result.severity > RAISED:
                self._worker_killers[task.key[0]] = result
        elif task.is_fit:
            self.fits_run += 1
            if result.model:
                self.models[task.key] = result.model
            result = replace(result, model=None, seconds=result.seconds * task.threads**THREAD_GAIN)
            if not result.cut_short:  # Neither its time nor its scores are those of a whole fit.
                other_folds = [key for key in self.pending if key[0] == task.key[0]]
                self.pending.update(dict.fromkeys(other_folds, result.seconds))
                self.folder.add_fit(task.key, result)
        self.results[task.key] = result

    def shed(self, seconds: float) -> None:
        """Drop queued tasks, the latest candidate's first, until the workers can end all the rest in ``seconds``."""
        while self._queue and self.backlog / self.executor.slots > seconds:
            latest = self._queue[-1].candidate.key
            for task in self._queue:
                if task.candidate.key == latest:
                    del self.pending[task.key]
            self._queue = deque(each for each in self._queue if each.candidate.key != latest)

    def abandon(self) -> None:
        """Drop the queued tasks, and end those that are running."""
        self.shed(-1)
        if self.pending:
            self.executor.abandon()
            self.pending.clear()
            self._threads_in_use.clear()

    def keep_models_of(self, candidates: Iterable[Candidate]) -> None:
        keys = {candidate.key for candidate in candidates}
        for key in [key for key in self.models if key[0] not in keys]:
            del self.models[key]

    def load_libraries_of(self, candidates: Iterable[Candidate]) -> None:
        """Open one model of each recipe now, so that importing its library does not come after the deadline."""
        for candidate in candidates:
            models = (self.models[key] for key in self.models if key[0] == candidate.key)
            if candidate.recipe not in self._loaded and (model := next(models, None)):
                self._loaded.add(candidate.recipe)
                with suppress(Exception):  # It is reported if the model ships.
                    cloudpickle.loads(model)

    def _has_room_for(self, task: Task) -> bool:
        in_use = sum(self._threads_in_use.values())
        needs_free_core = self.pending[task.key] >= LONG_SECONDS or in_use > len(self._threads_in_use)
        return self.executor.has_room() and not (needs_free_core and in_use >= self.executor.slots)

    def _submit(self, task: Task, deadline: float) -> None:
        expected = self.pending[task.key]
        until = self.budget.time_of_day(deadline)
        if task.is_fit:
            keep = task.keep or self.check.wants(task.candidate)
            task = replace(task, keep=keep, threads=self._threads_for(task), deadline=until)
        else:
            task = replace(task, model=self.models.get((task.candidate.key, task.split)), deadline=until)
        self._threads_in_use[task.key] = task.threads
        self.executor.submit(task, self.budget.limit(expected, task.is_fit), expected, self.budget.warm_up_limit)

    def _threads_for(self, task: Task) -> int:
        """An even share of the cores that the queued tasks would leave idle."""
        can_use = self.executor.share_cores and task.candidate.recipe.classifier in self.threaded
        if not can_use or self.pending[task.key] < LONG_SECONDS:
            return 1
        free = self.executor.slots - sum(self._threads_in_use.values())
        return max(free // (1 + len(self._queue)), 1)
