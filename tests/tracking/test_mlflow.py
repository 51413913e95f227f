import json
import os
import sys
import time
import urllib.request
from pathlib import Path

import mlflow
import numpy as np
import pytest
from mlflow import MlflowClient
from sklearn.linear_model import LogisticRegression

from automl_imb import ClassifierSpec, SearchError, load
from automl_imb.tracking import tracker
from automl_imb.tracking.store import OFFLINE
from tests.support import QUICK, YEAST, blobs, free_port, payments, quick, start
from tests.tracking.serving import serving
from tests.tracking.stores import model_folder, runs


@pytest.fixture(scope="module")
def uri(tmp_path_factory):
    return f"sqlite:///{tmp_path_factory.mktemp('store')}/mlflow.db"


def test_runs_appear_while_the_search_goes_on(uri, monkeypatch):
    monkeypatch.setattr(tracker, "UPDATE_SECONDS", 0)
    update, seen = tracker.Tracker.update, []

    def watching(self, now):
        for _ in range(300 if now.trials and not seen else 0):
            update(self, now)
            if self._run and (found := runs(uri, f"tags.mlflow.parentRunId = '{self._run.id}'")):
                seen.append(found[0].info.status)
                break
            time.sleep(0.1)

    monkeypatch.setattr(tracker.Tracker, "update", watching)
    quick(tracking=uri).fit(*blobs())
    assert seen == ["RUNNING"]


def test_a_fit_is_a_parent_run_and_each_combination_a_child(uri):
    X, y = blobs()
    model = quick(tracking=uri, samplers=["none", "range"], tuners=["grid", "tpe"], max_trials=9).fit(X, y)
    client, summary = MlflowClient(uri), model.summary()
    parent = client.get_run(summary["mlflow"]["run_id"])
    assert parent.info.status == "FINISHED"
    assert parent.data.params["max_trials"] == "9"
    assert parent.data.tags["data.fingerprint"] == summary["data"]["fingerprint"]
    assert parent.data.tags["version.optuna"] == summary["versions"]["optuna"]
    assert [parent.data.metrics[f"mcc{end}"] for end in ("", "_low", "_high")] == model.estimate_.loc["mcc"].tolist()
    assert parent.inputs.dataset_inputs[0].dataset.digest == summary["data"]["fingerprint"]
    assert {"report.html", "trials.json", "roc.svg"} <= {
        each.path for each in client.list_artifacts(parent.info.run_id)
    }
    assert load(Path(model_folder(uri, model), "data", "model.zip")).score(X, y) == model.score(X, y)
    assert not list(Path().iterdir())

    children = runs(uri, f"tags.mlflow.parentRunId = '{parent.info.run_id}'")
    folds = [each for each in children if each.data.tags["automl_imb.kind"] == "outer_fold"]
    assert np.mean([each.data.metrics["outer_balanced_accuracy"] for each in folds]) == pytest.approx(
        model.estimate_.iloc[0, 0], abs=0.01
    )
    children = [each for each in children if each not in folds]
    assert sorted(each.data.tags["tuner"] for each in children) == ["grid", "grid", "none", "none", "tpe", "tpe"]
    for child in children:
        tags = child.data.tags
        trials = model.leaderboard_.query(f"sampler == '{tags['sampler']}' and tuner == '{tags['tuner']}'")
        assert child.info.status == "FINISHED"
        assert float(child.data.params["C"]) == trials["params"].iloc[0]["C"]
        history = sorted(client.get_metric_history(child.info.run_id, "inner_score"), key=lambda each: each.step)
        assert [each.value for each in history] == trials.sort_values("trial")["score"].dropna().tolist()


def test_an_error_or_an_interrupt_closes_the_run_with_its_status(uri, monkeypatch):
    with pytest.raises(SearchError):
        quick(tracking=uri, classifiers=[ClassifierSpec("bad", lambda: LogisticRegression(C=-1))]).fit(*blobs())
    assert runs(uri)[0].info.status == "FAILED"

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("automl_imb.nested.loop.Loop.run", interrupt)
    with pytest.raises(KeyboardInterrupt):
        quick(tracking=uri).fit(*blobs())
    assert runs(uri)[0].info.status == "KILLED"


