"""Starts a worker process: by forking where that is safe, which saves seconds of imports, else as a new program."""

import os
import subprocess
import sys
import threading
import warnings
from pathlib import Path
from typing import IO

import psutil

from automl_imb.execution import worker

THREAD_NAME = "automl-imb worker"
# These keep state on a device or in threads of their own, which a fork does not carry over.
FORK_UNSAFE = ("torch", "tensorflow", "jax", "cupy")


def launch(preload: str) -> tuple[psutil.Process, IO[bytes], IO[bytes]]:
    """The process, its input and its output.

    Call this in a new thread that outlasts the worker. Linux kills the worker when that thread ends, and a fork of a
    new thread inherits no OpenMP team to hang on.
    """
    if can_fork():
        return _fork(preload)
    process = psutil.Popen(
        [sys.executable, "-P", "-m", worker.__name__, preload],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, **worker.ONE_THREAD, "PYTHONPATH": os.pathsep.join(map(str, filter(None, sys.path)))},
        start_new_session=True,  # Ctrl-C is for the driver.
    )
    return process, process.stdin, process.stdout


def can_fork() -> bool:
    others = [each for each in threading.enumerate() if each.name != THREAD_NAME]
    return sys.platform == "linux" and len(others) == 1 and not any(name in sys.modules for name in FORK_UNSAFE)


def _fork(preload: str) -> tuple[psutil.Process, IO[bytes], IO[bytes]]:
    (source, tasks), (results, answers) = os.pipe(), os.pipe()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # The other threads only wait.
        pid = os.fork()
    if pid:
        os.close(source)
        os.close(answers)
        return psutil.Process(pid), os.fdopen(tasks, "wb"), os.fdopen(results, "rb")
    try:
        os.setsid()
        # The driver's files, locks and sockets are let go. Their numbers stay taken, since its objects still hold them.
        null = os.open(os.devnull, os.O_RDWR)
        for descriptor in {int(each.name) for each in Path("/proc/self/fd").iterdir()} - {2, source, answers, null}:
            os.dup2(null, descriptor)
        worker.serve(source, answers, preload)
    finally:
        os._exit(1)
