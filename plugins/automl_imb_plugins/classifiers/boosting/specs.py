"""Specs, builders and costs of the gradient-boosted trees."""

from functools import partial
from importlib import import_module
from typing import Any

from automl_imb.contract import Choice, ClassifierSpec, DataSummary, Float, Int, Params
from automl_imb_plugins.classifiers.sizes import n_columns, n_models
from automl_imb_plugins.classifiers.spaces import BALANCE
from automl_imb_plugins.classifiers.trees.flat import warm_up
from automl_imb_plugins.lazy import later, moved_class

BOOSTING = {"n_estimators": Int(50, 400, log=True), "learning_rate": Float(0.02, 0.2, log=True), **BALANCE}
EXTRA = {**BOOSTING, "max_depth": Int(2, 7), "reg_lambda": Float(0.3, 30, log=True)}
# XGBoost and CatBoost take about this many times as long as LightGBM.
EXTRA_SLOWDOWN = 2.5


def boosting_specs() -> list[ClassifierSpec]:
    return [
        ClassifierSpec(
            "lightgbm",
            lightgbm,
            {
                **BOOSTING,
                "view": Choice(["native", "encoded", "projected"]),
                "num_leaves": Int(2, 256, log=True),
                "min_child_samples": Int(2, 60, log=True),
                "colsample_bytree": Float(0.2, 1.0),
                "reg_lambda": Float(0.1, 30, log=True),
                "extra_trees": Choice([False, True]),
            },
            description="LightGBM's gradient-boosted trees",
            view="native",
            seconds=lightgbm_seconds,
            warm_up=partial(warm_up, "lightgbm"),
            trusted=["lightgbm.basic.Booster"],
            moved=moved_class("LightGBMClassifier", "classifiers.lightgbm", "classifiers.boosting.lightgbm"),
        ),
        _extra_spec("xgboost", "XGBoostClassifier"),
        _extra_spec("catboost", "CatBoostClassifier"),
    ]


def _extra_spec(library: str, class_name: str) -> ClassifierSpec:
    """The spec of a booster whose library is not in the default install."""
    module = f"classifiers.boosting.{library}"
    return ClassifierSpec(
        library,
        later(f"{module}.{class_name}"),
        EXTRA,
        description=f"Gradient-boosted trees; install automl-imb[{library}]",
        view="native",
        seconds=extra_seconds,
        requires=[library],
        warm_up=partial(import_module, library),
        moved=moved_class(class_name, "classifiers.extras", module),
    )


def lightgbm(data: DataSummary, **params: Any) -> Any:
    from automl_imb_plugins.classifiers.boosting.lightgbm import LightGBMClassifier

    # Only the native view holds category codes, and only there is each category a single column.
    codes = all(len(block) == 1 for block in data.categorical)
    params = {"max_bin": min(max(data.n_rows // 64, 63), 511)} | params
    return LightGBMClassifier(categorical=[block[0] for block in data.categorical] if codes else [], **params)


def lightgbm_seconds(params: Params, data: DataSummary) -> float:
    most_leaves = params.get("num_leaves", 2 ** params.get("max_depth", 4))
    leaves = min(most_leaves, data.n_rows / 20 + 2)
    columns = n_columns(params, data) * params.get("colsample_bytree", 0.7)
    splitting = 3e-5 + leaves * (2.5e-6 + 2e-7 * columns)
    counting = data.n_rows * (7e-8 + 1e-9 * columns * leaves**0.3)
    scoring = data.n_scored * 1.5e-8 * leaves**0.4
    binning = 0.003 + 4e-8 * data.n_rows * data.n_features
    n_trees = params.get("n_estimators", 150) * n_models(data)
    return binning + n_trees * (splitting + counting + scoring)


def extra_seconds(params: Params, data: DataSummary) -> float:
    return EXTRA_SLOWDOWN * lightgbm_seconds(params, data)
