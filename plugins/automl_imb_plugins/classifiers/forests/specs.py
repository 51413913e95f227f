"""Specs, builders and costs of the forests."""

from functools import partial
from importlib import import_module
from typing import Any

from automl_imb.contract import Choice, ClassifierSpec, DataSummary, Float, Int, Params
from automl_imb_plugins.classifiers.sizes import n_columns
from automl_imb_plugins.classifiers.spaces import BALANCE, TREE_VIEWS
from automl_imb_plugins.classifiers.trees.flat import warm_up
from automl_imb_plugins.lazy import later, moved_class

N_TREES = 40
# Unpruned trees grow with the rows, and with them the model's memory and file.
MOST_ROWS = 100_000
# A stronger forest has so many trees, on a table small enough for that.
MOST_TREES = 160
MOST_ROWS_FOR_MORE_TREES = 20_000
FOREST = {
    **TREE_VIEWS,
    "n_estimators": Choice([40, 80, 160]),
    "max_features": Float(0.1, 1.0, log=True),
    "min_samples_leaf": Int(1, 12, log=True),
}
# A model file names each class by the module that defines it, so there is no public way to name these.
TREE_TYPES = ["sklearn.tree._tree.Tree"]
# Trees of imbalanced-learn keep the samplers that drew their rows.
BALANCED_TREE_TYPES = [
    *TREE_TYPES,
    "collections.OrderedDict",
    "imblearn.pipeline.Pipeline",
    "imblearn.under_sampling._prototype_selection._random_under_sampler.RandomUnderSampler",
]


def forest_specs() -> list[ClassifierSpec]:
    forest = partial(ClassifierSpec, view="encoded", max_rows=MOST_ROWS, threads=True, stronger=more_trees)
    return [
        forest(
            "extra_trees",
            extra_trees,
            {**FOREST, **BALANCE},
            description="Extremely randomised trees",
            seconds=extra_trees_seconds,
            onnx=later("classifiers.forests.onnx.forest"),
            warm_up=partial(warm_up, "sklearn.ensemble"),
            trusted=TREE_TYPES,
            moved=moved_class("ExtraTreesClassifier", "classifiers.forests", "classifiers.forests.estimators"),
        ),
        forest(
            "random_forest",
            random_forest,
            {**FOREST, **BALANCE},
            description="Random forest",
            seconds=random_forest_seconds,
            onnx=later("classifiers.forests.onnx.forest"),
            warm_up=partial(warm_up, "sklearn.ensemble"),
            trusted=TREE_TYPES,
            moved=moved_class("RandomForestClassifier", "classifiers.forests", "classifiers.forests.estimators"),
        ),
        forest(
            "balanced_forest",
            balanced_forest,
            FOREST,
            description="A random forest whose trees each see equal classes",
            seconds=balanced_forest_seconds,
            warm_up=partial(import_module, "imblearn.ensemble"),
            trusted=BALANCED_TREE_TYPES,
        ),
    ]


def more_trees(params: Params, data: DataSummary) -> Params | None:
    can_grow = params.get("n_estimators", N_TREES) < MOST_TREES and data.n_rows <= MOST_ROWS_FOR_MORE_TREES
    return {**params, "n_estimators": MOST_TREES} if can_grow else None


def extra_trees(**params: Any) -> Any:
    from automl_imb_plugins.classifiers.forests.estimators import ExtraTreesClassifier

    return ExtraTreesClassifier(**{"n_estimators": N_TREES, "criterion": "entropy"} | params)


def random_forest(**params: Any) -> Any:
    from automl_imb_plugins.classifiers.forests.estimators import RandomForestClassifier

    return RandomForestClassifier(**{"n_estimators": N_TREES, "criterion": "entropy"} | params)


def balanced_forest(**params: Any) -> Any:
    from imblearn.ensemble import BalancedRandomForestClassifier

    return BalancedRandomForestClassifier(**{"n_estimators": N_TREES} | params)


def extra_trees_seconds(params: Params, data: DataSummary) -> float:
    return _forest_seconds(params, data, per_tree=1.2e-3, per_row=3e-7, per_cell=4.5e-8)


def random_forest_seconds(params: Params, data: DataSummary) -> float:
    return _forest_seconds(params, data, per_tree=1.5e-3, per_row=4e-7, per_cell=2.2e-7)


def balanced_forest_seconds(params: Params, data: DataSummary) -> float:
    drawn = DataSummary((data.rarest,) * data.n_classes, data.n_features)
    drawing_and_scoring = 2e-3 + 1e-7 * (data.n_rows + data.n_scored)
    return random_forest_seconds(params, drawn) + params.get("n_estimators", N_TREES) * drawing_and_scoring


def _forest_seconds(params: Params, data: DataSummary, per_tree: float, per_row: float, per_cell: float) -> float:
    columns_tried = n_columns(params, data) * params.get("max_features", 0.3)
    growing = data.n_rows * (per_row + per_cell * columns_tried) * data.n_classes**0.5
    scoring = 8e-8 * data.n_scored
    return params.get("n_estimators", N_TREES) * (per_tree + scoring + growing)
