"""Fits a candidate on a split's training rows and scores its held rows. Each stage runs once."""

import random
import time
import weakref
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cloudpickle
import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from automl_imb.contract import DataSummary, Params, Spec, thin
from automl_imb.encoding.encoder import Encoder
from automl_imb.encoding.views import View
from automl_imb.errors import InputError, describe
from automl_imb.evaluation.cache import BoundedCache
from automl_imb.evaluation.candidate import Candidate, Fit, Task
from automl_imb.evaluation.fold_model import FoldModel
from automl_imb.evaluation.importance import permutation_importance
from automl_imb.evaluation.steps import ClassWeighted, WholeCategories, class_weights
from automl_imb.evaluation.training_rows import split_seed, training_rows
from automl_imb.folds.plan import Plan
from automl_imb.schema.dataset import Dataset

CACHE_BYTES = 600 << 20
# Further rows are scored in blocks, which bounds the memory that their features take.
BLOCK_ROWS = 20_480
BLOCK_CELLS = 4_000_000
# Scoring this many means that the search is over, and that the driver needs the cache's memory for their scores.
MANY_ROWS = 500_000
# The search acts on these parameters of a classifier itself.
RESERVED = ("view", "balance")


@dataclass(frozen=True)
class Rows:
    """A training set on its way through the stages, with the held rows beside it."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray | None
    held: np.ndarray
    categorical: tuple[tuple[int, ...], ...] = ()

    @cached_property
    def summary(self) -> DataSummary:
        return DataSummary(tuple(np.bincount(self.y).tolist()), self.X.shape[1], self.categorical)

    def take(self, rows: np.ndarray) -> "Rows":
        return replace(self, X=self.X[rows], y=self.y[rows], weights=_at(self.weights, rows))


def build(spec: Spec, params: Params, data: DataSummary, seed: int) -> Any:
    """A component, seeded and held to one thread."""
    reserved = RESERVED if spec.kind == "classifier" else ()
    component = spec.create({name: each for name, each in params.items() if name not in reserved}, data=data)
    settings, state = {"random_state": seed, "n_jobs": 1}, getattr(component, "__dict__", {"n_jobs": None})
    # Listing the parameters is slow, and one that holds only other plain values has none to set.
    plain = all(name not in settings and isinstance(each, int | float | str) for name, each in state.items())
    if hasattr(component, "get_params") and not plain:
        changes = {}
        for name, value in component.get_params().items():
            short = name.rpartition("__")[2]
            if (short == "random_state" and value is None) or (short == "n_jobs" and value is not None):
                changes[name] = settings[short]
        if changes:
            component.set_params(**changes)
    return component


class Evaluator:
    """All that a worker needs to carry out any task of one run. It is sent to each worker once."""

    def __init__(
        self, data: Dataset, plan: Plan, specs: Iterable[Spec], seed: int, native: bool, cache_bytes: int = CACHE_BYTES
    ) -> None:
        self.table, self.y, self.weights, self.labels = data.table, data.y, data.weights, data.classes.labels
        self.groups = data.groups
        self.time = data.time
        self.time_gap = plan.time_gap
        self.splits, self.whole, self.seed, self.native = plan.splits, plan.scopes[0].whole, seed, native
        self.columns, self.cache = data.schema.columns, BoundedCache(cache_bytes)
        scored = max(len(split.held) for split in self.splits)
        self.summary = DataSummary(tuple(np.bincount(self.y).tolist()), len(data.schema.names), n_scored=scored)
        # Pickled one by one, so that a worker imports only what it uses and a missing plugin costs only its trials.
        self._pickled = {(spec.kind, spec.name): _pickled(spec) for spec in specs}
        self._last_built: dict[str, Any] = {}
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
        np.random.seed(self._seed(task.split))  # noqa: NPY002
        random.seed(self._seed(task.split))
        with config_context(assume_finite=True):
            if task.rows is not None:
                return self._score_more(task, task.rows)
            model, rows, before = self._fit(task.candidate, task.split)
            fitted = time.perf_counter()
            if task.permute:
                held = self.splits[task.split].held
                scores = permutation_importance(model, self.table[held], self.y[held], self.columns, self.seed)
            else:
                scores = model.scores(rows.held.copy())
            native = _own_classes(model, rows.held) if self.native and len(rows.held) else None
            seconds_a_row = (time.perf_counter() - fitted) / len(rows.held) if len(rows.held) else None
        kept = (
            cloudpickle.dumps(model if task.split == self.whole else replace(model, sampler=None))
            if task.keep
            else None
        )
        return Fit(scores, time.perf_counter() - start, before, rows.summary.class_counts, native, kept, seconds_a_row)

    def _score_more(self, task: Task, rows: np.ndarray) -> Fit:
        start = time.perf_counter()
        if task.model and len(rows) > MANY_ROWS:
            self.cache.clear()
        model = cloudpickle.loads(task.model) if task.model else self._fit(task.candidate, task.split)[0]
        step = min(BLOCK_ROWS, max(BLOCK_CELLS // (self.table.numbers.shape[1] + self.table.codes.shape[1] + 1), 1))
        scores, native = [], []
        for block in np.array_split(rows, -(-len(rows) // step)):
            features = model.features(model.view.transform(model.encoder.transform(self.table[block])))
            if self.native and task.split != self.whole:
                native.append(_own_classes(model, features))
            scores.append(model.scores(features))
        seconds = time.perf_counter() - start
        return Fit(np.concatenate(scores), seconds, (), (), np.concatenate(native) if native else None)

    def _fit(self, candidate: Candidate, split: int) -> tuple[FoldModel, Rows, tuple[int, ...]]:
        selector_spec, sampler_spec, spec = (self._specs[each] for each in candidate.recipe.components())
        params, seed = candidate.params_of("classifier"), self._seed(split)
        view_name = params.get("view", spec.view)
        if view_name in ("native", "encoded") and (selector_spec.build or sampler_spec.build):
            view_name = "scaled"  # Selectors and samplers need complete rows and comparable distances.

        key: Hashable = (split, min(candidate.rows or len(self.y), len(self.splits[split].train)))
        encoder, rows = self.cache(key, lambda: self._encode(split, candidate.rows))
        key = (key, view_name)
        view, rows = self.cache(key, lambda: _view(view_name, encoder, rows))
        before, selector, sampler = rows.summary.class_counts, None, None
        if selector_spec.build:
            key = (key, selector_spec.name, repr(candidate.params_of("selector")))
            selector, rows = self.cache(
                key, lambda: _select(selector_spec, candidate.params_of("selector"), rows, seed)
            )
        if sampler_spec.build:
            key = (key, sampler_spec.name, repr(candidate.params_of("sampler")))
            sampler, rows = self.cache(key, lambda: _resample(sampler_spec, candidate.params_of("sampler"), rows, seed))
        if spec.max_rows and len(rows.y) > spec.max_rows:
            key, rows = (key, spec.max_rows), rows.take(thin(rows.y, spec.max_rows, seed))

        classifier = self._unused(spec, build(spec, params, rows.summary, seed))
        options = {}
        if self.cache(
            ("takes cache", spec.name, type(classifier).__name__), lambda: has_fit_parameter(classifier, "cache")
        ):
            options["cache"] = self.cache.within((key, split == self.whole, spec.cache_scope))
        if rows.weights is not None:
            options["sample_weight"] = rows.weights  # type: ignore[assignment]
        if balance := params.get("balance", 0):
            classifier = ClassWeighted(classifier, balance)
        # The fit on all rows becomes best_pipeline_, which answers in the user's labels. A plugin may alter its input.
        classifier.fit(rows.X.copy(), self.labels[rows.y] if split == self.whole else rows.y.copy(), **options)
        offset = np.zeros(len(self.labels))
        if hasattr(classifier, "predict_proba"):
            seen = np.bincount(rows.y, class_weights(rows.y, balance, rows.weights))
            offset = np.log(self.cache(("prior", split), lambda: self._prior(split)) * seen.sum() / seen)
        return FoldModel(encoder, view, selector, sampler, classifier, offset), rows, before

    def _unused(self, spec: Spec, classifier: Any) -> Any:
        """A function may return the same object each time, which would carry one fold's rows into the next."""
        if isinstance(spec.build, type):
            return classifier
        if self._last_built.get(spec.name, lambda: None)() is classifier:
            return clone(classifier)
        with suppress(TypeError):  # It cannot be referred to weakly.
            self._last_built[spec.name] = weakref.ref(classifier)
        return classifier

    def _encode(self, split: int, most: int | None) -> tuple[Encoder, Rows]:
        train, encoder = self.splits[split].train, Encoder(self._seed(split))
        train = training_rows(train, self.y, most, self._seed(split))
        X = encoder.fit_transform(
            self.table[train], self.y[train], _at(self.groups, train), _at(self.time, train), self.time_gap
        )
        held = self.splits[split].held
        weights = None if self.weights is None else self.weights[train] / self.weights[train].mean()
        return encoder, Rows(X, self.y[train], weights, encoder.transform(self.table[held]) if len(held) else X[:0])

    def _prior(self, split: int) -> np.ndarray:
        train = self.splits[split].train
        totals = np.bincount(self.y[train], _at(self.weights, train))
        return totals / totals.sum()

    def _seed(self, split: int) -> int:
        return split_seed(self.seed, split)


