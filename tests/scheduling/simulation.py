"""Workers whose time is made up, so that a run of minutes on many cores takes a moment and always goes alike."""

from collections import deque
from dataclasses import dataclass, field, replace
from types import SimpleNamespace

from automl_imb.execution.base import STOPPED, Failure
from automl_imb.nested.run import NestedSearch
from automl_imb.scheduling.budget import Budget
from automl_imb.scheduling.run_folder import RunFolder

NO_FAULTS = SimpleNamespace(wants=lambda _: False, inspect=lambda *_: None, fault=lambda _: None)
SCORING_SECONDS = 0.01
RESTART_SECONDS = 0.2


@dataclass
class Worker:
    """``tasks`` holds when each begins and ends, the task, and any failure that it ends in."""

    tasks: deque = field(default_factory=deque)
    warm: set = field(default_factory=set)
    free_at: float = 0.0


class FakeWorkers:
    """An executor with a clock of its own. ``seconds`` gives a fit's time, and ``warm_up`` that of some classifiers."""

    share_cores = True

    def __init__(self, slots, seconds, warm_up=(), restart=RESTART_SECONDS):
        self.restart = restart
        self.slots = slots
        self.seconds = seconds
        self.warm_up = dict(warm_up)
        self.now = 0.0
        self.workers = [Worker() for _ in range(slots)]
        self.log = []

    def start(self, job):
        self.job = job

    def has_room(self):
        return any(len(worker.tasks) < 2 for worker in self.workers)

    def working(self):
        return any(worker.tasks and worker.tasks[0][0] <= self.now for worker in self.workers)

    def restart_seconds(self):
        return self.restart

    def submit(self, task, limit, expected=None, warm_up=120):
        worker = min(self.workers, key=lambda each: len(each.tasks))
        name = task.candidate.recipe.classifier
        loading = 0 if name in worker.warm else self.warm_up.get(name, 0)
        seconds = self.seconds(task) / task.threads**0.7 if task.is_fit else SCORING_SECONDS
        begins = max(self.now, worker.free_at) + min(loading, warm_up)
        stopped = loading > warm_up or seconds > limit
        ends = begins + (0 if loading > warm_up else min(seconds, limit))
        worker.warm = set() if stopped else worker.warm | {name}
        worker.free_at = ends + self.restart * stopped
        worker.tasks.append((begins, ends, task, Failure("it was stopped", STOPPED) if stopped else None))

    def collect(self, timeout):
        self.now = min(self.now + timeout, *(worker.tasks[0][1] for worker in self.workers if worker.tasks))
        ended = []
        for worker in self.workers:
            while worker.tasks and worker.tasks[0][1] <= self.now:
                begins, ends, task, failure = worker.tasks.popleft()
                self.log.append(SimpleNamespace(begins=begins, ends=ends, task=task))
                ended.append((task, failure or replace(self.job(task), seconds=ends - begins, seconds_a_row=1e-7)))
        return ended

    def abandon(self):
        self.workers = [Worker(free_at=self.now + self.restart) if each.tasks else each for each in self.workers]


def simulate(problem, seconds, workers):
    notes = []
    search = NestedSearch(
        problem, Budget(seconds, 0.0, clock=lambda: workers.now), workers, RunFolder(None, notes), NO_FAULTS, notes
    )
    return SimpleNamespace(finished=search.run([]), search=search, notes=notes, elapsed=workers.now, log=workers.log)
