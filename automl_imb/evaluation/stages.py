"""Fits a candidate's stages in turn. Candidates that begin with the same stages share them through a cache."""

import weakref
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from automl_imb.contract import Cache, Context, Params, Spec, thin
from automl_imb.contract.context import Folds
from automl_imb.contract.signatures import takes, takes_any_keyword
from automl_imb.encoding.encoder import Encoder
from automl_imb.encoding.made import MadeColumns, levels_of
from automl_imb.encoding.names import feature_names
from automl_imb.encoding.views import UNENCODED, UNMIXED, View
from automl_imb.evaluation.building import build, hold_to_one_thread
from automl_imb.evaluation.cache import BoundedCache, Stopwatch
from automl_imb.evaluation.candidate import ENCODER, Task, stage_of
from automl_imb.evaluation.fold_model import FoldModel
from automl_imb.evaluation.making import Making
from automl_imb.evaluation.rows import Rows, at
from automl_imb.evaluation.steps import ClassWeighted, WholeCategories, class_weights
from automl_imb.evaluation.training_rows import split_seed, training_rows
from automl_imb.folds.plan import Plan
from automl_imb.folds.splits import Splitter
from automl_imb.schema.dataset import Dataset

# One part in so many of the training rows is set aside for early stopping.
VALIDATION_PARTS = 8
# Where few groups or times allow only a larger share than this, none is set aside.
MOST_VALIDATION_SHARE = 0.3
CONTEXT_FOLDS = 5


@dataclass(frozen=True)
class Fitted:
    """A fitted candidate, the rows that its classifier got, and what `Fit` says of them."""

    model: FoldModel
    rows: Rows
    counts_before: tuple[int, ...]
    cut_short: bool
    shared_seconds: dict[str, float]


