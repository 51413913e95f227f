"""model.zip. Every later release must read what this writes; docs/model-files.md describes the format."""

import json
import warnings
import zipfile
from collections.abc import Callable, Collection, Iterable
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import InconsistentVersionWarning
from skops.io.exceptions import UntrustedTypesFoundException

from automl_imb.atomic import replacing
from automl_imb.contract import Spec
from automl_imb.errors import ModelFileError, describe
from automl_imb.evaluation.fold_model import FoldModel
from automl_imb.execution.address_space import naming_the_limit, within_process_limits
from automl_imb.finishing.calibration import Calibration
from automl_imb.finishing.decision import Decision, Evidence
from automl_imb.metrics import objectives
from automl_imb.metrics.predictions import Predictions, Rule
from automl_imb.model.checks.loading import load_checked
from automl_imb.model.checks.packing import check_sizes
from automl_imb.model.fitted import FittedModel, Record
from automl_imb.model.moved import moved_classes
from automl_imb.model.predictor import Member
from automl_imb.model.stored_history import flatten_history, restore_history
from automl_imb.model.stored_schema import flatten_schema, restore_schema
from automl_imb.model.stored_training import flatten_training, restore_training
from automl_imb.model.trust import dump_trusted, trusted_types
from automl_imb.registry import discover
from automl_imb.schema.labels import Classes

FORMAT = 4
OBJECTIVES = {
    "standard": objectives.Standard,
    "cost": objectives.Cost,
    "recall_at_precision": objectives.RecallAtPrecision,
    "recall_at_fpr": objectives.RecallAtFPR,
    "top": objectives.TopK,
}
# The libraries whose objects are stored.
STORED = ("scikit-learn", "imbalanced-learn", "lightgbm")


def to_json(content: Any) -> str:
    return json.dumps(
        content, indent=1, default=lambda each: each.item() if isinstance(each, np.generic) else repr(each)
    )


