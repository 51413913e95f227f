"""Packs a model file as an MLflow model."""

import warnings
from pathlib import Path

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from automl_imb.model.fitted import FittedModel
from automl_imb.tracking import served

LABEL_TYPES = {"i": "long", "u": "long", "f": "double", "b": "boolean"}


def pack(model: FittedModel, file: Path, folder: Path) -> None:
    names = [column.name for column in model.schema.columns]
    names += [cost for cost in model.decision.rule.costs or () if isinstance(cost, str) and cost not in names]
    # MLflow's own types refuse a whole number for a real one, and gaps among whole numbers. The model checks each cell.
    inputs = Schema([ColSpec(AnyType(), name) for name in names]) if names and model.schema.named else None
    labels = model.classes.labels
    outputs = [ColSpec("double", f"probability_{label}") for label in labels]
    outputs.insert(0, ColSpec(LABEL_TYPES.get(labels.dtype.kind, "string"), "prediction"))
    versions = model.record.facts["versions"]
    # It would ask for an example, which is a training row.
    warnings.filterwarnings("ignore", ".*An input example was not provided")
    mlflow.pyfunc.save_model(
        str(folder),
        loader_module=served.__name__,
        data_path=str(file),
        signature=ModelSignature(inputs, Schema(outputs)),
        pip_requirements=[f"{name}=={version}" for name, version in versions.items() if name != "python"],
    )