class Stages:
    """Encodes, makes features, selects, samples and classifies, on any split of one run."""

    def __init__(self, data: Dataset, plan: Plan, seed: int, cache_bytes: int) -> None:
        self.data = data
        self.splits = plan.splits
        self.all_rows_split = plan.scopes[0].refit_split
        self.time_gap = plan.time_gap
        self.seed = seed
        self.cache = BoundedCache(cache_bytes)
        # A context's directions are those of the second class's probability.
        self._monotone = {name: sign if data.classes.positive else -sign for name, sign in data.schema.monotone.items()}
        self._last_built: dict[str, Any] = {}

    def fit(
        self, task: Task, maker_specs: Sequence[Spec], selector_spec: Spec, sampler_spec: Spec, spec: Any
    ) -> Fitted:
        candidate, split = task.candidate, task.split
        params = candidate.params_of("classifier")
        seed = split_seed(self.seed, split, candidate.seed)
        view_name = params.get("view", spec.view)
        if view_name in (*UNENCODED, "encoded") and (selector_spec.build or sampler_spec.build):
            view_name = "scaled"  # Selectors and samplers need complete rows and comparable distances.

        if self._monotone:
            view_name = UNMIXED.get(view_name, view_name)

        coded = view_name == "coded"
        size = min(candidate.rows or np.inf, len(self.splits[split].train))
        key: Hashable = (split, size, coded)
        watch = Stopwatch()
        encoder, rows = self.cache(key, watch.timing(ENCODER, partial(self._encode, split, candidate.rows, coded)))
        wanted = [(each, candidate.params_of(stage_of("feature", each.name))) for each in maker_specs]
        key = (key, repr([(each.name, settings) for each, settings in wanted]), view_name)

        def viewed() -> tuple[list[MadeColumns], View, Rows]:
            makers, extended = self._making(split, size, rows).add_to(encoder, wanted, watch)
            return makers, *self._view(view_name, encoder, makers, extended)

        makers, view, rows = self.cache(key, viewed)
        key = (key, seed)
        if spec.wants_validation(params, rows.summary) and self._takes_context(spec, params, rows):
            key = (key, "validated")
            rows = self._with_validation(rows, seed)
        counts_before = rows.summary.class_counts
        base = Context(time_gap=self.time_gap, deadline=task.monotonic_deadline())

        selector = sampler = None
        if selector_spec.build:
            settings = candidate.params_of("selector")
            key = (key, selector_spec.name, repr(settings))
            selector, rows = self.cache(key, lambda: self._select(selector_spec, settings, rows, seed, base))
        if sampler_spec.build:
            settings = candidate.params_of("sampler")
            key = (key, sampler_spec.name, repr(settings))
            sampler, rows = self.cache(key, lambda: self._resample(sampler_spec, settings, rows, seed, base))
        if spec.max_rows and len(rows.y) > spec.max_rows:
            key = (key, spec.max_rows)
            rows = rows.take(thin(rows.y, spec.max_rows, seed))

        cache: Cache = self.cache.within((key, split == self.all_rows_split, spec.cache_scope))
        base = replace(base, threads=task.threads, cache=cache)
        classifier, offset = self._classify(spec, params, rows, split, seed, base)
        cut_short = base.out_of_time() and self._takes_context(spec, params, rows)
        model = FoldModel(encoder, view, selector, sampler, classifier, offset, makers)
        return Fitted(model, rows, counts_before, cut_short, watch.seconds)

    def _encode(self, split: int, most: int | None, coded: bool) -> tuple[Encoder, Rows]:
        data, seed = self.data, split_seed(self.seed, split)
        train = training_rows(self.splits[split].train, data.y, most, seed)
        encoder = Encoder(seed, coded)
        X = encoder.fit_transform(
            data.table[train], data.y[train], at(data.groups, train), at(data.time, train), self.time_gap
        )
        held_out = self.splits[split].held_out
        weights = None if data.weights is None else data.weights[train] / data.weights[train].mean()
        held_out_X = encoder.transform(data.table[held_out]) if len(held_out) else X[:0]
        return encoder, Rows(X, data.y[train], weights, held_out_X, train)

    def _making(self, split: int, size: float, rows: Rows) -> Making:
        seed = split_seed(self.seed, split)
        folds = partial(self._folds, rows, seed)
        return Making(
            self.data, rows, self.splits[split].held_out, folds, self.time_gap, seed, self.cache, (split, size)
        )

    def _view(self, name: str, encoder: Encoder, makers: list[MadeColumns], rows: Rows) -> tuple[View, Rows]:
        view = View(name, levels_of(encoder, makers)).fit(rows.X, rows.y)
        return view, replace(
            rows,
            X=view.transform(rows.X),
            held_out=view.transform(rows.held_out),
            columns=tuple(feature_names(self.data.table.columns, encoder, makers, view)),
            categorical=view.categorical_,
        )

    def _takes_context(self, spec: Spec, params: Params, rows: Rows) -> bool:
        key = "takes context", spec.name, repr(params)
        return self.cache(key, lambda: takes(build(spec, params, rows.summary, 0).fit, "context"))

    def _with_validation(self, rows: Rows, seed: int) -> Rows:
        """The rows less those for early stopping: the last of several folds, which with a time is the latest."""
        folds = Splitter(self.data, seed, self.time_gap).make(rows.sources, VALIDATION_PARTS)
        if not folds:
            return rows
        is_train, is_validation = (np.isin(rows.sources, part) for part in folds[-1])
        if len(np.unique(rows.y[is_validation])) < 2 or is_validation.mean() > MOST_VALIDATION_SHARE:
            return rows
        return replace(rows.take(is_train), set_aside=rows.take(~is_train), is_validation=is_validation[~is_train])

    def _select(self, spec: Spec, params: Params, rows: Rows, seed: int, base: Context) -> tuple[Any, Rows]:
        selector = build(spec, params, rows.summary, seed)
        selector.fit(rows.X.copy(), rows.y.copy(), **self._options(selector.fit, rows, seed, base))
        return selector, rows.with_columns(selector.get_support())

    def _resample(self, spec: Any, params: Params, rows: Rows, seed: int, base: Context) -> tuple[Any, Rows]:
        sampler = build(spec, params, rows.summary, seed)
        options = self._options(sampler.fit_resample, rows, seed, base)
        if rows.categorical and not spec.weights:
            sampler = WholeCategories(sampler, rows.categorical)
        X, y = sampler.fit_resample(rows.X.copy(), rows.y.copy(), **options)
        if len(np.unique(y)) != len(np.unique(rows.y)):
            raise ValueError("the sampler removed a whole class")
        sampled = replace(rows, X=np.asarray(X), y=np.asarray(y))
        if not spec.weights:
            return sampler, replace(sampled, positions=None, before_sampling=rows)
        drawn = sampler.sample_indices_
        return sampler, replace(sampled, weights=at(rows.weights, drawn), positions=rows.sources[drawn])

    def _classify(
        self, spec: Any, params: Params, rows: Rows, split: int, seed: int, base: Context
    ) -> tuple[Any, np.ndarray]:
        """The fitted classifier, and the offset that undoes the change in class shares that it saw."""
        plain = self._unused(spec, build(spec, params, rows.summary, seed, base.threads))
        balance = params.get("balance", 0)
        if balance and not takes(plain.fit, "sample_weight") and not takes_any_keyword(plain.fit):
            raise ValueError("it takes no row weights, so its balance must be 0")
        seen = np.bincount(rows.y, rows.weights) ** (1.0 - balance)  # Each class's total under `class_weights`.
        seen = seen / seen.sum()
        # The fit on all rows becomes best_pipeline_, which answers in the user's labels.
        labels = self.data.classes.labels if split == self.all_rows_split else np.arange(len(seen), dtype=rows.y.dtype)
        if aside := rows.set_aside:
            watched = aside.take(np.flatnonzero(np.asarray(rows.is_validation)))
            base = replace(
                base,
                validation=(watched.X, labels[watched.y]),
                validation_weights=_weights_for(watched, seen),
                set_aside=(aside.X.copy(), labels[aside.y], _weights_for(aside, seen)),
            )
        options = self._options(plain.fit, rows, seed, base)
        if self._monotone and spec.monotone and not options:
            raise ValueError("its spec says that it is monotone, but its fit takes no context")
        if takes(plain.fit, "cache"):
            options["cache"] = base.cache
        if rows.weights is not None:
            options["sample_weight"] = rows.weights
        classifier = ClassWeighted(plain, balance) if balance else plain
        classifier.fit(rows.X.copy(), labels[rows.y], **options)  # A plugin may alter its input.
        if base.threads > 1:
            hold_to_one_thread(classifier.estimator_ if balance else classifier)
        if not hasattr(classifier, "predict_proba"):
            return classifier, np.zeros(len(seen))
        return classifier, np.log(self.cache(("prior", split), lambda: self._prior(split)) / seen)

    def _options(self, method: Any, rows: Rows, seed: int, base: Context) -> dict[str, Any]:
        """The context, if the method takes one."""
        if not takes(method, "context"):
            return {}
        data = self.data
        context = replace(
            base,
            columns=rows.columns,
            monotone={name: sign for name, sign in self._monotone.items() if name in rows.columns},
            groups=None if data.groups is None else data.groups[rows.sources],
            time=None if data.time is None else data.time[rows.sources],
            make_folds=partial(self._folds, rows, seed),
        )
        return {"context": context}

    def _folds(self, rows: Rows, seed: int) -> Folds:
        """A row's copies, and the synthetic rows near it, stay on its side."""
        folds = Splitter(self.data, seed, self.time_gap).make(np.unique(rows.sources), CONTEXT_FOLDS, repeat=1)
        return [
            (np.flatnonzero(np.isin(rows.sources, train)), np.flatnonzero(np.isin(rows.sources, held_out)))
            for train, held_out in folds
        ]

    def _unused(self, spec: Spec, classifier: Any) -> Any:
        """A function may return the same object each time, which would carry one fold's rows into the next."""
        if isinstance(spec.build, type):
            return classifier
        if self._last_built.get(spec.name, lambda: None)() is classifier:
            return clone(classifier)
        with suppress(TypeError):  # It cannot be referred to weakly.
            self._last_built[spec.name] = weakref.ref(classifier)
        return classifier

    def _prior(self, split: int) -> np.ndarray:
        train = self.splits[split].train
        totals = np.bincount(self.data.y[train], at(self.data.weights, train))
        return totals / totals.sum()


def _weights_for(rows: Rows, shares: np.ndarray) -> np.ndarray:
    """Row weights with a mean of 1 that give the classes these shares."""
    weights = class_weights(rows.y, 1, rows.weights) * shares[rows.y]
    return weights / weights.mean()