@naming_the_limit()
def save(model: FittedModel, path: str | Path, plugins: Iterable[Spec] = ()) -> None:
    facts, record = model.record.facts, model.record
    manifest = {"format": FORMAT, **{name: facts[name] for name in ("versions", "plugins", "recipes")}}
    objects = dump_trusted(_flattened(model), _specs(manifest, plugins).values())
    tables = {"leaderboard": record.leaderboard, "resampling": record.resampling}
    tables |= {"estimate": model.decision.estimate, "test": model.decision.test}
    run = {name: None if table is None else table.to_dict("split") for name, table in tables.items()}
    try:
        with (
            replacing(path) as partial,
            zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            archive.writestr("manifest.json", to_json(manifest))
            archive.writestr("run.json", to_json({**run, "notes": record.notes, "facts": facts}))
            archive.writestr("model.skops", objects)
    except OSError as error:
        raise ModelFileError(f"The model cannot be written to {path}: {error.strerror}.") from error


@within_process_limits()
def load(path: str | Path, plugins: Iterable[Spec] = ()) -> FittedModel:
    try:
        with zipfile.ZipFile(path) as archive:
            check_sizes(archive, path)
            manifest = json.loads(archive.read("manifest.json"))
            if manifest["format"] > FORMAT:
                raise ModelFileError(
                    f"{path} has format {manifest['format']}, newer than the {FORMAT} that this release reads. "
                    f"Upgrade automl-imb to {manifest['versions']['automl-imb']} or later."
                )
            changed = _changed_versions(manifest["versions"])
            run, objects = json.loads(archive.read("run.json")), archive.read("model.skops")
    except ModelFileError:
        raise
    except FileNotFoundError as error:
        raise ModelFileError(f"There is no model file {path}. Check the path.") from error
    except Exception as error:
        raise ModelFileError(
            f"{path} is damaged, or is not a model of automl-imb ({describe(error)}). Use the model.zip that fit wrote."
        ) from error
    try:
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
            specs = _specs(manifest, plugins).values()
            model = _restored(load_checked(objects, _trusted(specs), moved_classes(specs)), run)
    except Exception as error:
        raise ModelFileError(f"{path} cannot be opened: {_why(error, manifest, plugins)} {changed}".strip()) from error
    if changed:
        warnings.warn(f"{path}: {changed}", stacklevel=3)
    return model


def _specs(manifest: dict[str, Any], plugins: Iterable[Spec]) -> dict[tuple[str, str], Spec]:
    wanted = {(each["kind"], each["name"]) for each in manifest["plugins"]}
    specs = [*(component.spec for component in discover().components), *plugins]
    return {(spec.kind, spec.name): spec for spec in specs if (spec.kind, spec.name) in wanted}


def _trusted(specs: Collection[Spec]) -> list[str]:
    if missing := [module for spec in specs for module in spec.missing_modules()]:
        raise ModuleNotFoundError(f"install {' and '.join(missing)}, which the model needs")
    return trusted_types(specs)


def _why(error: Exception, manifest: dict[str, Any], plugins: Iterable[Spec]) -> str:
    if isinstance(error, UntrustedTypesFoundException):
        present = _specs(manifest, plugins)
        for each in manifest["plugins"]:
            if (each["kind"], each["name"]) not in present:
                remedy = f"Install {each['package']} {each['version']}" if each["package"] else "Pass its spec to load"
                return f"it needs the plugin with the {each['kind']} {each['name']!r}, which is missing. {remedy}."
        return f"it holds types that no installed plugin vouches for. {error}"
    return str(error) if isinstance(error, ModelFileError) else f"{describe(error)}."


def _changed_versions(saved: dict[str, str]) -> str:
    changes = []
    for name in STORED:
        try:
            installed = version(name)
        except PackageNotFoundError:
            installed = "none"
        if saved[name].split(".")[:2] != installed.split(".")[:2]:
            changes.append(f"{name} {saved[name]} (installed: {installed})")
    return f"It was saved under {', '.join(changes)}." if changes else ""


def _flattened(model: FittedModel) -> dict[str, Any]:
    """Plain containers around the fitted estimators, so that the format does not depend on our own records."""

    def steps(fold: FoldModel) -> dict[str, Any]:
        return vars(fold) | {"sampler": None}  # A sampler plays no part in predicting, and may hold training rows.

    decision, evidence = model.decision, model.evidence
    kinds = [name for name, kind in OBJECTIVES.items() if type(decision.objective) is kind]
    return {
        **flatten_schema(model.schema),
        "classes": vars(model.classes),
        "members": [[each.weight, vars(each.calibration), [*map(steps, each.models)]] for each in model.members],
        "sharpening": model.sharpening and vars(model.sharpening),
        "stacked": model.stacked,
        "history": flatten_history(model.history),
        "training": flatten_training(model.training, model.schema),
        "best": steps(model.best),
        "final": vars(evidence.final),
        "outer": [[*map(vars, pair)] for pair in evidence.outer],
        "baseline": [[*map(vars, pair)] for pair in evidence.baseline],
        "test": evidence.test and vars(evidence.test),
        "fold_scores": list(decision.fold_scores),
        "baseline_score": decision.baseline,
        "gain_interval": decision.gain_interval,
        "ageing": list(decision.ageing),
        "objective": [kinds[0], vars(decision.objective)] if kinds else None,
        "rule": vars(decision.rule),
        "odds": decision.odds,
        "threshold": decision.threshold,
    }


def _restored(stored: dict[str, Any], run: dict[str, Any]) -> FittedModel:
    def each(record: Callable[..., Any], parts: Iterable[dict[str, Any]]) -> list[Any]:
        return [record(**part) for part in parts]

    objective = stored["objective"] and OBJECTIVES[stored["objective"][0]](**stored["objective"][1])
    estimate, test = (
        run.get(name) and pd.DataFrame(**run[name]).rename_axis("metric") for name in ("estimate", "test")
    )
    outer, baseline = ([tuple(each(Predictions, pair)) for pair in stored[name]] for name in ("outer", "baseline"))
    schema = restore_schema(stored, run["facts"])
    return FittedModel(
        schema,
        Classes(**stored["classes"]),
        [Member(weight, Calibration(**fit), each(FoldModel, folds)) for weight, fit, folds in stored["members"]],
        Calibration(**stored["sharpening"]) if stored.get("sharpening") else None,  # Format 1 has none.
        FoldModel(**stored["best"]),
        Evidence(Predictions(**stored["final"]), outer, baseline, stored.get("test") and Predictions(**stored["test"])),
        Decision(
            objective,
            stored["threshold"],
            Rule(**stored["rule"]),
            stored["odds"],
            estimate,
            stored["fold_scores"],
            stored["baseline_score"],
            stored.get("gain_interval"),  # Formats 1 to 3 have none.
            stored.get("ageing", ()),
            test,
        ),
        Record(pd.DataFrame(**run["leaderboard"]), pd.DataFrame(**run["resampling"]), run["notes"], run["facts"]),
        stored.get("stacked", False),  # Formats 1 to 3 average probabilities.
        restore_history(stored.get("history")),
        restore_training(stored.get("training"), schema),
    )
