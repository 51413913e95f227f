"""Specs, builders and costs of the neural networks."""

from functools import partial
from importlib import import_module
from typing import Any

from automl_imb.contract import Choice, ClassifierSpec, DataSummary, Float, Int, Params
from automl_imb_plugins.classifiers.spaces import SMOOTH
from automl_imb_plugins.lazy import later, moved_class

# The stronger settings: the numbers are first cut into bins, and then the layers are widened and learn more slowly.
STRONG_BINS = 8
MOST_UNITS = 512
USUAL_EPOCHS = 22
# One batch of all the rows at each step is too slow past this, where `network` takes over.
MLP_ROWS = 30_000


def network_specs() -> list[ClassifierSpec]:
    return [
        ClassifierSpec(
            "mlp",
            mlp,
            {"units": Choice([16, 32, 64]), "alpha": Float(0.1, 30, log=True), "max_iter": Int(40, 200), **SMOOTH},
            description="A neural network with one hidden layer",
            seconds=mlp_seconds,
            onnx=later("classifiers.networks.onnx.mlp"),
            warm_up=partial(import_module, "sklearn.neural_network"),
            max_rows=MLP_ROWS,
            moved=moved_class("MLPClassifier", "classifiers.unchecked", "classifiers.networks.mlp"),
        ),
        ClassifierSpec(
            "network",
            later("classifiers.networks.network.NetworkClassifier"),
            {
                "view": SMOOTH["view"],
                "units": Choice([64, 128, 256]),
                "layers": Int(1, 3),
                "bins": Choice([0, 4, 8, 16]),
                "dropout": Float(0.0, 0.5),
                "sparsity": Float(0.01, 1, log=True),
                "learning_rate": Float(1e-3, 1e-2, log=True),
                "balance": Choice([0.0, 0.5]),
            },
            description="A deeper neural network that stops early",
            view="ranked",
            seconds=network_seconds,
            onnx=later("classifiers.networks.onnx.network"),
            stronger=larger_network,
            reseed=True,
        ),
    ]


def larger_network(params: Params, data: DataSummary) -> Params | None:
    if not params.get("bins"):
        return {**params, "bins": STRONG_BINS}
    units = 2 * params.get("units", 128)
    rate = round(params.get("learning_rate", 3e-3) / 1.5, 6)
    return {**params, "units": units, "learning_rate": rate} if units <= MOST_UNITS else None


def network_seconds(params: Params, data: DataSummary) -> float:
    units = params.get("units", 128)
    inputs = data.n_features + min(data.n_features, 64) * params.get("bins", 0)
    weights = inputs * units + (params.get("layers", 2) - 1) * units * units / 2
    per_row = 6e-7 + 5e-9 * units + 1.1e-10 * weights
    per_batch = 1.2e-4 + 4e-9 * weights
    return USUAL_EPOCHS * (data.n_rows * per_row + max(data.n_rows / 256, 24) * per_batch) + data.n_scored * per_row


def mlp(units: int = 32, **params: Any) -> Any:
    from automl_imb_plugins.classifiers.networks.mlp import MLPClassifier

    return MLPClassifier(**{"hidden_layer_sizes": (units,), "solver": "lbfgs", "max_iter": 60} | params)


def mlp_seconds(params: Params, data: DataSummary) -> float:
    per_row = params.get("units", 32) * (1e-8 + 1.3e-10 * data.n_features) + 5e-8 * data.n_classes
    per_step = 4e-4 + 4e-6 * data.n_features + data.n_rows * per_row
    return params.get("max_iter", 60) * per_step
