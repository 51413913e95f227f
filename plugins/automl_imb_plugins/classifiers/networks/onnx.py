"""The networks as steps of an ONNX graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from automl_imb.contract import Tensor, apply, hstack


def network(model: Any, X: Tensor) -> Tensor:
    if len(model.binned_):
        X = hstack([X, ((X.columns(model.binned_) - model.lows_) / model.widths_).clip(0, 1)])
    return _output(X - model.centre_, [(layer[:-1], layer[-1]) for layer in model.layers_])


def mlp(model: Any, X: Tensor) -> Tensor:
    if model.activation != "relu":
        raise ValueError(f"its activation is {model.activation}, and only relu can be exported")
    scores = _output(X, list(zip(model.coefs_, model.intercepts_, strict=True)))
    return apply("Softmax", scores @ [[0, 1]] if len(model.classes_) == 2 else scores, axis=1)


def _output(X: Tensor, layers: Sequence[tuple[np.ndarray, np.ndarray]]) -> Tensor:
    for at, (weights, biases) in enumerate(layers):
        X = apply("Gemm", apply("Relu", X) if at else X, weights.astype(float), biases.astype(float))
    return X
