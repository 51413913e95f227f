"""The calls that we make to MLflow. They run in the logging process, and take and return plain values."""

import json
import math
import re
import time
import uuid
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, LoggedModelOutput, Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from automl_imb.tracking.database import prepare_store
from automl_imb.tracking.experiments import choose_experiment
from automl_imb.tracking.models import pack
from automl_imb.tracking.retrying import Retrier
from automl_imb.tracking.store import is_on_this_disk

# A random value by which a run is found again, if the answer to its creation is lost.
REQUEST_TAG = "automl_imb.request"
# MLflow's limits.
KEY_LENGTH = 250
PARAM_LENGTH = 6000
TAG_LENGTH = 5000


class Client:
    """Writes to one experiment of one store."""

    def __init__(self) -> None:
        self._retrying = Retrier()

    def open(self, uri: str, users_uri: str) -> tuple[str, list[str]]:
        """Return the experiment's name, and notes for the user."""
        prepare_store(uri)
        self._mlflow = MlflowClient(uri)
        experiment, notes = self._retrying(partial(choose_experiment, self._mlflow, users_uri))
        self._experiment = experiment.experiment_id
        return experiment.name, notes

    def open_beside(self, uri: str, run: str) -> None:
        """Write to the experiment that holds ``run``."""
        prepare_store(uri)
        self._mlflow = MlflowClient(uri)
        self._experiment = self._retrying(partial(self._mlflow.get_run, run)).info.experiment_id

    def create_run(self, name: str, tags: Mapping[str, str], started: float | None = None) -> tuple[str, bool]:
        """Return its id, and whether all that is logged to it stays on this disk."""
        request = uuid.uuid4().hex
        milliseconds = int((started or time.time()) * 1000)

        def find() -> Any:
            found = self._mlflow.search_runs([self._experiment], f"tags.`{REQUEST_TAG}` = '{request}'")
            return next(iter(found), None)

        create = partial(self._mlflow.create_run, self._experiment, milliseconds, {**tags, REQUEST_TAG: request}, name)
        run = self._retrying(create, find).info
        return run.run_id, is_on_this_disk(self._mlflow.tracking_uri) and is_on_this_disk(run.artifact_uri)

    def log(
        self, run: str, params: Mapping[str, str], metrics: Iterable[tuple[str, float, int]], tags: Mapping[str, str]
    ) -> None:
        """One batch. ``metrics`` holds names, values and steps."""
        now = int(time.time() * 1000)
        batch = (
            [Metric(_key(name), value, now, step) for name, value, step in metrics if math.isfinite(value)],
            [Param(_key(name), value[:PARAM_LENGTH]) for name, value in params.items()],
            [RunTag(_key(name), value[:TAG_LENGTH]) for name, value in tags.items()],
        )
        self._retrying(partial(self._mlflow.log_batch, run, *batch, synchronous=True))

    def log_dataset(self, run: str, name: str, digest: str, profile: Mapping[str, Any]) -> None:
        dataset = Dataset(name, digest, "code", '{"tags": {}}', profile=json.dumps(profile))
        used = DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])
        request = partial(self._mlflow.log_inputs, run, [used])
        try:
            self._retrying(request)
        except MlflowException:  # Of two runs that add the same data set at once, one fails. Now it is there.
            self._retrying(request)

    def log_files(self, run: str, files: Iterable[Path]) -> None:
        for file in files:
            self._retrying(partial(self._mlflow.log_artifact, run, str(file)))

    def log_model(self, run: str, file: Path, description: Mapping[str, Any]) -> str:
        """Log a model file, with the ``description`` that `pack` takes, and return the model's URI."""
        packed = file.with_name("packed")
        pack(file, packed, **description)

        def find() -> Any:
            found = self._mlflow.search_logged_models([self._experiment], f"source_run_id = '{run}'")
            return next(iter(found), None)

        model = self._retrying(partial(self._mlflow.create_logged_model, self._experiment, "model", run), find).model_id
        self._retrying(partial(self._mlflow.log_model_artifacts, model, str(packed)))
        self._retrying(partial(self._mlflow.finalize_logged_model, model, "READY"))
        self._retrying(
            partial(self._mlflow.log_outputs, run, [LoggedModelOutput(model, 0)]),
            lambda: self._mlflow.get_run(run).outputs.model_outputs or None,
        )
        return f"models:/{model}"

    def end_run(self, run: str, status: str) -> None:
        self._retrying(partial(self._mlflow.set_terminated, run, status))


def _key(name: str) -> str:
    return re.sub(r"[^\w.\- ]|\.\.", "_", name)[:KEY_LENGTH]
