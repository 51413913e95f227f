"""Working under `ulimit -v` or `ulimit -d`, which count what a process reserves and not what it uses.

OpenBLAS reserves a buffer for each of its threads as it loads, and one more at its first large product. If that fails
it tries again for ever, deaf to Ctrl-C. So the room is checked first, and the last buffer taken while there is some.
This module imports no such library until then.
"""

import ctypes
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from automl_imb.errors import InputError
from automl_imb.execution.memory import ProcessLimit, process_limits

MEGABYTE = 1 << 20
# What importing NumPy, SciPy, pandas and scikit-learn maps with one thread, measured on Linux, and a margin.
IMPORT_BYTES = {"ulimit -v": 600 * MEGABYTE, "ulimit -d": 280 * MEGABYTE}
# NumPy and SciPy each have an OpenBLAS, and each gives a thread a stack of 8 MB and a buffer of 32 MB.
THREAD_BYTES = 82 * MEGABYTE
MOST_BLAS_THREADS = 64
# The buffers, and enough for the threads and compiled code of a small fit, whose libraries abort if they get none.
WORKING_BYTES = {"ulimit -v": 350 * MEGABYTE, "ulimit -d": 200 * MEGABYTE}
# What MLflow and its database add to that.
TRACKING_BYTES = {"ulimit -v": 300 * MEGABYTE, "ulimit -d": 180 * MEGABYTE}
# A product of matrices this wide is past the size that OpenBLAS does without a buffer.
BUFFERED_WIDTH = 200
# These keep the libraries from reserving much that they would not use: Arrow's own allocator takes 1 GB.
FRUGAL = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
# glibc's number for the setting of how many heaps it may keep.
M_ARENA_MAX = -8
# With less room than this, an unexpected error is put down to the limit: libraries then fail in all manner of ways.
BRINK_BYTES = 48 * MEGABYTE
# How libraries report an allocation that failed, other than by MemoryError.
EXHAUSTED = re.compile(
    "allocate memory|bad_alloc|can't start new thread|failed to map segment|cannot map zero-fill|launch worker thread"
)


def reserve_little() -> None:
    """For a program of our own that has not yet loaded its libraries: under a limit, have them reserve less."""
    if process_limits() and "numpy" not in sys.modules:
        os.environ.update(FRUGAL | dict(os.environ))
        with suppress(AttributeError):  # Only glibc reserves a heap of 64 MB for each thread.
            ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def check_room_to_import() -> None:
    """Refuse to load the numerical libraries where they would not fit."""
    if "scipy.linalg" in sys.modules or not (limits := process_limits()):
        return
    for limit in limits:
        needed = IMPORT_BYTES[limit.option] + THREAD_BYTES * (_blas_threads() - 1)
        # What is mapped already may be a part of those libraries, and SciPy's OpenBLAS is under half of the whole.
        if limit.size < needed or limit.room < needed / 2:
            raise _too_low(limit)


def check_room_to_track() -> None:
    """Refuse now a fit that would run out only once MLflow has loaded beside it."""
    for limit in process_limits():
        if limit.room < WORKING_BYTES[limit.option] + TRACKING_BYTES[limit.option]:
            raise InputError(f"{_too_low(limit)} With --no-tracking, less is needed.")


@contextmanager
def within_process_limits() -> Iterator[None]:
    """Do numerical work so that reaching a limit gives an error that names it."""
    if not process_limits():
        yield
        return
    with naming_the_limit():
        take_blas_buffers()
        yield


@contextmanager
def naming_the_limit() -> Iterator[None]:
    """Under a limit, turn any library's failure to allocate into one clear error."""
    try:
        yield
    except Exception as error:
        limit = min(process_limits(), key=lambda each: each.room, default=None)
        if limit and (_is_exhaustion(error) or (limit.room < BRINK_BYTES and not isinstance(error, InputError))):
            raise _too_low(limit) from None
        raise


@cache
def take_blas_buffers() -> None:
    """Have each OpenBLAS reserve the buffer that it then keeps for all products on one thread."""
    import numpy as np
    import pyarrow
    from scipy.linalg.blas import dgemm

    pyarrow.allocate_buffer(1)  # Arrow reserves its memory at its first use, and the room is what that leaves.
    for limit in process_limits():
        if limit.room < WORKING_BYTES[limit.option]:
            raise _too_low(limit)
    square = np.ones((BUFFERED_WIDTH, BUFFERED_WIDTH))
    np.matmul(square, square)
    dgemm(1.0, square, square)


def _blas_threads() -> int:
    asked = os.environ.get("OPENBLAS_NUM_THREADS") or os.environ.get("OMP_NUM_THREADS") or ""
    wanted = int(asked) if asked.isdecimal() else 0
    return min(wanted or MOST_BLAS_THREADS, len(os.sched_getaffinity(0)))


def _is_exhaustion(error: BaseException | None) -> bool:
    """Whether the error, or one that led to it, is a failure to allocate."""
    while error is not None:
        if isinstance(error, MemoryError) or EXHAUSTED.search(str(error)):
            return True
        error = error.__cause__ or error.__context__
    return False


def _too_low(limit: ProcessLimit) -> InputError:
    remedy = "Raise or lift that limit"
    if unset := [f"{name}={value}" for name, value in FRUGAL.items() if os.environ.get(name) != value]:
        remedy += f", or have the libraries reserve less by starting with {' '.join(unset)}"
    return InputError(
        f"There is not enough memory: `{limit.option}` holds this process to {limit.size // MEGABYTE:,} MB, "
        f"which counts all that its libraries reserve. {remedy}."
    )
