"""What is logged: a parent run a fit, and a child run for each combination and each outer fold."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from automl_imb.model.fitted import FittedModel
from automl_imb.report.page import figures, write_report
from automl_imb.report.summary import outer_folds, recipe_name, summarise
from automl_imb.tracking.description import describe_model
from automl_imb.tracking.process import LoggingProcess

COMBINATION = ["features", "selector", "sampler", "classifier", "tuner"]
TRIALS_FILE = "trials.json"
# Names, values and steps.
Metrics = Iterable[tuple[str, Any, int]]


class ParentRun:
    """The run of one fit or comparison, with its children."""

    def __init__(self, process: LoggingProcess, uri: str, started: float) -> None:
        self._call = process.call
        self.experiment, self.notes = self._call("open", uri, os.environ.get("MLFLOW_TRACKING_URI", ""))
        self.id, self.is_local = self._call("create_run", "searching", {"automl_imb.kind": "fit"}, started)
        self._open: dict[str, str] = {}
        self._scored: set[int] = set()

    def log_trials(self, trials: pd.DataFrame) -> None:
        """Add the finished trials of a leaderboard that have not been logged, while the search goes on."""
        for names, part in trials[~trials["trial"].isin(self._scored)].groupby(COMBINATION):
            self._log(self._combination(names), metrics=self._new_scores(part))

    def log_results(self, model: FittedModel) -> None:
        summary = summarise(model)
        board = model.record.leaderboard
        data = summary["data"]
        metrics = {"threshold": summary["threshold"], "trials": len(board), "seconds": summary["seconds"]}
        metrics["gain_over_baseline"] = (summary["baseline"] or {}).get("gain")
        tested = {f"test_{name}": row for name, row in (summary["test"] or {}).items()}
        for name, row in ((summary["estimate"] or {}) | tested).items():
            metrics |= {name if end == "mean" else f"{name}_{end}": value for end, value in row.items()}
        tags = {
            "mlflow.runName": f"{data['name']}, {summary['metric']}",
            **{f"data.{name}": value for name, value in data.items()},
            **{f"version.{name}": value for name, value in summary["versions"].items()},
            **{f"best.{name}": summary["best"][name] for name in COMBINATION[:-1]},
        }
        self._log(self.id, summary["settings"], _once(metrics), tags)
        profile = {"num_rows": data["rows"], "class_counts": data["class_counts"]}
        self._call("log_dataset", self.id, data["name"], data["fingerprint"], profile)

        for names, trials in board.groupby(COMBINATION):
            best = trials.iloc[0]
            failed = (trials["status"] == "failed").all()
            totals = {"best_inner_score": best["score"], "trials": len(trials), **trials[["seconds", "weight"]].sum()}
            params = dict(zip(COMBINATION, names, strict=True)) | best["params"]
            self._finish(self._combination(names), params, totals, failed, self._new_scores(trials))
        for number, fold in enumerate(outer_folds(model), 1):
            child = self._child("outer_fold", f"outer fold {number}", {})
            self._finish(child, {"members": fold["members"]}, {f"outer_{summary['metric']}": fold["score"]}, False)
        self._log_report(model)

    def log_model(self, model: FittedModel, save: Callable[[Path], None]) -> str:
        """Return the model's URI."""
        with tempfile.TemporaryDirectory() as folder:
            save(file := Path(folder, "model.zip"))
            return self._call("log_model", self.id, file, describe_model(model, file, self.notes))

    def log_comparison(
        self, params: Mapping[str, Any], means: pd.DataFrame, ranks: pd.Series, files: list[Path]
    ) -> None:
        name = f"{means.shape[1]} methods on {len(means)} data sets"
        self._log(self.id, params, tags={"mlflow.runName": name, "automl_imb.kind": "comparison"})
        for method, scores in means.items():
            metrics = {"average_rank": ranks.get(method), **scores.add_prefix("score.")}
            self._finish(self._child("method", str(method), {}), {"method": method}, metrics, scores.isna().all())
        self._call("log_files", self.id, [file.absolute() for file in files])

    def close(self, status: str) -> None:
        for run in (self.id, *self._open.values()):
            self._call("end_run", run, status)

    def _log_report(self, model: FittedModel) -> None:
        trials = model.record.leaderboard.astype({"params": str, "counts_before": str, "counts_after": str})
        with tempfile.TemporaryDirectory() as folder:
            # As MLflow's log_table writes it. That one appends, so a retry could double the rows.
            trials.to_json(Path(folder, TRIALS_FILE), orient="split", index=False)
            drawn = figures(model)
            write_report(model, Path(folder, "report.html"), drawn)
            for name, svg in drawn.items():
                Path(folder, f"{name}.svg").write_bytes(svg)
            self._call("log_files", self.id, sorted(Path(folder).iterdir()))
        self._log(self.id, tags={"mlflow.loggedArtifacts": json.dumps([{"path": TRIALS_FILE, "type": "table"}])})

    def _log(
        self,
        run: str,
        params: Mapping[str, Any] | None = None,
        metrics: Metrics = (),
        tags: Mapping[str, Any] | None = None,
    ) -> None:
        measured = [(name, float(value), int(step)) for name, value, step in metrics if value is not None]
        self._call("log", run, _as_text(params), measured, _as_text(tags))

    def _combination(self, names: tuple[str, ...]) -> str:
        tags = dict(zip(COMBINATION, names, strict=True))
        return self._child("combination", f"{recipe_name(tags)}+{tags['tuner']}", tags)

    def _child(self, kind: str, name: str, tags: Mapping[str, str]) -> str:
        if name not in self._open:
            tags = {"mlflow.parentRunId": self.id, "automl_imb.kind": kind, **tags}
            self._open[name], _ = self._call("create_run", name, tags)
        return self._open[name]

    def _new_scores(self, trials: pd.DataFrame) -> Metrics:
        scores = zip(trials["score"], trials["trial"], strict=True)
        steps = [("inner_score", score, number) for score, number in scores if number not in self._scored]
        self._scored.update(trials["trial"])
        return steps

    def _finish(
        self, child: str, params: Mapping[str, Any], metrics: Mapping[str, Any], failed: bool, steps: Metrics = ()
    ) -> None:
        self._log(child, params, [*steps, *_once(metrics)])
        self._call("end_run", child, "FAILED" if failed else "FINISHED")
        self._open = {name: run for name, run in self._open.items() if run != child}


def _once(metrics: Mapping[str, Any]) -> Metrics:
    return [(name, value, 0) for name, value in metrics.items()]


def _as_text(values: Mapping[str, Any] | None) -> dict[str, str]:
    return {name: str(value) for name, value in (values or {}).items()}
