"""Where runs go, and how MLflow is kept from calling home or waiting for minutes."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

DEFAULT_STORE = Path("automl-runs", "mlflow.db")
# MLflow reads these at import.
OFFLINE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": "", "MLFLOW_DISABLE_AGENT_HINT": "true"}
IMPATIENT = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "4",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_UV_AUTO_DETECT": "false",
    "MLFLOW_LOG_UV_FILES": "false",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


def tracking_uri(setting: bool | str | Path) -> str:
    uri = os.environ.get("MLFLOW_TRACKING_URI") or str(DEFAULT_STORE) if setting is True else str(setting)
    return f"sqlite:///{Path(uri).resolve().as_posix()}" if uri.endswith(".db") and "://" not in uri else uri


def database_file(uri: str) -> Path | None:
    return Path(uri.removeprefix("sqlite:///")).resolve() if uri.startswith("sqlite:///") else None


def is_on_this_disk(location: str) -> bool:
    return urlsplit(location).scheme in ("", "file", "sqlite") or Path(location).is_absolute()


def without_credentials(text: str, uri: str) -> str:
    """``text`` without the user, password and query of ``uri``, wherever they are repeated."""
    user = re.match(r"[^:]*://(.*)@", uri)
    secrets = [user[1], *user[1].split(":", 1)[::-1]] if user else []
    for secret in filter(None, [*secrets, uri.partition("?")[2]]):
        text = text.replace(secret, "***")
    return text


@contextmanager
def quiet_mlflow() -> Iterator[None]:
    """Variables that the user has set are left as they are."""
    for name, value in OFFLINE.items():
        os.environ.setdefault(name, value)
    added = {name: value for name, value in IMPATIENT.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
