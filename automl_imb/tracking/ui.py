"""MLflow's own interface, on loopback."""

import os
import socket
import sys
from typing import NoReturn

from automl_imb.errors import InputError
from automl_imb.tracking.store import DATABASES, OFFLINE, local_path, scheme_of, tracking_uri, without_credentials

HOST = "127.0.0.1"
SERVERS = ("http", "https", "databricks")
# MLflow's server opens the databases that these name too.
OTHER_STORES = ("MLFLOW_REGISTRY_STORE_URI", "MLFLOW_READ_REPLICA_BACKEND_STORE_URI", "MLFLOW_WORKSPACE_STORE_URI")
REMEDY = "Run `automl-imb fit` in this folder first, or pass --store with a database's file or URI."


def serve(store: str | None, port: int) -> NoReturn:
    """Become MLflow's server for the store."""
    uri = tracking_uri(store or True)
    if scheme_of(uri) in SERVERS:
        raise InputError(f"Runs go to a server that has its own interface. Open {without_credentials(uri, uri)}.")
    _check(uri)
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {port} cannot be used ({error}). Choose another with --port.") from error
    print(f"MLflow opens at http://{HOST}:{port} in a few seconds. Ctrl-C stops it.", file=sys.stderr, flush=True)
    # The store goes in a variable, since it may hold a password and other users can read a command line.
    variables = {
        "MLFLOW_BACKEND_STORE_URI": uri,
        "MLFLOW_TRACKING_URI": uri,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"]
    os.execve(sys.executable, command, {**OFFLINE, **os.environ, **variables})


def _check(uri: str) -> None:
    """Refuse a store that the server could not open, or could open only by altering it."""
    no_runs = InputError(f"There are no runs: {without_credentials(uri, uri)} is no MLflow store. {REMEDY}")
    folder = local_path(uri)
    allows_folders = os.environ.get("MLFLOW_ALLOW_FILE_STORE", "").lower() in ("true", "1")
    if scheme_of(uri) not in DATABASES and not (allows_folders and folder and folder.is_dir()):
        raise no_runs
    for name, value in OFFLINE.items():  # This process is about to become the server.
        os.environ.setdefault(name, value)
    from automl_imb.tracking.database import follow_store, holds_store

    if not holds_store(uri):
        raise no_runs
    for other in filter(None, map(os.environ.get, OTHER_STORES)):
        holds_store(other)
    follow_store(uri)
