"""Logs a check for drift as a child of the run that made the model."""

import tempfile
from contextlib import closing
from pathlib import Path

import pandas as pd

from automl_imb.model.fitted import FittedModel
from automl_imb.report.drift import write_drift_report
from automl_imb.tracking.process import LoggingProcess
from automl_imb.tracking.store import explain, tracking_uri, without_credentials


def log_drift(setting: bool | str | Path, model: FittedModel, table: pd.DataFrame, name: str) -> str | None:
    """Log the result, or return what the user should be told if that cannot be done.

    Only the store that the user names is contacted, never one that the model's file names.
    """
    if not setting or not (parent := model.record.facts.get("mlflow")):
        return None
    uri = tracking_uri(setting)
    if without_credentials(uri, uri) != parent["uri"]:
        return f"Not logged, since the model's run is in another store. Name it in MLFLOW_TRACKING_URI: {parent['uri']}"
    totals = {"drifted": table["drifted"].sum(), **table.attrs, **table["size"].add_prefix("size.")}
    metrics = [(key, float(value), 0) for key, value in totals.items() if value is not None]
    tags = {"mlflow.parentRunId": parent["run_id"], "automl_imb.kind": "drift"}
    try:
        with closing(LoggingProcess(uri)) as process, tempfile.TemporaryDirectory() as folder:
            process.call("open_beside", uri, parent["run_id"])
            run, _ = process.call("create_run", f"drift: {name}", tags)
            process.call("log", run, {}, metrics, {})
            write_drift_report(model, table, name, page := Path(folder, "drift.html"))
            process.call("log_files", run, [page])
            process.call("end_run", run, "FINISHED")
    except Exception as error:
        return f"Logging to MLflow failed. {without_credentials(explain(error), uri)}"
    return None
