"""Ways to send rows to a model as MLflow serves it."""

import json
import os
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
import psutil
from mlflow.pyfunc import scoring_server

from automl_imb.tracking.description import describe_model
from automl_imb.tracking.models import pack
from tests.support import free_port

ROUTES = ("csv", "records", "split")


def packed(model, folder):
    """The folder of the MLflow model that a fitted estimator is logged as. ``folder`` must be new or empty."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    model.save(file := Path(folder, "model.zip"))
    pack(file, Path(folder, "model"), **describe_model(model.model_, file, []))
    return Path(folder, "model").absolute()


def request_for(rows, route):
    """The body and content type that send a frame by one of ``ROUTES``."""
    if route == "csv":
        return rows.to_csv(index=False).encode(), "text/csv"
    cells = rows.astype(object).where(rows.notna(), None)  # to_json would round the numbers.
    content = cells.to_dict("records") if route == "records" else cells.to_dict("split", index=False)
    return json.dumps({f"dataframe_{route}": content}, default=str).encode(), "application/json"


class Endpoint:
    """The scoring server's own request handler, called in this process, for the MLflow model in a folder."""

    def __init__(self, folder):
        self.pyfunc = mlflow.pyfunc.load_model(str(folder), suppress_warnings=True)

    def post(self, body, content_type):
        answer = scoring_server.invocations(body, content_type, self.pyfunc, self.pyfunc.metadata.get_input_schema())
        return pd.DataFrame(json.loads(answer.response)["predictions"])

    def predict(self, rows, route):
        """The answers as `predict_frame` gives them, by "pyfunc" or one of ``ROUTES``."""
        return self.pyfunc.predict(rows) if route == "pyfunc" else self.post(*request_for(rows, route))


@contextmanager
def serving(popen, port):
    """Wait for a server that we started, and end it and its children afterwards."""
    process = psutil.Process(popen.pid)
    address = f"http://127.0.0.1:{port}"
    try:
        while popen.poll() is None and time.time() < process.create_time() + 240:
            with suppress(OSError):
                urllib.request.urlopen(f"{address}/health").close()
                break
            time.sleep(0.2)
        yield process, address
    finally:
        for each in [*process.children(recursive=True), process]:
            each.kill()


@contextmanager
def served_on_loopback(folder):
    """Run `mlflow models serve`, and yield a function like `Endpoint.post`."""
    port = free_port()
    options = ["-m", str(folder), "--env-manager", "local", "--host", "127.0.0.1", "--port", str(port)]
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    server = subprocess.Popen([sys.executable, "-m", "mlflow", "models", "serve", *options], env=env)
    with serving(server, port) as (_, address):

        def post(body, content_type):
            request = urllib.request.Request(f"{address}/invocations", body, {"Content-Type": content_type})
            return pd.DataFrame(json.load(urllib.request.urlopen(request))["predictions"])

        yield post
