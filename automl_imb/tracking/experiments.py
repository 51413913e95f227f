"""Chooses the experiment for a run: the one that the user asked for, unless logging there would do harm."""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Experiment
from mlflow.exceptions import MlflowException

from automl_imb.tracking.database import database_file, holds_store
from automl_imb.tracking.moving import ARTIFACTS, is_left_behind
from automl_imb.tracking.store import StoreError, sqlite_uri, tracking_uri

DEFAULT_NAME = "automl-imb"
# What `mlflow.set_experiment` uses when no tracking URI is set.
MLFLOWS_OWN_STORE = Path("mlflow.db")
# Without this, MLflow's interface opens on its pages for language models.
KIND = {"mlflow.experimentKind": "custom_model_development"}


def choose_experiment(client: MlflowClient, users_uri: str) -> tuple[Experiment, list[str]]:
    """The experiment, and notes that say why if it is not the one asked for.

    ``users_uri`` is the user's own tracking URI, if any, which need not be the store of ``client``.
    """
    wanted = os.environ.get("MLFLOW_EXPERIMENT_NAME") or DEFAULT_NAME
    obstacles = []
    if number := os.environ.get("MLFLOW_EXPERIMENT_ID"):  # `mlflow.set_experiment` sets it too.
        if name := _name_of(number, client, users_uri):
            wanted = name
        else:
            obstacles.append(f"with the id {number} was not found")
    file = database_file(client.tracking_uri)
    for attempt in count(1):
        experiment = _get_or_create(client, wanted if attempt == 1 else f"{wanted}-{attempt}", file)
        if experiment.lifecycle_stage == "deleted":
            obstacles.append(f"{experiment.name!r} is deleted")
        elif file and is_left_behind(experiment.artifact_location, file):
            obstacles.append(f"{experiment.name!r} keeps its files in the store's former folder")
        else:
            break
    if not obstacles:
        return experiment, []
    return experiment, [f"The MLflow experiment {obstacles[0]}, so the run is in {experiment.name!r}."]


def _name_of(number: str, client: MlflowClient, users_uri: str) -> str | None:
    """An id has its meaning in the store that the user's own MLflow uses. In ours it may be another experiment's."""
    home = tracking_uri(users_uri) if users_uri else client.tracking_uri
    if not users_uri and MLFLOWS_OWN_STORE.is_file():
        home = sqlite_uri(MLFLOWS_OWN_STORE)
    if home == client.tracking_uri:
        try:
            return client.get_experiment(number).name
        except MlflowException as error:
            if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                raise
            return None
    with suppress(MlflowException, StoreError):
        if holds_store(home):
            return MlflowClient(home).get_experiment(number).name
    return None


def _get_or_create(client: MlflowClient, name: str, file: Path | None) -> Experiment:
    if experiment := client.get_experiment_by_name(name):
        return experiment
    try:
        client.create_experiment(name, (file.parent / ARTIFACTS / DEFAULT_NAME).as_uri() if file else None, KIND)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":  # Another run got there first.
            raise
    return client.get_experiment_by_name(name)
