"""What a local worker does: it reads a job and tasks from one pipe, and answers on another."""

import ctypes
import gc
import mmap
import os
import pickle
import queue
import signal
import sys
import threading
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from threadpoolctl import threadpool_limits

from automl_imb.autolog import autolog_paused
from automl_imb.errors import describe
from automl_imb.execution.base import Failure

IDLE_SECONDS = 60
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1"
)


def send(stream: IO[bytes], message: Any) -> None:
    stream.write(pickle.dumps(message, protocol=5))
    stream.flush()


def serve(reading: int, writing: int, preload: str) -> None:
    gc.freeze()  # A forked worker must not run the finalisers of the driver's garbage.
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    source, answers = os.fdopen(reading, "rb"), os.fdopen(writing, "wb")
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1):  # What a plugin prints or reads must not mix with the messages.
        os.dup2(null, descriptor)
    if sys.platform == "linux":
        # Die with the driver even inside compiled code, and before it if memory runs out.
        ctypes.CDLL(None).prctl(1, signal.SIGKILL)
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")
    threading.Thread(target=_listen, args=(source, inbox), daemon=True).start()
    warnings.simplefilter("ignore")
    import_module(preload)
    threadpool_limits(1)
    gc.freeze()
    job, patience = None, None
    while True:
        try:
            kind, content = inbox.get(timeout=patience)
        except queue.Empty:
            os._exit(0)
        if kind not in ("task", "new task"):  # "job"; "rest" until another fit; or "wake" for one.
            job, patience = content and _load(*content), IDLE_SECONDS if kind == "rest" else None
            continue
        assert job is not None
        try:
            task = pickle.loads(content)
            if kind == "new task":
                with autolog_paused():
                    job.prepare(task)
                send(answers, None)  # Its time limit counts from here.
            with warnings.catch_warnings(action="ignore"), autolog_paused():
                result = job(task)
        except (Exception, SystemExit) as error:
            result = Failure(describe(error))
        send(answers, result)


def _listen(source: IO[bytes], inbox: queue.SimpleQueue[Any]) -> None:
    try:
        while True:
            inbox.put(pickle.load(source))
    finally:
        os._exit(0)


def _load(
    path: list[str], folder: str, variables: dict[str, str], pickled: bytes, file: str, spans: list[slice]
) -> Any:
    sys.path[:] = path
    sys.path_importer_cache.clear()
    os.chdir(folder)
    os.environ.update(variables | ONE_THREAD)
    if not spans:
        return pickle.loads(pickled)
    with Path(file).open("rb") as shared:
        memory = memoryview(mmap.mmap(shared.fileno(), 0, access=mmap.ACCESS_READ))
    return pickle.loads(pickled, buffers=[memory[span] for span in spans])


if __name__ == "__main__":
    serve(os.dup(0), os.dup(1), sys.argv[1])
