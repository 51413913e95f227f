"""A busy server is asked again, and one that hangs is given up."""

import socket
import threading
from contextlib import closing, contextmanager

import pytest
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.server import app, handlers
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from werkzeug.serving import make_server

from automl_imb import InputError
from automl_imb.tracking import process, retrying
from tests.support import blobs, quick
from tests.tracking.stores import copy_store, runs


@contextmanager
def on_loopback(application):
    server = make_server("127.0.0.1", 0, application)
    thread = threading.Thread(target=server.serve_forever)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        thread.join()


@pytest.mark.parametrize("status", ["429 Too Many Requests", "503 Service Unavailable"])
def test_each_kind_of_request_may_fail_once_and_nothing_is_lost_or_doubled(empty_store, monkeypatch, tmp_path, status):
    uri = copy_store(empty_store, "server.db")
    store = SqlAlchemyStore(uri, str(tmp_path / "artifacts"))
    monkeypatch.setattr(handlers, "_get_tracking_store", lambda *_, **__: store)
    monkeypatch.setenv("AUTOML_IMB_UPLOAD_MODEL", "1")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")  # A new server is slow on a busy machine.
    refused = set()

    def busy_once(request, respond):
        if (kind := request["PATH_INFO"]) in refused:
            return app(request, respond)
        refused.add(kind)
        if status.startswith("503"):  # It may come after the work is done.
            app(request, lambda *_: None)
        else:  # Left unread, the body makes this server wait for the client to hang up.
            request["wsgi.input"].read(int(request.get("CONTENT_LENGTH") or 0))
        respond(status, [("Retry-After", "3600"), ("Content-Length", "4")])
        return [b"busy"]

    with on_loopback(busy_once) as address:
        model = quick(tracking=address, outer_cv=None).fit(*blobs())
    assert not [note for note in model.notes_ if "MLflow" in note]
    assert "/api/2.0/mlflow/runs/create" in refused
    logged = {each.data.tags["automl_imb.kind"]: each for each in runs(uri)}
    assert [each.info.status for each in runs(uri)] == ["FINISHED"] * 2
    assert logged["fit"].data.metrics["trials"] == 1
    assert len(MlflowClient(uri).search_logged_models([logged["fit"].info.experiment_id])) == 1


@pytest.mark.parametrize(("message", "is_retried"), [("too many 429 error responses", True), ("refused", False)])
def test_the_pauses_of_a_run_are_bounded(monkeypatch, message, is_retried):
    pauses = []
    monkeypatch.setattr(retrying.time, "sleep", pauses.append)

    def request():
        raise MlflowException(message)

    retrier = retrying.Retrier()
    for _ in range(10):
        with pytest.raises(MlflowException):
            retrier(request)
    assert bool(pauses) == is_retried
    assert sum(pauses) < 10


def test_a_store_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "600")
    monkeypatch.setattr(process, "GRACE_SECONDS", -597)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        uri = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with closing(process.LoggingProcess(uri)) as logging, pytest.raises(InputError, match="no answer for 3 s"):
            logging.call("open", uri, "")
