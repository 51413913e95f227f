"""Specs, builders and costs of the gradient-boosted trees."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from automl_imb.contract import Choice, ClassifierSpec, DataSummary, Float, Int, Params, Space
from automl_imb_plugins.classifiers.sizes import can_stop_early, n_columns, n_models
from automl_imb_plugins.classifiers.spaces import BALANCE
from automl_imb_plugins.classifiers.trees.flat import warm_up
from automl_imb_plugins.lazy import later, moved_class

FIXED_ROUNDS: Space = {"n_estimators": Int(50, 400, log=True), "learning_rate": Float(0.02, 0.2, log=True), **BALANCE}
# Tuning is done with long steps, which are quick. A point that proves its worth is then given shorter ones.
EARLY_STOPPING: Space = {"learning_rate": Float(0.06, 0.15, log=True), "balance": Choice([0.0, 0.5])}
SLOWER = 2.5
SLOWEST_RATE = 0.008
SLOWEST_FIXED_RATE = 0.02
USUAL_RATE = 0.1
# Early stopping, in rounds times the learning rate: how long it waits for a gain, when it gives up, and how far a fit
# usually gets.
PATIENT_STEPS = 1.5
MOST_STEPS = 80
USUAL_STEPS = 11
# XGBoost and CatBoost take about this many times as long as LightGBM.
EXTRA_SLOWDOWN = 2.5


def boosting_specs() -> list[ClassifierSpec]:
    booster = partial(ClassifierSpec, view="native", validation=stops_early, threads=True, stronger=slower, reseed=True)
    extras = [
        booster(
            library,
            partial(build, later(f"classifiers.boosting.{library}.{name}")),
            extra_space,
            description=f"Gradient-boosted trees; install automl-imb[{library}]",
            seconds=extra_seconds,
            requires=[library],
            monotone=library == "xgboost",  # CatBoost keeps to its constraints only roughly.
            warm_up=partial(import_module, library),
            moved=moved_class(name, "classifiers.extras", f"classifiers.boosting.{library}"),
        )
        for library, name in (("xgboost", "XGBoostClassifier"), ("catboost", "CatBoostClassifier"))
    ]
    return [
        booster(
            "lightgbm",
            lightgbm,
            lightgbm_space,
            description="LightGBM's gradient-boosted trees",
            seconds=lightgbm_seconds,
            warm_up=partial(warm_up, "lightgbm"),
            monotone=True,
            onnx=later("classifiers.boosting.onnx.lightgbm"),
            trusted=["lightgbm.basic.Booster"],
            moved=moved_class("LightGBMClassifier", "classifiers.lightgbm", "classifiers.boosting.lightgbm"),
        ),
        *extras,
    ]


def lightgbm_space(data: DataSummary) -> Space:
    is_plentiful = can_stop_early(data)
    return {
        **(EARLY_STOPPING if is_plentiful else FIXED_ROUNDS),
        "view": Choice(["native", "encoded", "projected", *(["coded"] if is_plentiful else [])]),
        "num_leaves": Int(2, 256, log=True),
        "min_child_samples": Int(2, 200 if is_plentiful else 60, log=True),
        "colsample_bytree": Float(0.2, 1.0),
        "reg_lambda": Float(0.1, 100 if is_plentiful else 30, log=True),
        "extra_trees": Choice([False, True]),
    }


def extra_space(data: DataSummary) -> Space:
    return {
        **(EARLY_STOPPING if can_stop_early(data) else FIXED_ROUNDS),
        "view": Choice(["native", "coded"]),
        "max_depth": Int(2, 8),
        "reg_lambda": Float(0.3, 30, log=True),
    }


def stops_early(params: Params, data: DataSummary) -> bool:
    """A point that states no number of rounds finds its own, if there are rare rows to spare."""
    return "n_estimators" not in params and can_stop_early(data)


def slower(params: Params, data: DataSummary) -> Params | None:
    """The same trees in shorter steps, and so more of them."""
    rate = round(params.get("learning_rate", USUAL_RATE) / SLOWER, 5)
    if "n_estimators" not in params:
        return {**params, "learning_rate": rate, "refit": True} if rate >= SLOWEST_RATE else None
    rounds = round(params["n_estimators"] * SLOWER)
    return {**params, "learning_rate": rate, "n_estimators": rounds} if rate >= SLOWEST_FIXED_RATE else None


def build(booster: Callable[..., Any], /, data: DataSummary, **params: Any) -> Any:
    # A category in a single column holds codes, if only 0 and 1. A one-hot category does not.
    if all(len(block) == 1 for block in data.categorical):
        params = {"categorical": [block[0] for block in data.categorical]} | params
    if "n_estimators" not in params:
        rate = params.setdefault("learning_rate", USUAL_RATE)
        params = {"n_estimators": round(MOST_STEPS / rate), "patience": round(PATIENT_STEPS / rate)} | params
    return booster(**params)


def lightgbm(data: DataSummary, **params: Any) -> Any:
    params = {"max_bin": min(max(data.n_rows // 64, 63), 511)} | params
    return build(later("classifiers.boosting.lightgbm.LightGBMClassifier"), data, **params)


def lightgbm_seconds(params: Params, data: DataSummary) -> float:
    most_leaves = params.get("num_leaves", 2 ** params.get("max_depth", 4))
    leaves = min(most_leaves, data.n_rows / 20 + 2)
    width = n_columns({"view": "native", **params}, data)
    columns = width * params.get("colsample_bytree", 0.7)
    splitting = 3e-5 + leaves * (2.5e-6 + 2e-7 * columns)
    counting = data.n_rows * (7e-8 + 1e-9 * columns * leaves**0.3)
    scoring = data.n_scored * 1.5e-8 * leaves**0.4
    binning = 0.003 + 4e-8 * data.n_rows * width
    rounds = params.get("n_estimators", USUAL_STEPS / params.get("learning_rate", USUAL_RATE))
    fits = 2 if params.get("refit") or (data.has_time and stops_early(params, data)) else 1
    return fits * (binning + rounds * n_models(data) * (splitting + counting + scoring))


def extra_seconds(params: Params, data: DataSummary) -> float:
    return EXTRA_SLOWDOWN * lightgbm_seconds(params, data)
