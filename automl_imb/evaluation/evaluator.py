"""Carries out a task in a worker: fits a candidate on a split's training rows, and scores rows with it."""

import random
import time
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import cloudpickle
import numpy as np
from sklearn import config_context

from automl_imb.contract import DataSummary, Spec
from automl_imb.errors import InputError, describe
from automl_imb.evaluation.candidate import Fit, Task
from automl_imb.evaluation.fold_model import FoldModel
from automl_imb.evaluation.stages import Fitted, Stages
from automl_imb.evaluation.training_rows import split_seed
from automl_imb.folds.plan import Plan
from automl_imb.schema.dataset import Dataset

CACHE_BYTES = 600 << 20
# Further rows are scored in blocks, which bounds the memory that their features take.
BLOCK_ROWS = 20_480
BLOCK_CELLS = 4_000_000
# Scoring this many means that the search is over, and that the driver needs the cache's memory for their scores.
MANY_ROWS = 500_000


class Evaluator:
    """All that a worker needs to carry out any task of one run. It is sent to each worker once.

    With ``gives_own_classes``, a fit also gives the classes that the classifier's own rule decides.
    """

    def __init__(
        self,
        data: Dataset,
        plan: Plan,
        specs: Iterable[Spec],
        seed: int,
        gives_own_classes: bool,
        cache_bytes: int = CACHE_BYTES,
    ) -> None:
        self.data = data
        self.stages = Stages(data, plan, seed, cache_bytes)
        self.gives_own_classes = gives_own_classes
        scored = max(len(split.held_out) for split in plan.splits)
        self.summary = DataSummary(tuple(np.bincount(data.y).tolist()), len(data.schema.names), n_scored=scored)
        # Pickled one by one, so that a worker imports only what it uses and a missing plugin costs only its trials.
        self._pickled = {(spec.kind, spec.name): _pickled(spec) for spec in specs}
        self._specs: dict[tuple[str, str], Any] = {}

    def needs(self, task: Task) -> Hashable:
        return task.candidate.recipe

    def prepare(self, task: Task) -> None:
        """Do the one-off work that should not count against a task's time."""
        for kind, name in task.candidate.recipe.components():
            if (kind, name) not in self._specs:
                try:
                    spec = cloudpickle.loads(self._pickled[kind, name])
                except ImportError as error:
                    raise ImportError(f"a worker lacks the {kind} {name!r}: {error}") from error
                spec.warm(self.summary)
                self._specs[kind, name] = spec

    def __call__(self, task: Task) -> Fit:
        self.prepare(task)
        start = time.perf_counter()
        # For components that draw from the global generators. These are the worker's own.
        seed = split_seed(self.stages.seed, task.split, task.candidate.seed)
        np.random.seed(seed)  # noqa: NPY002
        random.seed(seed)
        with config_context(assume_finite=True):
            fit = self._fit_and_score(task) if task.rows is None else self._score_more(task, task.rows)
        return replace(fit, seconds=time.perf_counter() - start)

    def _fit_and_score(self, task: Task) -> Fit:
        fitted = self._fit(task)
        model, held_out = fitted.model, fitted.rows.held_out
        start = time.perf_counter()
        scores = model.scores(held_out.copy())
        own_classes = _own_classes(model, held_out) if self.gives_own_classes and len(held_out) else None
        seconds_a_row = (time.perf_counter() - start) / len(held_out) if len(held_out) else None
        if task.split != self.stages.all_rows_split:
            model = replace(model, sampler=None)
        kept = cloudpickle.dumps(model) if task.keep else None
        idle = tuple(each.name for each in model.makers if not each.names_)
        counts = fitted.counts_before, fitted.rows.summary.class_counts
        return Fit(
            scores, 0.0, *counts, own_classes, kept, seconds_a_row, fitted.cut_short, fitted.shared_seconds, idle
        )

    def _score_more(self, task: Task, rows: np.ndarray) -> Fit:
        if task.model and len(rows) > MANY_ROWS:
            self.stages.cache.clear()
        model, table = self._model(task), self.data.table
        step = min(BLOCK_ROWS, max(BLOCK_CELLS // (table.numbers.shape[1] + table.codes.shape[1] + 1), 1))
        scores, own_classes = [], []
        for block in np.array_split(rows, -(-len(rows) // step)):
            features = model.features_of(table[block])
            if self.gives_own_classes and task.split != self.stages.all_rows_split:
                own_classes.append(_own_classes(model, features))
            scores.append(model.scores(features))
        return Fit(np.concatenate(scores), 0.0, (), (), np.concatenate(own_classes) if own_classes else None)

    def _model(self, task: Task) -> FoldModel:
        return cloudpickle.loads(task.model) if task.model else self._fit(task).model

    def _fit(self, task: Task) -> Fitted:
        *makers, selector, sampler, classifier = (self._specs[each] for each in task.candidate.recipe.components())
        return self.stages.fit(task, makers, selector, sampler, classifier)


def _own_classes(model: FoldModel, features: np.ndarray) -> np.ndarray:
    return np.asarray(model.classifier.predict(features.copy())).astype(np.int32).ravel()


def _pickled(spec: Spec) -> bytes:
    try:
        return cloudpickle.dumps(spec)
    except Exception as error:
        problem = f"The {spec.kind} {spec.name!r} cannot be sent to a worker: {describe(error)}."
        if isinstance(error, NameError):
            problem += " If an annotation uses that name, start the file with `from __future__ import annotations`."
        raise InputError(problem) from error
