"""Plain facts about a run, for its manifest, its report, MLflow and the run folder."""

import hashlib
import inspect
import platform
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any

import joblib
import numpy as np
import pandas as pd
from optuna.distributions import distribution_to_json
from sklearn.base import BaseEstimator

from automl_imb.contract import Spec
from automl_imb.fitting.settings import Settings
from automl_imb.history.fitted import History
from automl_imb.metrics.custom import Custom
from automl_imb.model.fitted import pipeline_steps
from automl_imb.model.recipe_code import pipeline_code
from automl_imb.nested.run import Finished
from automl_imb.registry import KINDS, OWN_PACKAGE, Registry
from automl_imb.schema.dataset import Dataset
from automl_imb.schema.frames import find_column, is_label
from automl_imb.schema.table import Table
from automl_imb.search.problem import Problem
from automl_imb.search.results import feature_making
from automl_imb.search.trial import Trial

LIBRARIES = (
    OWN_PACKAGE,
    "scikit-learn",
    "imbalanced-learn",
    "lightgbm",
    "numpy",
    "scipy",
    "pandas",
    "optuna",
    "skops",
)
# These say where and how a run happened, and a tracking address may hold a password.
NOT_RECORDED = ("tracking", "executor", "run_dir", "verbose")
SETTING_TYPES = (int, float, str, tuple, list, dict, np.ndarray, np.generic, BaseEstimator, type(None))


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}


def plain_settings(settings: Settings) -> dict[str, Any]:
    return {name: _plain(value) for name, value in settings.params.items() if name not in NOT_RECORDED}


def data_facts(problem: Problem, fingerprint: str, X: Any, y: Any) -> dict[str, Any]:
    data, target = problem.data, getattr(y, "name", None)
    return {
        "name": str(getattr(X, "attrs", {}).get("name") or f"{target or 'table'}, {len(data.y)} rows"),
        "fingerprint": fingerprint,
        "target": None if target is None else str(target),
        "rows": len(data.y),
        "rows_set_aside": int((~data.kept).sum()),
        "features": len(data.schema.columns) or len(data.schema.names),
        "class_counts": dict(zip(map(str, data.classes.labels), np.bincount(data.y).tolist(), strict=True)),
        "dated": data.dated,
        "zone": data.time_column and data.time_column.zone,
        "splits": "forward in time"
        if data.time is not None
        else "by group"
        if data.groups is not None
        else "stratified",
    }


def role_columns(rows: Mapping[str, Any], data: Dataset) -> dict[str, str]:
    """The column behind each of the groups, time and weights that was given, or "" if it came as values."""
    frame = pd.DataFrame(columns=list(data.schema.names))
    given = {role: source for role, source in rows.items() if source is not None}
    return {role: find_column(source, frame) if is_label(source, frame) else "" for role, source in given.items()}


def search_facts(problem: Problem, finished: Finished, registry: Registry, history: History | None) -> dict[str, Any]:
    shipped, final, schema = finished.shipped, finished.final, problem.data.schema
    members = [member[:2] for member in shipped.members]
    steps = pipeline_steps(schema, problem.data.classes, shipped.best_model, history)
    recipes = dict.fromkeys(trial.candidate.recipe for trial in final.trials)
    spaces = {"+".join(recipe.names): final.space.parameters(recipe).items() for recipe in recipes}
    return {
        "metric": problem.objective.name,
        "higher_is_better": problem.objective.sign > 0,
        "versions": versions(),
        "plugins": plugin_facts([shipped.best, *(trial for _, trial in members)], registry),
        "recipes": [recipe_facts(*member) for member in members],
        "best": recipe_facts(1.0, shipped.best),
        "best_code": None if schema.monotone else pipeline_code(steps),  # Alone, the steps know of no constraint.
        "outer_recipes": [[recipe_facts(*each) for each in search.archive.members] for search in finished.outer],
        "feature_making": feature_making(final).to_dict("records"),
        "spaces": {
            name: {key: distribution_to_json(each.distribution()) for key, each in space}
            for name, space in spaces.items()
        },
        "fits": finished.fits,
        "interrupted": finished.interrupted,
    }


