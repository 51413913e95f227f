"""Specs, builders and costs of the boosted stumps."""

from functools import partial
from importlib import import_module
from typing import Any

from automl_imb.contract import Choice, ClassifierSpec, DataSummary, Int, Params
from automl_imb_plugins.classifiers.forests.specs import BALANCED_TREE_TYPES, MOST_ROWS
from automl_imb_plugins.classifiers.sizes import n_models
from automl_imb_plugins.classifiers.spaces import TREE_VIEWS
from automl_imb_plugins.lazy import compile_stumps, later, moved_class

ASWBOOST = "classifiers.stumps.aswboost.ASWBoostClassifier"
MOVED_ASWBOOST = moved_class("ASWBoostClassifier", "classifiers.aswboost", "classifiers.stumps.aswboost")


def stump_specs() -> list[ClassifierSpec]:
    return [
        ClassifierSpec(
            "aswboost",
            later(ASWBOOST),
            {
                # Far from zero, boosting stalls within a few rounds.
                "theta": Choice([-0.5, -0.2, -0.08, -0.03, -0.01, 0.0, 0.01, 0.03, 0.08, 0.2, 0.5]),
                "n_estimators": Int(20, 400, log=True),
                **TREE_VIEWS,
            },
            description="Boosted stumps with an asymmetric weight update",
            view="encoded",
            seconds=aswboost_seconds,
            warm_up=compile_stumps,
            moved=MOVED_ASWBOOST,
        ),
        ClassifierSpec(
            "easy_ensemble",
            easy_ensemble,
            {"n_estimators": Int(4, 20, log=True), "rounds": Int(5, 40, log=True)},
            description="AdaBoost on several balanced samples",
            view="encoded",
            seconds=easy_ensemble_seconds,
            warm_up=partial(import_module, "imblearn.ensemble"),
            max_rows=MOST_ROWS,
            trusted=BALANCED_TREE_TYPES,
        ),
    ]


def easy_ensemble(rounds: int = 10, **params: Any) -> Any:
    from imblearn.ensemble import EasyEnsembleClassifier
    from sklearn.ensemble import AdaBoostClassifier

    return EasyEnsembleClassifier(estimator=AdaBoostClassifier(n_estimators=rounds), **params)


def aswboost_seconds(params: Params, data: DataSummary) -> float:
    n_cells = data.n_rows * (data.n_features + 3)  # Reweighting a row costs as much as three of its cells.
    sorting = 3e-8 * n_cells
    boosting = 2.4e-9 * n_cells * params.get("n_estimators", 50) * n_models(data)
    return 0.001 + sorting + boosting


def easy_ensemble_seconds(params: Params, data: DataSummary) -> float:
    fitting = 3e-3 + 8e-8 * data.rarest * data.n_classes * data.n_features
    scoring = 1e-7 * (data.n_rows + data.n_scored)
    n_stumps = params.get("n_estimators", 10) * params.get("rounds", 10)
    return n_stumps * (fitting + scoring)
