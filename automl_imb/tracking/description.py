"""Says in plain values what a logged model takes, returns and needs."""

from pathlib import Path
from typing import Any

from automl_imb.errors import ModelFileError
from automl_imb.model import file as model_file
from automl_imb.model.fitted import FittedModel
from automl_imb.registry import discover

LABEL_TYPES = {"i": "long", "u": "long", "f": "double", "b": "boolean"}


def describe_model(model: FittedModel, file: Path, notes: list[str]) -> dict[str, Any]:
    """The keywords of `pack`, for a model and the file that it is saved in."""
    labels = model.classes.labels
    outputs = {"prediction": LABEL_TYPES.get(labels.dtype.kind, "string")}
    outputs |= dict.fromkeys(model.probability_columns, "double")
    plugins = model.record.facts["plugins"]
    packages = {each["package"] for each in plugins}
    if None in packages:
        try:
            model_file.load(file)
        except ModelFileError:
            notes.append("MLflow cannot load the logged model until its specs are installed as a plugin.")
    used = {(each["kind"], each["name"]) for each in plugins}
    specs = [each.spec for each in discover().components if (each.spec.kind, each.spec.name) in used]
    return {
        "inputs": input_types(model),
        "outputs": outputs,
        "packages": sorted(packages - {None}),
        "modules": sorted({module for spec in specs for module in spec.requires}),
    }


def input_types(model: FittedModel) -> dict[str, str]:
    """MLflow's type for each column that the model reads, if its columns have names.

    All but plain numbers are strings, which reach the model as they were written. MLflow's datetime would drop a time
    zone and guess the order of day and month.
    """
    if not model.schema.named:
        return {}
    types = {
        column.name: "double" if column.kind == "number" and column.plain else "string"
        for column in model.schema.columns
    }
    if model.history:
        reader = model.history.reader
        types |= {name: "string" for name in (reader.time.name, *reader.entity_names) if name not in types}
    return types | {cost: "double" for cost in model.cost_columns if cost not in types}
