"""Scores of any rows from any fitted candidate, beyond the sample that the search compared candidates on."""

import math
from dataclasses import dataclass

import numpy as np

from automl_imb.evaluation.candidate import Candidate, Fit, Task
from automl_imb.execution.base import Failure
from automl_imb.folds.plan import Plan
from automl_imb.scheduling.dispatcher import Dispatcher


@dataclass
class _Scored:
    """One model's output for ``rows``, which are in order."""

    rows: np.ndarray
    scores: np.ndarray
    own_classes: np.ndarray | None

    def add(self, rows: np.ndarray, fit: Fit) -> None:
        rows = np.concatenate([self.rows, rows])
        order = np.argsort(rows, kind="stable")
        self.rows = rows[order]
        self.scores = np.concatenate([self.scores, fit.scores])[order]
        if self.own_classes is not None and fit.own_classes is not None:
            self.own_classes = np.concatenate([self.own_classes, fit.own_classes])[order]


class RowScores:
    """Gathers requests, so that a model scores each row once however many searches want it."""

    def __init__(self, plan: Plan, dispatcher: Dispatcher) -> None:
        self.plan = plan
        self.dispatcher = dispatcher
        self.failures: dict[tuple[str, int], Failure] = {}
        self._scored: dict[tuple[str, int], _Scored] = {}
        self._wanted: dict[tuple[str, int], tuple[Candidate, list[np.ndarray]]] = {}

    def start_from(self, candidate: Candidate, split: int, fit: Fit) -> None:
        """Take the scores that a fit gave the split's held-out rows."""
        self._scored.setdefault(
            (candidate.key, split), _Scored(self.plan.splits[split].held_out, fit.scores, fit.own_classes)
        )

    def request(self, candidate: Candidate, split: int, rows: np.ndarray) -> None:
        self._wanted.setdefault((candidate.key, split), (candidate, []))[1].append(rows)

    def run(self) -> None:
        """Have the workers score what was requested and is not yet known."""
        tasks = {}
        for key, (candidate, parts) in self._wanted.items():
            wanted = np.zeros(len(self.plan.weights), bool)
            wanted[np.concatenate(parts)] = True
            wanted[self._scored[key].rows] = False
            if wanted.any():
                tasks[key] = Task(candidate, key[1], rows=np.flatnonzero(wanted).astype(np.int32))
                self.dispatcher.request(tasks[key], expected=math.inf)
        self._wanted = {}
        self.dispatcher.drain()
        for key, task in tasks.items():
            result = self.dispatcher.take(task)
            if isinstance(result, Failure):
                self.failures[key] = result
            elif task.rows is not None:
                self._scored[key].add(task.rows, result)

    def scores(self, candidate: Candidate, split: int, rows: np.ndarray) -> np.ndarray:
        scored = self._scored[candidate.key, split]
        return scored.scores[np.searchsorted(scored.rows, rows)]

    def own_classes(self, candidate: Candidate, split: int, rows: np.ndarray) -> np.ndarray | None:
        """The classes that the classifier's own rule gives, if the run asks for them."""
        scored = self._scored[candidate.key, split]
        return None if scored.own_classes is None else scored.own_classes[np.searchsorted(scored.rows, rows)]
