"""Specs, builders and costs of the neural networks."""

from functools import partial
from importlib import import_module
from typing import Any

from automl_imb.contract import Choice, ClassifierSpec, DataSummary, Float, Int, Params
from automl_imb_plugins.classifiers.spaces import SMOOTH
from automl_imb_plugins.lazy import dotted


def network_specs() -> list[ClassifierSpec]:
    return [
        ClassifierSpec(
            "mlp",
            mlp,
            {"units": Choice([16, 32, 64]), "alpha": Float(0.1, 30, log=True), "max_iter": Int(40, 200), **SMOOTH},
            description="A neural network with one hidden layer",
            seconds=mlp_seconds,
            warm_up=partial(import_module, "sklearn.neural_network"),
            moved={dotted("classifiers.unchecked.MLPClassifier"): "sklearn.neural_network.MLPClassifier"},
        )
    ]


def mlp(units: int = 32, **params: Any) -> Any:
    from sklearn.neural_network import MLPClassifier

    return MLPClassifier(**{"hidden_layer_sizes": (units,), "solver": "lbfgs", "max_iter": 60} | params)


def mlp_seconds(params: Params, data: DataSummary) -> float:
    per_row = params.get("units", 32) * (1e-8 + 1.3e-10 * data.n_features) + 5e-8 * data.n_classes
    per_step = 4e-4 + 4e-6 * data.n_features + data.n_rows * per_row
    return params.get("max_iter", 60) * per_step
