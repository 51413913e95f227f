"""Stores that are not ours are left as they are, and ours move with their folder."""

import os
import shutil
from pathlib import Path

import mlflow
import pandas as pd
import pytest
from mlflow import MlflowClient

from automl_imb import InputError
from automl_imb.tracking.client import Client
from automl_imb.tracking.database import holds_store, prepare_store
from automl_imb.tracking.store import sqlite_uri, without_credentials
from tests.support import blobs, quick
from tests.tracking.stores import copy_store, execute, runs, snapshot

# The revision is that of MLflow 3.3, which had no such table.
OLDER = "UPDATE alembic_version SET version_num = '1a0cddfcaa16'; DROP TABLE jobs;"
NEWER = "UPDATE alembic_version SET version_num = 'ffffffffffff'; DROP TABLE jobs;"
# Version 0.1.0 made its stores so.
UNTAGGED = "DELETE FROM experiment_tags; INSERT INTO experiments (name, artifact_location, lifecycle_stage) "
UNTAGGED += "SELECT 'automl-imb', rtrim(artifact_location, '/0'), 'active' FROM experiments;"


@pytest.fixture
def ui(command, monkeypatch):
    """The ui command, up to the point where it would become the server."""
    monkeypatch.setattr(os, "execve", lambda *_: None)
    return lambda *arguments: command("ui", "--port", 0, *arguments)


def log_a_file(uri, users_uri=""):
    """Return the run, its experiment's name and the notes."""
    client = Client()
    name, notes = client.open(uri, users_uri)
    run, _ = client.create_run("run", {})
    Path("note.txt").write_text("kept")
    client.log_files(run, [Path("note.txt")])
    return MlflowClient(uri).get_run(run).info, name, notes


