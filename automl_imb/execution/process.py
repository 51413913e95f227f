"""The driver's handle on one worker process, and the stock of warm ones that later fits reuse."""

import os
import pickle
import queue
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from automl_imb.execution.launch import THREAD_NAME, launch
from automl_imb.execution.worker import IDLE_SECONDS, send

# A new worker has libraries and compiled code to load, so idle ones are kept for the process that started them.
_warm: deque[Process] = deque()


class Ended:
    """The last message from a process."""


class Process:
    """A worker. Its messages arrive on ``inbox``, each paired with this handle."""

    def __init__(self, preload: str) -> None:
        self.inbox: queue.SimpleQueue[tuple[Process, Any]] = queue.SimpleQueue()
        self._owner, self._sources, self._idle_since = os.getpid(), _user_sources(), 0.0
        self._modules = len(sys.modules)
        started: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._run, args=(preload, started), name=THREAD_NAME, daemon=True).start()
        if isinstance(launched := started.get(), Exception):
            raise launched
        self._process, self._tasks = launched
        self._baseline = 0

    def take(self, job: Any) -> None:
        self._baseline = self._memory()
        self.send("job", job)

    def send(self, kind: str, content: Any) -> None:
        with suppress(OSError, ValueError):  # A dead worker is reported through the inbox.
            send(self._tasks, (kind, content))

    def growth(self) -> int:
        """Bytes that it has taken since it got its job, less the data that all workers share."""
        return self._memory() - self._baseline

    def kill(self) -> int | None:
        """End it and all that it started, and return its exit status."""
        with suppress(psutil.Error):
            for process in (*self._process.children(recursive=True), self._process):
                with suppress(psutil.Error):  # One that has already ended must not spare the rest.
                    process.kill()
        with suppress(OSError):
            self._tasks.close()
        return self._process.wait()

    def release(self) -> None:
        """Make it forget its job, and keep it for a later fit."""
        self.send("rest", None)
        if len(sys.modules) != self._modules:  # It may have imported the new ones too. Listing them is slow.
            self._sources, self._modules = _user_sources() | self._sources, len(sys.modules)
        self._idle_since = time.monotonic()
        _warm.append(self)

    def _reusable(self) -> bool:
        fresh = (
            self._process.status() != psutil.STATUS_ZOMBIE and time.monotonic() - self._idle_since < IDLE_SECONDS - 10
        )
        return fresh and all(_changed_at(file) == stamp for file, stamp in self._sources.items())

    def _memory(self) -> int:
        with suppress(psutil.Error):
            usage = self._process.memory_info()
            return usage.rss - getattr(usage, "shared", 0)
        return 0

    def _run(self, preload: str, started: queue.SimpleQueue[Any]) -> None:
        try:
            process, tasks, results = launch(preload)
        except Exception as error:
            started.put(error)
            return
        started.put((process, tasks))
        with suppress(EOFError, OSError, MemoryError, pickle.UnpicklingError), results:
            while True:
                message = pickle.load(results)
                self.inbox.put((self, message))
        self.inbox.put((self, Ended()))


def acquire(preload: str) -> Process:
    """A warm worker if there is one, else a new one that imports ``preload``."""
    with suppress(IndexError):
        while process := _warm.pop():
            if process._owner == os.getpid():
                with suppress(psutil.Error):
                    if process._reusable():
                        process.send("wake", None)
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