def _own_classes(model: FoldModel, features: np.ndarray) -> np.ndarray:
    return np.asarray(model.classifier.predict(features.copy())).astype(np.int32).ravel()


def _view(name: str, encoder: Encoder, rows: Rows) -> tuple[View, Rows]:
    view = View(name, encoder.levels_).fit(rows.X, rows.y)
    return view, replace(rows, X=view.transform(rows.X), held=view.transform(rows.held), categorical=view.categorical_)


def _select(spec: Spec, params: Params, rows: Rows, seed: int) -> tuple[Any, Rows]:
    selector = build(spec, params, rows.summary, seed).fit(rows.X.copy(), rows.y.copy())
    support = selector.get_support()
    position = np.cumsum(support) - 1
    blocks = (tuple(int(position[at]) for at in block if support[at]) for block in rows.categorical)
    return selector, replace(
        rows, X=rows.X[:, support], held=rows.held[:, support], categorical=(*filter(None, blocks),)
    )


def _resample(spec: Any, params: Params, rows: Rows, seed: int) -> tuple[Any, Rows]:
    sampler = build(spec, params, rows.summary, seed)
    if rows.categorical and not spec.weights:
        sampler = WholeCategories(sampler, rows.categorical)
    X, y = sampler.fit_resample(rows.X.copy(), rows.y.copy())
    if len(np.unique(y)) != len(np.unique(rows.y)):
        raise ValueError("the sampler removed a whole class")
    weights = None if rows.weights is None else rows.weights[sampler.sample_indices_]
    return sampler, replace(rows, X=np.asarray(X), y=np.asarray(y), weights=weights)


def _at(values: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if values is None else values[rows]


def _pickled(spec: Spec) -> bytes:
    try:
        return cloudpickle.dumps(spec)
    except Exception as error:
        raise InputError(f"The {spec.kind} {spec.name!r} cannot be sent to a worker: {describe(error)}.") from error
