"""What is logged: a parent run a fit, and a child run for each combination and each outer fold."""

import json
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.entities import Dataset, DatasetInput, InputTag, LoggedModelOutput

from automl_imb.model.fitted import FittedModel
from automl_imb.report.page import figures, write_report
from automl_imb.report.summary import outer_folds, recipe_name, summarise
from automl_imb.tracking.client import Client, Metrics
from automl_imb.tracking.store import is_on_this_disk

COMBINATION = ["selector", "sampler", "classifier", "tuner"]


class ParentRun:
    def __init__(self, uri: str, started: float) -> None:
        self._client = Client(uri)
        run = self._client.create_run(
            self._client.experiment, int(started * 1000), {"automl_imb.kind": "fit"}, "searching"
        )
        self.id, self.is_local = run.info.run_id, is_on_this_disk(uri) and is_on_this_disk(run.info.artifact_uri)
        self._open: dict[str, str] = {}
        self._scored: set[int] = set()

    def log_trials(self, trials: pd.DataFrame) -> None:
        """Add the finished trials of a leaderboard that have not been logged, while the search goes on."""
        for names, part in trials[~trials["trial"].isin(self._scored)].groupby(COMBINATION):
            self._client.log(self._combination(names), metrics=self._new_scores(part))

    def log_results(self, model: FittedModel) -> None:
        client, summary, board = self._client, summarise(model), model.record.leaderboard
        data, baseline = summary["data"], summary["baseline"] or {}
        metrics = {"threshold": summary["threshold"], "trials": len(board), "seconds": summary["seconds"]}
        metrics["gain_over_baseline"] = baseline.get("gain")
        for name, row in (summary["estimate"] or {}).items():
            metrics |= {name if end == "mean" else f"{name}_{end}": value for end, value in row.items()}
        tags = {
            "mlflow.runName": f"{data['name']}, {summary['metric']}",
            **{f"data.{name}": value for name, value in data.items()},
            **{f"version.{name}": value for name, value in summary["versions"].items()},
            **{f"best.{name}": summary["best"][name] for name in COMBINATION[:3]},
        }
        client.log(self.id, summary["settings"], _once(metrics), tags)
        profile = json.dumps({"num_rows": data["rows"], "class_counts": data["class_counts"]})
        dataset = Dataset(data["name"], data["fingerprint"], "code", '{"tags": {}}', profile=profile)
        client.log_inputs(self.id, [DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])])

        for names, trials in board.groupby(COMBINATION):
            best, failed = trials.iloc[0], (trials["status"] == "failed").all()
            totals = {"best_inner_score": best["score"], "trials": len(trials), **trials[["seconds", "weight"]].sum()}
            params = dict(zip(COMBINATION, names, strict=True)) | best["params"]
            self._finish(self._combination(names), params, totals, failed, self._new_scores(trials))
        for number, fold in enumerate(outer_folds(model), 1):
            child = self._child("outer_fold", f"outer fold {number}", {})
            self._finish(child, {"members": fold["members"]}, {f"outer_{summary['metric']}": fold["score"]}, False)

        client.log_table(
            self.id, board.astype({"params": str, "counts_before": str, "counts_after": str}), "trials.json"
        )
        with tempfile.TemporaryDirectory() as folder:
            drawn = figures(model)
            write_report(model, Path(folder, "report.html"), drawn)
            for name, svg in drawn.items():
                Path(folder, f"{name}.svg").write_bytes(svg)
            client.log_artifacts(self.id, folder)

    def log_model(self, model: FittedModel, save: Callable[[Path], None]) -> str:
        """Return the model's URI."""
        from automl_imb.tracking.models import pack

        client = self._client
        with tempfile.TemporaryDirectory() as folder:
            save(file := Path(folder, "model.zip"))
            pack(model, file, packed := Path(folder, "model"))
            logged = client.create_logged_model(client.experiment, "model", self.id).model_id
            client.log_model_artifacts(logged, str(packed))
        client.finalize_logged_model(logged, "READY")
        client.log_outputs(self.id, [LoggedModelOutput(logged, 0)])
        return f"models:/{logged}"

    def log_comparison(
        self, params: Mapping[str, Any], means: pd.DataFrame, ranks: pd.Series, files: list[Path]
    ) -> None:
        name = f"{means.shape[1]} methods on {len(means)} data sets"
        self._client.log(self.id, params, tags={"mlflow.runName": name, "automl_imb.kind": "comparison"})
        for method, scores in means.items():
            metrics = {"average_rank": ranks.get(method), **scores.add_prefix("score.")}
            self._finish(self._child("method", str(method), {}), {"method": method}, metrics, scores.isna().all())
        for file in files:
            self._client.log_artifact(self.id, str(file))

    def close(self, status: str) -> None:
        for run in (*self._open.values(), self.id):
            self._client.set_terminated(run, status)

    def _combination(self, names: tuple[str, ...]) -> str:
        tags = dict(zip(COMBINATION, names, strict=True))
        return self._child("combination", f"{recipe_name(tags)}+{tags['tuner']}", tags)

    def _child(self, kind: str, name: str, tags: Mapping[str, str]) -> str:
        if name not in self._open:
            tags = {"mlflow.parentRunId": self.id, "automl_imb.kind": kind, **tags}
            self._open[name] = self._client.create_run(self._client.experiment, tags=tags, run_name=name).info.run_id
        return self._open[name]

    def _new_scores(self, trials: pd.DataFrame) -> Metrics:
        scores = zip(trials["score"], trials["trial"], strict=True)
        steps = [("inner_score", score, number) for score, number in scores if number not in self._scored]
        self._scored.update(trials["trial"])
        return steps

    def _finish(
        self, child: str, params: Mapping[str, Any], metrics: Mapping[str, Any], failed: bool, steps: Metrics = ()
    ) -> None:
        self._client.log(child, params, [*steps, *_once(metrics)])
        self._client.set_terminated(child, "FAILED" if failed else "FINISHED")
        self._open = {name: run for name, run in self._open.items() if run != child}


def _once(metrics: Mapping[str, Any]) -> Metrics:
    return [(name, value, 0) for name, value in metrics.items()]