def recipe_facts(weight: float, trial: Trial) -> dict[str, Any]:
    candidate = trial.candidate
    params = {name: _plain(value) for name, value in candidate.params.items()}
    return {
        "trial": trial.number,
        "weight": weight,
        **candidate.recipe.fields(),
        "params": params,
        "rows": candidate.rows,
    }


def plugin_facts(trials: Iterable[Trial], registry: Registry) -> list[dict[str, Any]]:
    """Where the components that predict came from. A spec that was passed in directly has no package."""
    packages = {(each.spec.kind, each.spec.name): (each.package, each.version) for each in registry.components}
    parts = {part for trial in trials for part in trial.candidate.recipe.components() if part[0] != "sampler"}
    fields = ("kind", "name", "package", "version")
    return [dict(zip(fields, (*part, *packages.get(part, (None, None))), strict=True)) for part in sorted(parts)]


def identity(problem: Problem, settings: Settings, fingerprint: str) -> dict[str, str]:
    """What must be the same for a run to go on from another. Limits on time and trials may change."""
    folds = hashlib.sha256()
    for split in problem.plan.splits:
        for rows in (split.train, split.held_out):
            folds.update(np.ascontiguousarray(rows, np.int32).data)
    objective = problem.objective
    return {
        "data": fingerprint,
        "texts": _text_digest(problem.data.table),
        "folds": folds.hexdigest(),
        "metric": objective.name if isinstance(objective, Custom) else repr(objective),
        "monotone": repr(problem.data.schema.monotone),
        "pos_label": str(problem.data.classes.positive),
        "random_state": str(problem.seed),
        **{name: repr(_plain(settings.params[name])) for name in ("threshold", "ensemble", "spaces")},
        **{f"{kind}s": repr(_plain(settings.params[f"{kind}s"])) for kind in KINDS},
    }


def _text_digest(table: Table) -> str:
    """The fingerprint sees a text's words, but not their order."""
    texts = (table.cells[column.name] for column in table.columns if column.kind == "text")
    return hashlib.sha256(b"".join(pd.util.hash_array(each).tobytes() for each in texts)).hexdigest()[:32]


def code_digest(spec: Spec) -> str:
    """Changes when a spec does, or the source behind it: its module's, or in a script the builder's own."""
    build: Any = getattr(spec.build, "func", spec.build)
    digest = hashlib.sha256(re.sub(r" at 0x\w+", "", repr(spec)).encode())
    with suppress(TypeError, OSError):  # Code typed into a console has no source.
        in_script = getattr(build, "__module__", None) == "__main__"
        digest.update(inspect.getsource(build if in_script else inspect.getmodule(build)).encode())  # type: ignore[arg-type]
    if inspect.isfunction(build) and (captured := _captured_values(build)):
        digest.update(captured.encode())
    return digest.hexdigest()[:16]


def _captured_values(function: Callable[..., Any]) -> str:
    """The settings that a function reads from outside itself, which can change while its source does not."""
    with suppress(Exception):  # A value that cannot be hashed is left to the check that repeats a fit.
        outside = inspect.getclosurevars(function)
        values = {**outside.globals, **outside.nonlocals}
        if settings := {name: value for name, value in values.items() if isinstance(value, SETTING_TYPES)}:
            return str(joblib.hash(settings))
    return ""


def foreign_code(problem: Problem, registry: Registry) -> dict[str, str]:
    """A digest for each component from outside this package, whose author may edit it between two runs."""
    specs = problem.components.fitted()
    return {spec.name: code_digest(spec) for spec in specs if registry.package_of(spec) != OWN_PACKAGE}


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, bool | int | float | str | None):
        return value
    if isinstance(value, Mapping) and all(isinstance(each, str | int) for each in value.values()) and value:
        return {str(name): each for name, each in value.items()}
    if isinstance(value, Spec):
        return value.name
    if isinstance(value, list | tuple) and not any(isinstance(each, list | tuple | np.ndarray) for each in value):
        return [_plain(each) for each in value]
    return "given folds" if isinstance(value, list | tuple) else re.sub(r" at 0x\w+", "", repr(value))[:1000]
