"""Plain facts about a run, for its manifest, its report, MLflow and the run folder."""

import hashlib
import platform
import re
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

import numpy as np

from automl_imb.contract import Spec
from automl_imb.fitting.settings import Settings
from automl_imb.metrics.custom import Custom
from automl_imb.registry import KINDS, Registry
from automl_imb.search.archive import Trial
from automl_imb.search.nested import Problem

LIBRARIES = (
    "automl-imb",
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
NOT_RECORDED = ("tracking", "run_dir", "verbose")


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}


def plain_settings(settings: Settings) -> dict[str, Any]:
    return {name: _plain(value) for name, value in settings.params.items() if name not in NOT_RECORDED}


def data_facts(problem: Problem, fingerprint: str, target: object) -> dict[str, Any]:
    data = problem.data
    return {
        "fingerprint": fingerprint,
        "target": None if target is None else str(target),
        "rows": len(data.y),
        "features": len(data.schema.columns) or len(data.schema.names),
        "class_counts": dict(zip(map(str, data.classes.labels), np.bincount(data.y).tolist(), strict=True)),
        "splits": "forward in time"
        if data.time is not None
        else "by group"
        if data.groups is not None
        else "stratified",
    }


def recipe_facts(weight: float, trial: Trial) -> dict[str, Any]:
    candidate = trial.candidate
    params = {name: _plain(value) for name, value in candidate.params.items()}
    return {
        "trial": trial.number,
        "weight": weight,
        **candidate.recipe._asdict(),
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
        for rows in (split.train, split.held):
            folds.update(np.ascontiguousarray(rows, np.int32).data)
    objective = problem.objective
    return {
        "data": fingerprint,
        "folds": folds.hexdigest(),
        "metric": objective.name if isinstance(objective, Custom) else repr(objective),
        "pos_label": str(problem.data.classes.positive),
        "random_state": str(problem.seed),
        **{name: repr(_plain(settings.params[name])) for name in ("threshold", "ensemble", "spaces")},
        **{f"{kind}s": repr(_plain(settings.params[f"{kind}s"])) for kind in KINDS},
    }


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, bool | int | float | str | None):
        return value
    if isinstance(value, Spec):
        return value.name
    if isinstance(value, list | tuple) and not any(isinstance(each, list | tuple | np.ndarray) for each in value):
        return [_plain(each) for each in value]
    return "given folds" if isinstance(value, list | tuple) else re.sub(r" at 0x\w+", "", repr(value))[:1000]
