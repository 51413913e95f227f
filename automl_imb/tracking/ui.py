"""MLflow's own interface, on loopback."""

import os
import socket
import sys
from typing import NoReturn

from automl_imb.errors import InputError
from automl_imb.tracking.store import OFFLINE, database_file, tracking_uri, without_credentials

HOST = "127.0.0.1"


def serve(store: str | None, port: int) -> NoReturn:
    """Become MLflow's server for the store."""
    uri = tracking_uri(store or True)
    if uri.startswith(("http:", "https:")):
        raise InputError(f"Runs go to a server that has its own interface. Open {without_credentials(uri, uri)}.")
    if (file := database_file(uri)) and not file.exists():
        raise InputError(f"There are no runs in {file}. Run `automl-imb fit` in this folder first, or pass --store.")
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {port} cannot be used ({error}). Choose another with --port.") from error
    print(f"MLflow opens at http://{HOST}:{port} in a few seconds. Ctrl-C stops it.", file=sys.stderr, flush=True)
    # The store goes in a variable, since it may hold a password and other users can read a command line.
    variables = {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"]
    os.execve(sys.executable, command, {**OFFLINE, **os.environ, **variables})
