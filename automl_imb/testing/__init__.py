"""Checks that a plugin keeps the contract. In a plugin's own tests: ``check_spec(spec)``."""

import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from sklearn.linear_model import LogisticRegression

from automl_imb.contract import (
    Axis,
    Choice,
    ClassifierSpec,
    Context,
    DataSummary,
    FeatureSpec,
    Float,
    Int,
    Params,
    Space,
    Spec,
)
from automl_imb.contract.signatures import takes
from automl_imb.contract.spaces import middle
from automl_imb.contract.specs import noun
from automl_imb.encoding.views import UNENCODED
from automl_imb.errors import ModelFileError, describe
from automl_imb.estimator import AutoImbClassifier, load
from automl_imb.evaluation.building import build
from automl_imb.evaluation.cache import BoundedCache
from automl_imb.execution.ambient import library_defaults, quiet_optuna
from automl_imb.nested import baseline
from automl_imb.testing.makers import TIME, maker_checks, mixed_rows

SUMMARY = DataSummary((90, 30), 4)
MOST_STRONGER_STEPS = 8
TUNED: Space = {"a": Float(1e-3, 10, log=True), "b": Int(1, 9), "c": Choice(["x", "y", None])}


def check_spec(spec: Spec) -> None:
    """Raise an ``AssertionError`` that says what to mend, if anything."""
    if problems := [f"{name}: {problem}" for name, problem in run_checks(spec) if problem]:
        raise AssertionError(f"The {noun(spec.kind)} {spec.name!r} breaks the contract.\n" + "\n".join(problems))


def run_checks(spec: Spec) -> Iterator[tuple[str, str | None]]:
    """Each check's name, and what to mend if it fails."""
    if spec.build is None:
        return
    checks: dict[str, Callable[[Any], str | None]] = {"works with trials in flight, repeatably": _tunes}
    if spec.kind == "feature":
        checks = maker_checks(_points(spec)) | {"runs in a search and survives saving": _searched}
    elif spec.kind != "tuner":
        checks = {
            "the whole space builds and fits": _space_fits,
            "repeatable": _repeats,
            "leaves its input unchanged": _keeps_input,
            "declared abilities are true": _abilities,
            "cached equals uncached": _caches,
            "works with a context": _takes_context,
            "monotone if it says so": _is_monotone,
            "stronger points fit and come to an end": _grows_stronger,
            "runs in a search and survives saving": _searched,
        }
    for name, check in checks.items():
        try:
            with warnings.catch_warnings(action="ignore"), quiet_optuna, library_defaults():
                problem = check(spec)
        except Exception as error:
            problem = f"It raised {describe(error)}."
        yield name, problem


def _rows(*counts: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat(np.arange(len(counts or (0, 1))), counts or (90, 30)))
    return rng.normal(size=(len(y), 4)) + 1.2 * np.eye(4)[y], y


def _points(spec: Spec) -> list[Params]:
    """The middle of the space, its two far corners, each choice, and the starts."""
    space = spec.space_for(SUMMARY)
    corners = [
        {name: each.from_optuna(Axis(each.distribution()).value(at)) for name, each in space.items()} for at in (0, 1)
    ]
    choices = [corners[0] | {name: value} for name, each in space.items() for value in getattr(each, "values", ())[1:]]
    points = [middle(space), *corners, *choices, *(start.params for start in spec.starts_for(SUMMARY))]
    return list({repr(point): point for point in points}.values())


def _output(spec: Spec, X: np.ndarray, y: np.ndarray, point: Params | None = None, **options: Any) -> tuple[Any, Any]:
    """The fitted component, and what it gives for its own rows."""
    point = _points(spec)[0] if point is None else point
    threads = options["context"].threads if "context" in options else 1
    component = build(spec, point, DataSummary(tuple(np.bincount(y)), X.shape[1]), 0, threads)
    if spec.kind == "sampler":
        return component, np.column_stack(component.fit_resample(X, y))
    if point.get("balance"):
        options.setdefault("sample_weight", np.ones(len(y)))
    component.fit(X, y, **options)
    if spec.kind == "selector":
        return component, component.get_support()
    return component, (getattr(component, "decision_function", None) or component.predict_proba)(X)


def _space_fits(spec: Spec) -> str | None:
    for point in _points(spec):
        try:
            if not np.isfinite(_output(spec, *_rows(), point)[1]).all():
                return f"At {point} its output is not finite. Narrow the space."
        except Exception as error:
            return f"At {point} it raised {describe(error)}. Narrow the space, or mend build."
    return None


def _repeats(spec: Spec) -> str | None:
    same = np.array_equal(_output(spec, *_rows())[1], _output(spec, *_rows())[1])
    return None if same else "Two fits differ. Draw all randomness from a random_state parameter that defaults to None."


def _keeps_input(spec: Spec) -> str | None:
    _output(spec, *(rows := _rows()))
    return None if all(map(np.array_equal, rows, _rows(), strict=True)) else "It changed X or y. Work on a copy."


