"""What is logged: a parent run a fit, and a child run a combination. It never touches MLflow's active run or URI."""

import logging
import math
import os
import re
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag
from mlflow.telemetry import set_telemetry_client

from automl_imb.atomic import replacing
from automl_imb.data.files import write_csv
from automl_imb.model.fitted import FittedModel
from automl_imb.report.summary import recipe_name, summarise
from automl_imb.tracking.store import database_file, is_on_this_disk

COMBINATION = ["selector", "sampler", "classifier", "tuner"]


class ParentRun:
    def __init__(self, uri: str) -> None:
        set_telemetry_client()  # Rereads the setting, in case the user imported MLflow before we could set it.
        self._client, experiment = _open(uri)
        run = self._client.create_run(experiment, tags={"automl_imb.kind": "fit"})
        self.id, self._experiment = run.info.run_id, experiment
        self.is_local = is_on_this_disk(uri) and is_on_this_disk(run.info.artifact_uri)
        self._child: str | None = None

    def log_results(self, model: FittedModel) -> None:
        summary, board = summarise(model), model.record.leaderboard
        metrics = [
            ("threshold", summary["threshold"], 0),
            ("trials", len(board), 0),
            ("seconds", summary["seconds"], 0),
        ]
        for name, row in (summary["estimate"] or {}).items():
            metrics += [(name if end == "mean" else f"{name}_{end}", value, 0) for end, value in row.items()]
        data = summary["data"]
        tags = {
            "mlflow.runName": f"{data['target'] or 'fit'}, {data['rows']} rows, {summary['metric']}",
            **{f"data.{name}": value for name, value in data.items()},
            **{f"version.{name}": value for name, value in summary["versions"].items()},
            **{f"best.{name}": summary["best"][name] for name in COMBINATION[:3]},
        }
        self._log(self.id, summary["settings"], metrics, tags)
        for names, trials in board.groupby(COMBINATION, sort=False):
            self._log_combination(dict(zip(COMBINATION, names, strict=True)), trials)
        with tempfile.TemporaryDirectory() as folder:
            # A failure's cause is a library's own text, which may quote a row.
            with (path := Path(folder, "leaderboard.csv")).open("w", encoding="utf-8") as stream:
                write_csv(board.drop(columns="cause"), stream)
            self._client.log_artifact(self.id, str(path))

    def log_model(self, save: Callable[[Path], None]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            save(path := Path(folder, "model.zip"))
            self._client.log_artifact(self.id, str(path))

    def close(self, status: str) -> None:
        for run in filter(None, (self._child, self.id)):
            self._client.set_terminated(run, status)

    def _log_combination(self, names: dict[str, str], trials: pd.DataFrame) -> None:
        """``trials`` is in the leaderboard's order, best first."""
        tags = {"mlflow.parentRunId": self.id, "automl_imb.kind": "combination", **names}
        name = f"{recipe_name(names)}+{names['tuner']}"
        self._child = self._client.create_run(self._experiment, tags=tags, run_name=name).info.run_id
        best = trials.iloc[0]
        metrics = [("inner_score", score, step) for step, score in enumerate(trials.sort_values("trial")["score"])]
        totals = {"best_inner_score": best["score"], "trials": len(trials), **trials[["seconds", "weight"]].sum()}
        self._log(self._child, {**names, **best["params"]}, metrics + [(*each, 0) for each in totals.items()], {})
        self._client.set_terminated(self._child, "FAILED" if (trials["status"] == "failed").all() else "FINISHED")
        self._child = None

    def _log(
        self, run: str, params: Mapping[str, Any], metrics: Iterable[tuple[str, Any, int]], tags: Mapping[str, Any]
    ) -> None:
        now = int(time.time() * 1000)
        self._client.log_batch(
            run,
            [Metric(_key(name), float(value), now, step) for name, value, step in metrics if _is_number(value)],
            [Param(_key(name), str(value)[:6000]) for name, value in params.items()],
            [RunTag(_key(name), str(value)[:5000]) for name, value in tags.items()],
        )


def _open(uri: str) -> tuple[MlflowClient, str]:
    """A client and the experiment's id."""
    name, file = os.environ.get("MLFLOW_EXPERIMENT_NAME", "automl-imb"), database_file(uri)
    with ExitStack() as stack:
        logger = logging.getLogger("mlflow.store.db.utils")
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.ERROR)
        if file:
            file.parent.mkdir(parents=True, exist_ok=True)
            # Two runs that create the tables at once would leave neither's.
            stack.enter_context(FileLock(file.with_name(f".{file.name}.lock"), timeout=30))
            if not file.exists() or not file.stat().st_size:
                _create(file)
            with closing(sqlite3.connect(file, timeout=4)) as database:
                database.execute("PRAGMA schema_version")  # MLflow would retry a bad file for minutes.
        client = MlflowClient(uri)
        if experiment := client.get_experiment_by_name(name):
            if experiment.lifecycle_stage == "deleted":
                client.restore_experiment(experiment.experiment_id)
            return client, experiment.experiment_id
        return client, client.create_experiment(name, (file.parent / "mlflow-artifacts").as_uri() if file else None)


def _create(file: Path) -> None:
    """Make the tables under another name first: a kill halfway through would leave a store that never opens."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with replacing(file) as partial:
        SqlAlchemyStore(f"sqlite:///{partial.as_posix()}", (file.parent / "mlflow-artifacts").as_uri()).engine.dispose()


def _key(name: str) -> str:
    return re.sub(r"[^\w.\- ]", "_", name)[:250]


def _is_number(value: Any) -> bool:
    return value is not None and math.isfinite(value)
