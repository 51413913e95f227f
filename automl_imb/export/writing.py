"""Turns tensors into the bytes of an ONNX file. Equal steps are written once."""

import hashlib
import pickle
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from automl_imb.contract.tensor import Tensor
from automl_imb.export.inputs import INPUT

ML_DOMAIN = "ai.onnx.ml"
OPERATOR_SETS = {"": 21, ML_DOMAIN: 5}
IR_VERSION = 10
ROWS = "rows"


class Output(NamedTuple):
    """One of a graph's results. The ``example`` gives its type and the shape of a row."""

    name: str
    tensor: Tensor
    example: np.ndarray


def serialised(inputs: Sequence[Tensor], outputs: Sequence[Output], metadata: Mapping[str, str]) -> bytes:
    """The file of the graph that leads from these inputs to these outputs."""
    writer = _Writer([tensor.attributes["name"] for tensor in inputs])
    for name, tensor, _ in outputs:
        writer.nodes.append(helper.make_node("Identity", [writer.name_of(tensor)], [name]))
    graph = helper.make_graph(
        writer.nodes,
        "automl-imb",
        [_typed(each.attributes["name"], np.array(["" if each.attributes["is_text"] else 0.0])) for each in inputs],
        [_typed(name, example) for name, _, example in outputs],
        writer.constants,
    )
    sets = [helper.make_opsetid(*each) for each in OPERATOR_SETS.items()]
    model = helper.make_model(graph, opset_imports=sets, ir_version=IR_VERSION, producer_name="automl-imb")
    helper.set_model_props(model, dict(metadata))
    return model.SerializeToString()


class _Writer:
    def __init__(self, taken: Sequence[str]) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        # Longer than any run of them that starts a column's name.
        self._prefix = "_" * (1 + max(len(name) - len(name.lstrip("_")) for name in taken))
        self._by_content: dict[bytes, str] = {}
        self._written: dict[Tensor, str] = {}

    def name_of(self, value: Tensor | np.ndarray) -> str:
        """Write it, after all that it is computed from."""
        if not isinstance(value, Tensor):
            name, is_new = self._named(value.dtype.str, value.shape, value.tobytes())
            if is_new:
                self.constants.append(numpy_helper.from_array(value, name))
            return name
        if value not in self._written:
            self._written[value] = value.attributes["name"] if value.operator == INPUT else self._node(value)
        return self._written[value]

    def _node(self, tensor: Tensor) -> str:
        inputs = [self.name_of(each) for each in tensor.inputs]
        name, is_new = self._named(tensor.operator, tuple(inputs), pickle.dumps(tensor.attributes))
        if is_new:
            attributes = {key: _attribute(each) for key, each in tensor.attributes.items()}
            domain = "" if onnx.defs.has(tensor.operator) else ML_DOMAIN
            self.nodes.append(helper.make_node(tensor.operator, inputs, [name], domain=domain, **attributes))
        return name

    def _named(self, kind: str, parts: tuple[Any, ...], content: bytes) -> tuple[str, bool]:
        digest = hashlib.sha256(repr((kind, parts)).encode() + content).digest()
        is_new = digest not in self._by_content
        return self._by_content.setdefault(digest, f"{self._prefix}{len(self._by_content)}"), is_new


def _attribute(value: Any) -> Any:
    return numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value


def _typed(name: str, example: np.ndarray) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(example.dtype), [ROWS, *example.shape[1:]]
    )
