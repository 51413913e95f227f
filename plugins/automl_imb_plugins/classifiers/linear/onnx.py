"""The linear models as steps of an ONNX graph."""

from typing import Any

from automl_imb.contract import Tensor


def linear(model: Any, X: Tensor) -> Tensor:
    return X @ model.coef_.T + model.intercept_