def test_a_fit_leaves_an_older_store_as_it_is_and_says_what_to_do(empty_store, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", copy_store(empty_store, "team/mlflow.db"))
    execute("team/mlflow.db", OLDER)
    before = snapshot(Path())
    model = quick(tracking=True).fit(*blobs())
    assert snapshot(Path()) == before
    assert "older MLflow" in model.notes_[-1]
    assert "mlflow db upgrade" in model.notes_[-1]
    assert model.score(*blobs()) > 0.7


@pytest.mark.parametrize("address", ["sqlite:///{}", "sqlite+pysqlite:///{}?timeout=3", "sqlite:///file:{}?uri=true"])
@pytest.mark.parametrize(
    ("script", "cause"),
    [(OLDER, "older MLflow"), (NEWER, "newer MLflow"), ("DROP TABLE jobs", "older MLflow"), (None, "other data")],
)
def test_neither_logging_nor_the_ui_alters_a_database(empty_store, ui, address, script, cause):
    copy_store(empty_store if script else b"", "team/data.db")
    execute("team/data.db", script or "CREATE TABLE runs (athlete TEXT)")
    before = snapshot(Path())
    with pytest.raises(InputError, match=cause):
        Client().open(address.format("team/data.db"), "")
    answer = ui("--store", address.format("team/data.db"))
    assert (answer.status, cause in answer.err) == (2, True)
    assert snapshot(Path()) == before


@pytest.mark.parametrize(
    "store",
    ["folder", "folder.db", "text.csv", "blank.db", "absent.db", "absent", "sqlite:///folder", "sqlite://", "s3://a/b"],
)
def test_the_ui_answers_what_is_no_store_with_a_message(ui, store):
    Path("folder").mkdir()
    Path("folder.db").mkdir()
    Path("text.csv").write_text("a,b\n1,2\n" * 50)
    Path("blank.db").touch()
    before = snapshot(Path())
    answer = ui("--store", store)
    assert (answer.status, answer.err.count("\n")) == (2, 1)
    assert snapshot(Path()) == before


@pytest.mark.parametrize("store", ["project", "project/automl-runs", "project/automl-runs/mlflow.db"])
def test_the_ui_finds_the_store_in_a_folder(empty_store, command, monkeypatch, store):
    uri = copy_store(empty_store, "project/automl-runs/mlflow.db")
    served = []
    monkeypatch.setattr(os, "execve", lambda program, arguments, variables: served.append(variables))
    assert command("ui", "--port", 0, "--store", store).status == 0
    assert served[0]["MLFLOW_BACKEND_STORE_URI"] == uri


def test_a_database_without_its_driver_gets_a_message_with_no_password():
    with pytest.raises(InputError, match=r"postgresql\+absent://\*\*\*@127.0.0.1/runs cannot be opened"):
        holds_store("postgresql+absent://anna:s3cret@127.0.0.1/runs")


def test_models_and_artifacts_open_after_the_project_is_renamed(tmp_path, monkeypatch, ui):
    X, y = blobs()
    (old := tmp_path / "old 50%25 é?").mkdir()
    monkeypatch.chdir(old)
    model = quick(tracking=True, outer_cv=None).fit(X, y)
    logged = model.summary()["mlflow"]
    mlflow.set_tracking_uri(logged["uri"])
    mlflow.register_model(logged["model_uri"], "risk")
    mlflow.set_tracking_uri(None)

    monkeypatch.chdir(new := old.rename(tmp_path / "new name"))
    assert ui().status == 0
    mlflow.set_tracking_uri(uri := sqlite_uri(new / "automl-runs" / "mlflow.db"))
    for address in (logged["model_uri"], "models:/risk/1"):
        pd.testing.assert_frame_equal(mlflow.pyfunc.load_model(address).predict(X), model.predict_frame(X))
    assert "<html" in mlflow.artifacts.load_text(f"{mlflow.get_run(logged['run_id']).info.artifact_uri}/report.html")
    log_a_file(uri)
    assert not old.exists()


@pytest.mark.parametrize("move", [shutil.copytree, shutil.move])
def test_a_store_of_the_first_release_follows_its_folder_with_the_users_experiments(tmp_path, move):
    old, new = tmp_path / "old", tmp_path / "deeper" / "new"
    prepare_store(uri := sqlite_uri(old / "automl-runs" / "mlflow.db"))
    execute(old / "automl-runs" / "mlflow.db", UNTAGGED)
    first, _, _ = log_a_file(uri)
    client = MlflowClient(uri)
    mine = client.create_experiment("mine", str(old / "mlruns" / "2"))
    elsewhere = client.create_experiment("elsewhere", str(tmp_path / "shared"))
    move(old, new)
    before = snapshot(old)

    second, name, notes = log_a_file(uri := sqlite_uri(new / "automl-runs" / "mlflow.db"))
    client = MlflowClient(uri)
    assert (name, notes, snapshot(old)) == ("automl-imb", [], before)
    for run in (first, second):
        place = new / "automl-runs" / "mlflow-artifacts" / run.run_id / "artifacts"
        assert client.get_run(run.run_id).info.artifact_uri == place.as_uri()
        assert (place / "note.txt").read_text() == "kept"
    assert client.get_experiment(mine).artifact_location == str(new / "mlruns" / "2")
    assert client.get_experiment(elsewhere).artifact_location == str(tmp_path / "shared")


@pytest.mark.parametrize("move", [shutil.copytree, shutil.move])
def test_a_moved_store_that_is_not_ours_is_not_rewritten_nor_its_old_folder_written(empty_store, tmp_path, move):
    first, _, _ = log_a_file(copy_store(empty_store, "old/mlflow.db"))
    move("old", "new")
    before = snapshot(tmp_path / "old")
    second, name, notes = log_a_file(uri := sqlite_uri(Path("new/mlflow.db")))
    assert MlflowClient(uri).get_run(first.run_id).info.artifact_uri == first.artifact_uri
    assert second.artifact_uri.startswith((tmp_path / "new").as_uri())
    assert (name, snapshot(tmp_path / "old")) == ("automl-imb-2", before)
    assert "former folder" in notes[0]


def test_a_run_that_loses_the_race_to_add_its_data_set_still_names_it(empty_store, monkeypatch):
    client = Client()
    client.open(uri := copy_store(empty_store, "team.db"), "")
    run, _ = client.create_run("run", {})
    log_inputs = MlflowClient.log_inputs
    failures = [mlflow.MlflowException("UNIQUE constraint failed")]

    def lose_once(*arguments):
        if failures:
            raise failures.pop()
        log_inputs(*arguments)

    monkeypatch.setattr(MlflowClient, "log_inputs", lose_once)
    client.log_dataset(run, "table", "digest", {})
    assert [each.dataset.name for each in MlflowClient(uri).get_run(run).inputs.dataset_inputs] == ["table"]


def test_a_deleted_experiment_stays_deleted_and_the_fit_says_where_it_went(empty_store):
    first, _, _ = log_a_file(uri := copy_store(empty_store, "mlflow.db"))
    client = MlflowClient(uri)
    client.delete_experiment(first.experiment_id)
    model = quick(tracking=uri, outer_cv=None).fit(*blobs())
    assert client.get_experiment(first.experiment_id).lifecycle_stage == "deleted"
    assert client.get_run(first.run_id).info.lifecycle_stage == "deleted"
    logged = model.summary()["mlflow"]
    assert logged["run_id"] in [each.info.run_id for each in runs(uri, experiment=logged["experiment"])]
    assert "'automl-imb' is deleted, so the run is in 'automl-imb-2'" in model.notes_[-1]


def test_the_experiment_that_the_user_has_set_is_used(empty_store):
    mlflow.set_tracking_uri(uri := copy_store(empty_store, "team/mlflow.db"))
    mine = mlflow.set_experiment("mine")
    model = quick(tracking=True, outer_cv=None).fit(*blobs())
    assert MlflowClient(uri).get_run(model.summary()["mlflow"]["run_id"]).info.experiment_id == mine.experiment_id


@pytest.mark.parametrize("is_named", [True, False])
def test_an_experiment_id_from_another_store_is_followed_by_its_name(empty_store, monkeypatch, is_named):
    home = copy_store(empty_store, "team.db" if is_named else "mlflow.db")
    ours = copy_store(empty_store, "automl-runs/mlflow.db")
    number = MlflowClient(home).create_experiment("mine")
    assert MlflowClient(ours).create_experiment("unrelated") == number
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", number)
    assert log_a_file(ours, home if is_named else "")[1:] == ("mine", [])


def test_an_unknown_experiment_id_costs_a_note(empty_store, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "99")
    _, name, notes = log_a_file(copy_store(empty_store, "team.db"))
    assert (name, "id 99 was not found" in notes[0]) == ("automl-imb", True)


@pytest.mark.parametrize(
    ("uri", "text", "expected"),
    [
        ("http://a:e@host", "a request to http://a:e@host/api failed", "a request to http://***@host/api failed"),
        ("mysql://a:s3cret@host", "Access denied for user 'a': s3cret", "Access denied for user '***': ***"),
        ("mysql://mlflow:p%40ss@host", "mlflow db upgrade refused p@ss", "mlflow db upgrade refused ***"),
        ("https://t0ken@host?key=abcdef", "t0ken, abcdef at host?key=abcdef", "***, *** at host?***"),
    ],
)
def test_credentials_are_hidden_and_other_words_are_not(uri, text, expected):
    assert without_credentials(text, uri) == expected
