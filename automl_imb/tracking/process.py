"""Runs MLflow in a process of its own.

MLflow takes its time-outs, retries and telemetry from the environment, and sets up loggers when it is imported. Apart,
it changes none of these for the user's code, and it can be stopped when a store hangs.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO, Any

import psutil

from automl_imb.tracking.store import OFFLINE, StoreError, explain, scheme_of

# The user's own values of these are kept.
DEFAULTS = {
    **OFFLINE,
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",  # `Retrier` does that.
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "4",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_UV_AUTO_DETECT": "false",
    "MLFLOW_LOG_UV_FILES": "false",
    "OPENBLAS_NUM_THREADS": "1",
}
# The process is stopped once it has been idle for this much longer than one request may take.
GRACE_SECONDS = 5
# SQLite's and our own waits for a lock end sooner than this.
SQLITE_SECONDS = 35
# Less processor time than this is waiting, not work. Time by the clock alone would stop it on a busy machine.
WORK_SECONDS = 0.05
CHECK_SECONDS = 0.5
ENDED = None


class LoggingProcess:
    """The driver's handle on a `Client` in another process."""

    def __init__(self, uri: str) -> None:
        search_path = os.pathsep.join(map(str, filter(None, sys.path)))
        variables = {**DEFAULTS, **os.environ, "MLFLOW_TRACKING_URI": uri, "PYTHONPATH": search_path}
        self._patience = float(variables["MLFLOW_HTTP_REQUEST_TIMEOUT"]) + GRACE_SECONDS
        if scheme_of(uri) == "sqlite":
            self._patience = SQLITE_SECONDS
        self._process = psutil.Popen(
            [sys.executable, "-P", "-c", f"import {__name__}; {__name__}.serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=variables,
            start_new_session=True,  # Ctrl-C is for the driver, which still has the run to close.
        )
        self._calls = 0
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._listener = threading.Thread(target=_listen, args=(self._process.stdout, self._answers), daemon=True)
        self._listener.start()

    def call(self, method: str, *arguments: Any) -> Any:
        """Call a method of the `Client`, and return its result."""
        self._calls += 1
        with suppress(OSError, ValueError):  # A process that has ended is reported among the answers.
            _send(self._process.stdin, (self._calls, method, arguments))
        number = None
        while number != self._calls:  # A call that Ctrl-C cut short leaves its answer behind.
            number, problem, result = self._next_answer()
        if problem:
            raise StoreError(problem)
        return result

    def close(self) -> None:
        with suppress(psutil.Error):
            self._process.kill()
        with suppress(OSError):
            self._process.stdin.close()
        self._process.wait()
        self._listener.join(CHECK_SECONDS)

    def _next_answer(self) -> tuple[int, str, Any]:
        worked = self._processor_seconds()
        idle_since = time.monotonic()
        while time.monotonic() - idle_since < self._patience:
            with suppress(queue.Empty):
                if (answer := self._answers.get(timeout=CHECK_SECONDS)) is not ENDED:
                    return answer
                self._answers.put(ENDED)
                raise StoreError(f"The process that logs has ended, with status {self._process.wait()}.")
            if self._processor_seconds() > worked + WORK_SECONDS:
                worked = self._processor_seconds()
                idle_since = time.monotonic()
        self.close()
        raise StoreError(f"The store gave no answer for {self._patience:.0f} s.")

    def _processor_seconds(self) -> float:
        with suppress(psutil.Error):
            # On Windows, a virtual environment's python only starts the real one.
            family = [self._process, *(self._process.children() if sys.platform == "win32" else ())]
            return sum(each.cpu_times().user + each.cpu_times().system for each in family)
        return 0.0


def _send(stream: IO[bytes], message: Any) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


def _listen(source: IO[bytes], inbox: queue.SimpleQueue[Any]) -> None:
    with suppress(EOFError, OSError, pickle.UnpicklingError), source:
        while True:
            inbox.put(pickle.load(source))
    inbox.put(ENDED)


def serve() -> None:
    """Be the logging process: answer calls until the driver goes."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What MLflow prints must not mix with the answers.
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(os.fdopen(os.dup(0), "rb"), calls), daemon=True).start()
    client = None
    for number, method, arguments in iter(calls.get, ENDED):
        try:
            from automl_imb.tracking.client import Client  # Here, so that a broken MLflow is reported too.

            client = client or Client()
            _send(answers, (number, "", getattr(client, method)(*arguments)))
        except Exception as error:
            _send(answers, (number, explain(error), None))