def test_the_users_own_run_and_uri_are_unchanged(uri):
    earlier = mlflow.get_tracking_uri()
    mlflow.set_tracking_uri(uri)
    try:
        with mlflow.start_run() as own:
            variables = dict(os.environ)
            quick(tracking=True).fit(*blobs())
            assert mlflow.active_run().info.run_id == own.info.run_id
            assert (mlflow.get_tracking_uri(), dict(os.environ)) == (uri, variables)
        assert not mlflow.get_run(own.info.run_id).data.metrics
    finally:
        mlflow.set_tracking_uri(earlier)
        os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.mark.parametrize("place", ["http://anna:s3cret@127.0.0.1:{port}", "sqlite:///damaged.db"])
def test_a_store_that_fails_costs_a_note_which_holds_no_password(place):
    Path("damaged.db").write_text("not a database" * 100)
    model = quick(tracking=place.format(port=free_port())).fit(*blobs())
    assert "Logging to MLflow failed" in model.notes_[-1]
    assert "s3cret" not in json.dumps(model.summary())
    assert model.score(*blobs()) > 0.7


def test_two_commands_share_a_new_store_with_telemetry_off_and_the_ui_serves_it_on_loopback(tmp_path, monkeypatch):
    # MLflow also turns telemetry off under these, which would hide a fault of ours.
    for name in (*OFFLINE, "CI", "PYTEST_CURRENT_TEST"):
        monkeypatch.delenv(name, raising=False)
    # Every Python process that the commands start runs this first.
    (watch := tmp_path / "watch").mkdir()
    (watch / "sitecustomize.py").write_text(
        "import sys\n"
        "def refuse(event, details):\n"
        "    if event in ('socket.connect', 'socket.getaddrinfo'):\n"
        "        print('network', details, file=open('seen.txt', 'a'), flush=True)\n"
        "        raise OSError('no network')\n"
        "    if event == 'import' and details[0] == 'mlflow':\n"
        "        print('loaded', file=open('seen.txt', 'a'), flush=True)\n"
        "sys.addaudithook(refuse)\n"
    )
    env = {"PYTHONPATH": os.pathsep.join([str(watch), *filter(None, sys.path)])}
    arguments = "fit", YEAST, "--target", "target", *QUICK
    for fit in [start(*arguments, "--out", name, cwd=tmp_path, env=env) for name in "ab"]:
        out, err = fit.communicate()
        assert (fit.returncode, "failed" in out) == (0, False), out + err
    assert set((tmp_path / "seen.txt").read_text().splitlines()) == {"loaded"}
    parents = runs(f"sqlite:///{tmp_path}/automl-runs/mlflow.db", "tags.automl_imb.kind = 'fit'")
    assert [each.info.status for each in parents] == ["FINISHED"] * 2

    port = free_port()
    with serving(start("ui", "--port", port, cwd=tmp_path, stdout=-3, stderr=-3), port) as (ui, address):
        answer = urllib.request.urlopen(f"{address}/api/2.0/mlflow/runs/get?run_id={parents[0].info.run_id}")
        assert json.load(answer)["run"]["info"]["status"] == "FINISHED"
        assert ui.environ()["MLFLOW_DISABLE_TELEMETRY"] == "true"
        family = [ui, *ui.children(recursive=True)]
        assert {each.laddr.ip for one in family for each in one.net_connections() if each.status == "LISTEN"} == {
            "127.0.0.1"
        }

        monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "120")  # A new server is slow on a busy machine.
        model = quick(tracking=address).fit(*blobs())
        logged = MlflowClient(address).list_artifacts(model.summary()["mlflow"]["run_id"])
        assert "report.html" in [each.path for each in logged]
        assert "model_uri" not in model.summary()["mlflow"]
        assert "not sent to MLflow" in model.notes_[-1]


def test_drift_is_logged_under_the_models_run_and_only_in_the_users_store(command, monkeypatch):
    X, y = payments()
    model = quick(tracking=True, outer_cv=None).fit(X, y)
    model.save("model.zip")
    X.assign(age=None).to_csv("new.csv", index=False)
    assert command("drift", "model.zip", "new.csv").status == 1
    logged = model.summary()["mlflow"]
    client = mlflow.MlflowClient(logged["uri"])
    experiment = client.get_run(logged["run_id"]).info.experiment_id
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///other.db")
    assert "another store" in command("drift", "model.zip", "new.csv").err
    (run,) = client.search_runs([experiment], "tags.`automl_imb.kind` = 'drift'")
    assert run.data.tags["mlflow.parentRunId"] == logged["run_id"]
    assert run.data.metrics["size.age"] > 2
    assert [each.path for each in client.list_artifacts(run.info.run_id)] == ["drift.html"]
