"""The program that a local worker runs: it reads messages from standard input and answers on standard output."""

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

from automl_imb.errors import describe
from automl_imb.execution.base import Failure

IDLE_SECONDS = 300


def send(stream: IO[bytes], message: Any) -> None:
    stream.write(pickle.dumps(message, protocol=5))
    stream.flush()


def main() -> None:
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    source, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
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
    import_module(sys.argv[1])
    gc.freeze()
    job = None
    while True:
        try:
            kind, content = inbox.get(timeout=None if job else IDLE_SECONDS)
        except queue.Empty:
            os._exit(0)
        if kind == "job":
            job = content and _load(*content)
            continue
        assert job is not None
        try:
            job.prepare(task := pickle.loads(content))
            send(answers, None)
            with warnings.catch_warnings(action="ignore"):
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
    os.environ.update(variables)
    if not spans:
        return pickle.loads(pickled)
    with Path(file).open("rb") as shared:
        memory = memoryview(mmap.mmap(shared.fileno(), 0, access=mmap.ACCESS_READ))
    return pickle.loads(pickled, buffers=[memory[span] for span in spans])


if __name__ == "__main__":
    main()
