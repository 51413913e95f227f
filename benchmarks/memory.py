"""Peak memory over a process and all that it starts."""

import threading
import time
from contextlib import contextmanager, suppress

import psutil


@contextmanager
def watching_memory(every=1.0):
    """Yields a list of readings in GB, which grows until the block ends."""
    readings, done = [], threading.Event()

    def watch():
        while not done.is_set():
            with suppress(psutil.Error):
                family = [psutil.Process(), *psutil.Process().children(recursive=True)]
                readings.append(sum(each.memory_full_info().pss for each in family) / 1e9)
            time.sleep(every)

    threading.Thread(target=watch, daemon=True).start()
    yield readings
    done.set()
