"""Writes a model as an ONNX file, or says what keeps it from being one."""

import json
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from automl_imb.atomic import replacing
from automl_imb.contract import Spec
from automl_imb.errors import InputError, ModelFileError, describe, listing
from automl_imb.evaluation.candidate import Recipe
from automl_imb.export import members
from automl_imb.export.checking import check_graph
from automl_imb.export.inputs import Inputs
from automl_imb.model.fitted import FittedModel
from automl_imb.registry import discover
from automl_imb.schema.column import Column

PROBABILITIES = "probabilities"
LABEL = "label"
REMEDY = "Fit again with --portable (portable=True), which searches only what can be exported."


def export_onnx(model: FittedModel, path: str | Path, plugins: Iterable[Spec]) -> None:
    """Convert, check and write the model. ``plugins`` are the specs that may not be installed."""
    if not (find_spec("onnx") and find_spec("onnxruntime")):
        raise InputError("Exporting needs ONNX and its runtime. Install automl-imb with its onnx extra.")
    from automl_imb.export.writing import Output, serialised

    specs = (*(component.spec for component in discover().components), *plugins)
    converters: dict[Any, Any] = {(spec.kind, spec.name): getattr(spec, "onnx", None) for spec in specs}
    used = [column.name for column in model.schema.columns]
    costs = [Column(name, "number") for name in dict.fromkeys(model.cost_columns) if name not in used]
    _require_exportable(model, converters, [*used, *(column.name for column in costs)])
    background = model.training_data("check the exported file").background
    inputs = Inputs([*model.schema.columns, *costs])
    try:
        proba = members.probabilities(model, inputs, converters)
    except Exception as error:
        raise ModelFileError(f"A part of this model could not be converted: {describe(error)}.") from error
    labels = model.classes.labels.tolist()
    outputs = [
        Output(PROBABILITIES, proba, np.zeros((1, len(labels)))),
        Output(LABEL, members.label(model, inputs, proba), np.array(labels)),
    ]
    metadata = {"classes": json.dumps(labels), "pos_label": json.dumps(labels[model.classes.positive])}
    graph = serialised(inputs.tensors, outputs, metadata)
    check_graph(graph, model, background, costs)
    try:
        with replacing(path) as partial:
            partial.write_bytes(graph)
    except OSError as error:
        raise ModelFileError(f"The model cannot be written to {path}: {error.strerror}.") from error


def _require_exportable(model: FittedModel, converters: dict[Any, Any], inputs: list[str]) -> None:
    if parts := _unexportable_parts(model, converters):
        raise InputError(f"This model cannot be exported, because of {'; '.join(parts)}. {REMEDY}")
    if not model.stacked:
        raise InputError("A model of an earlier release cannot be exported as it is. Renew it with refit first.")
    if model.decision.threshold == "native":
        raise InputError("A classifier's own rule cannot be exported. Set a threshold with set_objective first.")
    others = [column.name for column in model.schema.columns if column.kind != "number"]
    if mistyped := [name for name in model.cost_columns if name in others]:
        raise InputError(f"The cost {listing(mistyped)} must be a number to the model too. Fit again with that type.")
    if clashes := [name for name in inputs if name in (PROBABILITIES, LABEL, "")]:
        raise InputError(f"An input of the graph cannot be named {listing(clashes)}. Rename it, and fit again.")


def _unexportable_parts(model: FittedModel, converters: dict[Any, Any]) -> list[str]:
    classifiers = [Recipe.of(recipe).classifier for recipe in model.record.facts["recipes"]]
    makers = [each for member in model.members for fold in member.models for each in fold.makers if each.names_]
    named = {
        "the classifiers": [name for name in classifiers if not converters.get(("classifier", name))],
        "the feature makers": [
            each.name for each in makers if each.categories_ or not converters.get(("feature", each.name))
        ],
        "the text columns": [column.name for column in model.schema.columns if column.kind == "text"],
        "the history of": model.history.reader.entity_names if model.history else [],
    }
    parts = [f"{title} {listing(list(dict.fromkeys(names)))}" for title, names in named.items() if names]
    return parts if model.schema.columns else [*parts, "its wide sparse matrix"]
