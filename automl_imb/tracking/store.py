"""Where runs go, and how to speak of that place without giving away a password."""

import os
import re
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from automl_imb.errors import InputError, describe

DEFAULT_STORE = Path("automl-runs", "mlflow.db")
DATABASES = ("sqlite", "postgresql", "mysql", "mssql")
# Given to each MLflow process that we start, unless the user has set them.
OFFLINE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": "", "MLFLOW_DISABLE_AGENT_HINT": "true"}
# A shorter secret occurs in ordinary words by chance, so it is hidden only where it stands as a credential.
DISTINCT_LENGTH = 4


class StoreError(InputError):
    """A store cannot be used. The message needs no more said to it."""


def explain(error: Exception) -> str:
    """An error in full. It is cut short only once its credentials are hidden, since half a password is not found."""
    return str(error) if isinstance(error, StoreError) else describe(error, most=sys.maxsize)


def tracking_uri(setting: bool | str | Path) -> str:
    """The URI for a ``tracking`` setting: true, a URI, a database file, or a folder that holds one."""
    uri = os.environ.get("MLFLOW_TRACKING_URI") or str(DEFAULT_STORE) if setting is True else str(setting)
    if (path := local_path(uri)) is None:
        return uri
    for file in (path, path / DEFAULT_STORE.name, path / DEFAULT_STORE):
        if os.path.isfile(file):  # noqa: PTH113, since Path.is_file raises for a folder that cannot be read.
            return sqlite_uri(file)
    return sqlite_uri(path) if path.suffix == ".db" else uri


def sqlite_uri(file: Path) -> str:
    return "sqlite:///" + file.resolve().as_posix().replace("%", "%25").replace("?", "%3F")


def scheme_of(uri: str) -> str:
    """The scheme less any database driver, or nothing for a path."""
    # One letter is a Windows drive.
    found = re.match(r"([a-z][\w-]+)(\+\w+)?:|(databricks)$", uri, re.IGNORECASE)
    return (found[1] or found[3]).lower() if found else ""


def local_path(location: str) -> Path | None:
    """The path that a plain path or a file URI names."""
    if scheme_of(location) == "file":
        return Path(url2pathname(urlsplit(location).path))
    return None if scheme_of(location) else Path(location)


def is_on_this_disk(location: str) -> bool:
    return scheme_of(location) in ("", "file", "sqlite")


def without_credentials(text: str, uri: str) -> str:
    """``text`` without the user, password and query of ``uri``."""
    if query := uri.partition("?")[2]:
        text = text.replace(f"?{query}", "?***")
    secrets = re.findall(r"(?:password|pwd|token|secret|key)=([^&]+)", query, re.IGNORECASE)
    names = []
    if login := re.match(r"[^:]*://(.*)@", uri):
        user, _, password = login[1].partition(":")
        text = re.sub(rf"(?<!\w)(?:{re.escape(login[1])}|{re.escape(user)}:\*+)@", "***@", text)
        secrets.append(password or user)  # A lone user is often a token.
        names.append(user)
    for word in filter(None, [*secrets, *names]):
        for spelling in (word, unquote(word)):
            text = re.sub(rf"""(?<=["']){re.escape(spelling)}(?=["'])""", "***", text)
            if word in secrets and len(spelling) >= DISTINCT_LENGTH:
                text = text.replace(spelling, "***")
    return text