def _is_monotone(spec: Spec) -> str | None:
    """The constraint runs against the rows, in which the second class rises with the second column."""
    if not getattr(spec, "monotone", False):
        return None
    X, y = _rows()
    context = Context(columns=list("abcd"), monotone={"b": -1})
    component, before = _output(spec, X, y, context=context)
    after = (getattr(component, "decision_function", None) or component.predict_proba)(X + np.eye(4)[1])
    rises = (after - before).reshape(len(X), -1)[:, -1].max() > 1e-6
    return "Its scores moved against context.monotone. Heed that, or declare monotone=False." if rises else None


def _abilities(spec: Any) -> str | None:
    X, y = _rows()
    if getattr(spec, "weights", False):
        sampler, output = _output(spec, X, y)
        if not np.array_equal(output[:, :-1], X[getattr(sampler, "sample_indices_", [])]):
            return "Its output is not X[sample_indices_]. Set that attribute, or declare weights=False."
    X[::5, 1] = np.nan
    claims = [
        (spec.multiclass, _rows(70, 30, 20), "three classes", "multiclass=False"),
        (getattr(spec, "view", "") in UNENCODED, (X, y), "missing values", "another view"),
    ]
    for claimed, rows, ability, remedy in claims:
        try:
            output = _output(spec, *rows)[1] if claimed else ()
        except Exception as error:
            return f"With {ability} it raised {describe(error)}. Declare {remedy}."
        if claimed and spec.kind == "classifier" and rows[1].max() == 2 and np.shape(output) != (120, 3):
            return f"It does not give a score for each of three classes. Declare {remedy}."
    return None


def _caches(spec: Spec) -> str | None:
    if spec.kind == "classifier" and takes(_output(spec, *_rows())[0].fit, "cache"):
        cache = BoundedCache(1 << 30)
        for point in _points(spec):
            if not np.array_equal(_output(spec, *_rows(), point, cache=cache)[1], _output(spec, *_rows(), point)[1]):
                return f"At {point} the cache changes its output. Put all that a cached value depends on into its key."
    return None


def _takes_context(spec: Any) -> str | None:
    if spec.kind != "classifier" or not takes(_output(spec, *_rows())[0].fit, "context"):
        return None
    context = Context(columns=list("abcd"), validation=_rows(20, 10))
    alone = _output(spec, *_rows(), context=context)[1]
    if spec.threads and not np.allclose(_output(spec, *_rows(), context=replace(context, threads=2))[1], alone):
        return "Its output depends on the number of threads. Declare threads=False."
    if not np.isfinite(_output(spec, *_rows(), context=replace(context, deadline=time.monotonic()))[1]).all():
        return "Past its deadline its output is not finite. Always take a first step."
    return None


def _grows_stronger(spec: Any) -> str | None:
    if not getattr(spec, "stronger", None):
        return None
    point = _points(spec)[0]
    for step in range(MOST_STRONGER_STEPS):
        if (point := spec.stronger(point, SUMMARY)) is None:
            return None
        if step == 0:  # Later ones may be slow.
            _output(spec, *_rows(), point)
    return f"It still offers a stronger point after {MOST_STRONGER_STEPS} steps. Return None at the strongest."


def _searched(spec: Spec) -> str | None:
    plain = (*baseline.SPECS, ClassifierSpec("(plain)", LogisticRegression), spec)
    specs = {f"{each.kind}s": [each] for each in (FeatureSpec("none", None), *plain)}  # The last of a kind counts.
    specs.setdefault("tuners", [])
    model = AutoImbClassifier(max_trials=1, outer_cv=None, inner_cv=2, n_jobs=1, verbose=False).set_params(**specs)
    X, y = mixed_rows() if spec.kind == "feature" else _rows()
    proba = model.fit(X, y, time=TIME if spec.kind == "feature" else None).predict_proba(X)
    with tempfile.TemporaryDirectory() as folder:
        try:
            model.save(path := Path(folder, "model.zip"))
        except ModelFileError as error:
            return str(error)
        same = np.allclose(load(path, [spec]).predict_proba(X), proba)
    return None if same else "It predicts differently once loaded. Keep its whole fitted state in attributes."


def _tunes(spec: Spec) -> str | None:
    space, runs = {name: each.distribution() for name, each in TUNED.items()}, []
    for _ in range(2):
        sampler = spec.create({}, seed=0, space=space)
        if not isinstance(sampler, optuna.samplers.BaseSampler):
            return "build must return an Optuna sampler. Subclass automl_imb.Tuner and write propose."
        study = optuna.create_study(sampler=sampler, direction="maximize")
        for _ in range(4):
            for trial in [study.ask(space) for _ in range(3)]:
                study.tell(trial, -abs(trial.params["b"] - 3))
        runs.append([repr(trial.params) for trial in study.trials])
    if len(set(runs[0])) < 9:
        return "It proposes the same point again while trials are in flight. Use history.is_new."
    return None if runs[0] == runs[1] else "Two runs differ. Take a seed parameter, and draw only from the given rng."
