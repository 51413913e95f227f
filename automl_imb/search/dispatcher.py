"""Gets each fit done once, however many searches want it."""

from collections import Counter, deque
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

import cloudpickle

from automl_imb.evaluation.candidate import Candidate, Fit, Recipe, Task
from automl_imb.execution.base import RAISED, Executor, Failure
from automl_imb.search.budget import Budget
from automl_imb.search.journal import Journal
from automl_imb.search.model_store import ModelStore


class ModelCheck(Protocol):
    """Looks at fitted models for a fault that their scores do not show."""

    def wants(self, candidate: Candidate) -> bool:
        """Whether it still has to see a model of this candidate's components."""

    def inspect(self, candidate: Candidate, model: bytes) -> None: ...

    def fault(self, candidate: Candidate) -> str | None:
        """Why the candidate cannot be used, as far as is known."""


class Dispatcher:
    """Queues tasks for an executor and keeps their results. Models are kept for the splits in ``shipped``."""

    def __init__(
        self,
        executor: Executor,
        budget: Budget,
        journal: Journal,
        shipped: Collection[int],
        has_rivals: bool,
        check: ModelCheck,
    ) -> None:
        self.executor, self.budget, self.journal = executor, budget, journal
        self.shipped, self.has_rivals = shipped, has_rivals
        self.check = check
        self.results: dict[tuple[str, int], Fit | Failure] = dict(journal.fits())
        self.resumed, self.run = len(self.results), 0
        self.models = ModelStore()
        self.queue: deque[Task] = deque()
        self.pending: dict[tuple[str, int], float] = {}
        self.requested = Counter(candidate for candidate, _ in self.results)
        self._opened: set[Recipe] = set()
        self._deadly: dict[str, Failure] = {}

    @property
    def backlog(self) -> float:
        """Seconds of work that has been requested and has not ended."""
        return sum(self.pending.values())

    def request(self, candidate: Candidate, splits: Iterable[int], models: bool = False) -> None:
        """Queue the fits that are not known, or with ``models``, those whose model is not at hand."""
        for split in splits:
            self.enqueue(Task(candidate, split, models or split in self.shipped), models)

    def enqueue(self, task: Task, needs_model: bool = False) -> None:
        if task.key not in (self.models if needs_model else self.results) and task.key not in self.pending:
            self.queue.append(task)
            self.pending[task.key] = self.budget.expected(task.candidate)
            self.requested[task.candidate.key] += 1

    def gather(self, candidate: Candidate, splits: Iterable[int]) -> list[Fit | Failure] | None:
        try:
            return [self.results[candidate.key, split] for split in splits]
        except KeyError:
            return None

    def feed(self) -> None:
        while self.queue and self.executor.has_room():
            task = self.queue.popleft()
            # What cost one worker would cost another on every fold.
            if failure := self._deadly.get(task.key[0]):
                self.record(task, failure)
            elif fault := self.check.fault(task.candidate):
                self.record(task, Failure(fault))
            elif task.rows is not None:
                model = self.models.get((task.candidate.key, task.split))
                self.executor.submit(replace(task, model=model), self.budget.scoring_limit(task.candidate))
            else:
                limit = self.budget.limit(task.candidate, self.has_rivals)
                task = replace(task, keep=True) if self.check.wants(task.candidate) else task
                self.executor.submit(task, limit, self.pending[task.key])

    def wait(self, timeout: float) -> None:
        """Record the tasks that end within ``timeout``."""
        self.feed()
        for task, result in self.executor.collect(timeout) if self.pending else ():
            if result is None:
                self.queue.appendleft(task)
            else:
                self.record(task, result)

    def drain(self) -> None:
        while self.pending:
            self.wait(0.1)

    def record(self, task: Task, result: Fit | Failure) -> None:
        self.pending.pop(task.key, None)
        if isinstance(result, Fit) and result.model:
            self.check.inspect(task.candidate, result.model)
        if fault := self.check.fault(task.candidate):
            result = Failure(fault)
        if isinstance(result, Failure):
            if result.severity > RAISED:
                self._deadly[task.key[0]] = result
        elif task.rows is None:
            self.run += 1
            if result.model:
                self.models[task.key], result = result.model, replace(result, model=None)
            self.budget.observe(task.candidate, result.seconds)
            alike = [key for key in self.pending if key[0] == task.key[0]]
            self.pending.update(dict.fromkeys(alike, self.budget.expected(task.candidate)))
            self.journal.add_fit(task.key, result)
        self.results[task.key] = result

    def shed(self, seconds: float) -> None:
        """Drop queued tasks, the latest candidate's first, until the workers can end all the rest in ``seconds``."""
        while self.queue and self.backlog / self.budget.workers > seconds:
            latest = self.queue[-1].candidate.key
            for task in [each for each in self.queue if each.candidate.key == latest]:
                del self.pending[task.key]
            self.queue = deque(each for each in self.queue if each.candidate.key != latest)

    def abandon(self) -> None:
        self.shed(-1)
        if self.pending:
            self.executor.abandon()
            self.pending.clear()

    def keep_models_of(self, candidates: Iterable[Candidate]) -> None:
        keys = {candidate.key for candidate in candidates}
        for key in [key for key in self.models if key[0] not in keys]:
            del self.models[key]

    def load_libraries_of(self, candidates: Iterable[Candidate]) -> None:
        """Open one model of each recipe now, so that importing its library does not come after the deadline."""
        for candidate in candidates:
            models = (self.models[key] for key in self.models if key[0] == candidate.key)
            if candidate.recipe not in self._opened and (model := next(models, None)):
                self._opened.add(candidate.recipe)
                with suppress(Exception):  # It is reported if the model ships.
                    cloudpickle.loads(model)
