"""MLflow's client for one experiment. It never touches the active run or the global tracking URI."""

import logging
import math
import os
import re
import sqlite3
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag
from mlflow.telemetry import set_telemetry_client

from automl_imb.atomic import replacing
from automl_imb.tracking.store import database_file

# Without this, MLflow's interface opens on its pages for language models.
KIND = {"mlflow.experimentKind": "custom_model_development"}
Metrics = Iterable[tuple[str, Any, int]]


class Client(MlflowClient):
    def __init__(self, uri: str) -> None:
        set_telemetry_client()  # Rereads the setting, in case the user imported MLflow before we could set it.
        name, file = os.environ.get("MLFLOW_EXPERIMENT_NAME", "automl-imb"), database_file(uri)
        artifacts = (file.parent / "mlflow-artifacts").as_uri() if file else None
        with ExitStack() as stack:
            logger = logging.getLogger("mlflow.store.db.utils")
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
            if file:
                file.parent.mkdir(parents=True, exist_ok=True)
                # Two runs that create the tables at once would leave neither's.
                stack.enter_context(FileLock(file.with_name(f".{file.name}.lock"), timeout=30))
                _prepare(file, artifacts)
            super().__init__(uri)
            experiment = self.get_experiment_by_name(name)
            self.experiment = experiment.experiment_id if experiment else self.create_experiment(name, artifacts, KIND)
            if experiment and experiment.lifecycle_stage == "deleted":
                self.restore_experiment(self.experiment)

    def log(
        self,
        run: str,
        params: Mapping[str, Any] | None = None,
        metrics: Metrics = (),
        tags: Mapping[str, Any] | None = None,
    ) -> None:
        """One batch, with names and values as MLflow takes them. ``metrics`` holds names, values and steps."""
        now = int(time.time() * 1000)
        finite = ((name, value, step) for name, value, step in metrics if value is not None and math.isfinite(value))
        self.log_batch(
            run,
            [Metric(_key(name), float(value), now, step) for name, value, step in finite],
            [Param(_key(name), str(value)[:6000]) for name, value in (params or {}).items()],
            [RunTag(_key(name), str(value)[:5000]) for name, value in (tags or {}).items()],
        )


def _prepare(file: Path, artifacts: str | None) -> None:
    if not file.exists() or not file.stat().st_size:
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        # The tables are made under another name: a kill halfway through would leave a store that never opens.
        with replacing(file) as partial:
            SqlAlchemyStore(f"sqlite:///{partial.as_posix()}", artifacts).engine.dispose()
    with closing(sqlite3.connect(file, timeout=4)) as database:
        database.execute("PRAGMA schema_version")  # MLflow would retry a bad file for minutes.


def _key(name: str) -> str:
    return re.sub(r"[^\w.\- ]|\.\.", "_", name)[:250]
