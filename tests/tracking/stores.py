"""Stores for tests, and what is in them."""

import sqlite3
from contextlib import closing
from pathlib import Path

from mlflow import MlflowClient

from automl_imb.tracking.store import sqlite_uri


def runs(uri, where="", experiment="automl-imb"):
    client = MlflowClient(uri)
    return client.search_runs([client.get_experiment_by_name(experiment).experiment_id], where)


def model_folder(uri, model):
    logged = MlflowClient(uri).get_logged_model(model.summary()["mlflow"]["model_uri"].removeprefix("models:/"))
    return logged.artifact_location.removeprefix("file://")


def execute(file, script):
    with closing(sqlite3.connect(file)) as database:
        database.executescript(script)


def copy_store(content, file):
    """Put the bytes of a database in ``file``, and return its URI."""
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_bytes(content)
    return sqlite_uri(Path(file))


def snapshot(folder):
    return {each.relative_to(folder): each.is_file() and each.read_bytes() for each in Path(folder).rglob("*")}
