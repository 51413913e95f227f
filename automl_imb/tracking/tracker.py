"""Guards a fit from its logging: whatever goes wrong there costs seconds and a note, never the model."""

import os
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any

from automl_imb.autolog import autolog_paused
from automl_imb.tracking.process import LoggingProcess
from automl_imb.tracking.store import explain, tracking_uri, without_credentials

if TYPE_CHECKING:
    from automl_imb.model.fitted import FittedModel
    from automl_imb.nested.loop import Progress
    from automl_imb.tracking.runs import ParentRun

LOGGING_SECONDS = 3.0
UPDATE_SECONDS = 3.0
UPLOAD = "AUTOML_IMB_UPLOAD_MODEL"
# Room for a path, a cause and a remedy.
PROBLEM_LENGTH = 600


class Tracker:
    """One parent run, closed with the status of the block that it is used in. There is none if ``setting`` is off.

    Either way, the user's autologging makes no runs of what the block fits.
    """

    def __init__(self, setting: bool | str | Path) -> None:
        self._uri = tracking_uri(setting) if setting else ""
        self._run: ParentRun | None = None
        self._model: FittedModel | None = None
        self._problem = ""
        self._resources = ExitStack()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._boards: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._due = 0.0
        self._started = time.time()

    def start(self) -> float:
        """Open the run beside the search, since MLflow is slow to load. Return the time that logging will need."""
        if not self._uri:
            return 0.0
        self._thread.start()
        return LOGGING_SECONDS

    def update(self, now: Progress) -> None:
        if self._run and now.trials and now.elapsed >= self._due:
            self._due = now.elapsed + UPDATE_SECONDS
            self._boards.put(now.leaderboard().query("status != 'running'"))

    def log(self, model: FittedModel, save: Callable[[Path], None]) -> None:
        self._model = model
        self._wait()
        if not self._run:
            return
        logged = model.record.facts["mlflow"] = {
            "uri": without_credentials(self._uri, self._uri),
            "experiment": self._run.experiment,
            "run_id": self._run.id,
        }
        with self._guarded():
            self._run.log_results(model)
            if self._run.is_local or os.environ.get(UPLOAD) == "1":
                logged["model_uri"] = self._run.log_model(model, save)
            else:
                self._run.notes.append(
                    f"A model can hold training rows, so it was not sent to MLflow; {UPLOAD}=1 sends it."
                )
        model.record.notes.extend(self._run.notes)

    def log_comparison(self, *results: Any) -> list[str]:
        """Log what `ParentRun.log_comparison` takes, and return any notes for the user."""
        self._wait()
        notes = []
        if self._run:
            notes += self._run.notes
            with self._guarded():
                self._run.log_comparison(*results)
        return [*notes, f"Logging to MLflow failed. {self._problem}"] if self._problem else notes

    def __enter__(self) -> Tracker:
        self._resources.enter_context(autolog_paused())
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None) -> None:
        stopped = kind is KeyboardInterrupt or (self._model is not None and self._model.record.facts["interrupted"])
        with self._resources:
            self._wait()
            if self._run:
                with self._guarded():
                    self._run.close("KILLED" if stopped else "FAILED" if kind or self._problem else "FINISHED")
        if self._problem and self._model:
            self._model.record.notes.append(f"Logging to MLflow failed; the model is unaffected. {self._problem}")

    def _follow(self) -> None:
        with self._guarded():
            from automl_imb.tracking.runs import ParentRun

            process = self._resources.enter_context(closing(LoggingProcess(self._uri)))
            self._run = ParentRun(process, self._uri, self._started)
            while (board := self._boards.get()) is not None:
                self._run.log_trials(board)

    def _wait(self) -> None:
        if self._thread.is_alive():
            self._boards.put(None)
            self._thread.join()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._problem = self._problem or without_credentials(explain(error), self._uri)[:PROBLEM_LENGTH]
