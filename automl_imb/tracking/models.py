"""Packs a model file as an MLflow model."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from automl_imb.tracking.requirements import write_requirements

LOADER = "automl_imb.tracking.served"


def pack(
    file: Path,
    folder: Path,
    inputs: Mapping[str, str],
    outputs: Mapping[str, str],
    packages: Sequence[str],
    modules: Sequence[str],
) -> None:
    """``inputs`` and ``outputs`` give MLflow's types by column. ``packages`` and ``modules`` are what members need."""
    extras = folder.with_name("extras")  # MLflow wants the model's own folder empty.
    mlflow.pyfunc.save_model(
        str(folder),
        loader_module=LOADER,
        data_path=str(file),
        signature=ModelSignature(_schema(inputs), _schema(outputs)),
        pip_requirements=write_requirements(packages, modules, extras),
    )
    shutil.copytree(extras, folder, dirs_exist_ok=True)


def _schema(types: Mapping[str, str]) -> Schema | None:
    return Schema([ColSpec(kind, name) for name, kind in types.items()]) if types else None
