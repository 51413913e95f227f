"""The driver's handle on one worker process, and the stock of warm ones that later fits reuse."""

import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from automl_imb.execution.worker import IDLE_SECONDS, send

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1"
)
# Starting a worker takes longer than a small search, so idle ones are kept for the process that started them.
_warm: deque["Process"] = deque()


class Ended:
    """The last message from a process."""


class Process:
    """A worker. Its messages arrive on ``inbox``, each paired with this handle."""

    def __init__(self, preload: str) -> None:
        self.inbox: queue.SimpleQueue[tuple[Process, Any]] = queue.SimpleQueue()
        self._owner, self._sources, self._idle_since = os.getpid(), _user_sources(), 0.0
        started: queue.SimpleQueue[Any] = queue.SimpleQueue()
        # Linux kills the worker when the thread that started it ends, so that thread is the one that outlasts it.
        threading.Thread(target=self._run, args=(preload, started), daemon=True).start()
        self._popen = started.get()
        if isinstance(self._popen, OSError):
            raise self._popen

    def send(self, kind: str, content: Any) -> None:
        with suppress(OSError, ValueError):  # A dead worker is reported through the inbox.
            send(self._popen.stdin, (kind, content))

    def memory(self) -> int:
        """Bytes in use, less the data that all workers share."""
        with suppress(psutil.Error):
            usage = psutil.Process(self._popen.pid).memory_info()
            return usage.rss - getattr(usage, "shared", 0)
        return 0

    def kill(self) -> int:
        """End it and all that it started, and return its exit status."""
        with suppress(psutil.Error):
            for child in psutil.Process(self._popen.pid).children(recursive=True):
                child.kill()
        self._popen.kill()
        return self._popen.wait()

    def release(self) -> None:
        """Make it forget its job, and keep it for a later fit."""
        self.send("job", None)
        self._sources, self._idle_since = _user_sources() | self._sources, time.monotonic()
        _warm.append(self)

    def _reusable(self) -> bool:
        fresh = self._popen.poll() is None and time.monotonic() - self._idle_since < IDLE_SECONDS - 10
        return fresh and all(_changed_at(file) == stamp for file, stamp in self._sources.items())

    def _run(self, preload: str, started: queue.SimpleQueue[Any]) -> None:
        try:
            popen = subprocess.Popen(
                [sys.executable, "-P", "-m", "automl_imb.execution.worker", preload],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, **ONE_THREAD, "PYTHONPATH": os.pathsep.join(map(str, filter(None, sys.path)))},
                start_new_session=True,  # Ctrl-C is for the driver.
            )
        except OSError as error:
            started.put(error)
            return
        started.put(popen)
        assert popen.stdout is not None
        with suppress(EOFError, OSError, pickle.UnpicklingError), popen:
            while True:
                message = pickle.load(popen.stdout)
                self.inbox.put((self, message))
        self.inbox.put((self, Ended()))


def acquire(preload: str) -> Process:
    """A warm worker if there is one, else a new one that imports ``preload``."""
    with suppress(IndexError):
        while process := _warm.pop():
            if process._owner == os.getpid():
                if process._reusable():
                    return process
                process.kill()
    return Process(preload)


def _user_sources() -> dict[str, float]:
    """When each imported module outside the installation last changed. A worker holds the code as it was then."""
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    installed = (sys.prefix, sys.base_prefix)
    return {file: _changed_at(file) for file in files if isinstance(file, str) and not file.startswith(installed)}


def _changed_at(file: str) -> float:
    with suppress(OSError):
        return Path(file).stat().st_mtime
    return 0.0
