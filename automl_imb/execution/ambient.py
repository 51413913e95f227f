"""Settings of libraries that our work needs, held while it runs and then put back as the user had them."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import Any

import numpy as np
from sklearn import config_context
from threadpoolctl import ThreadpoolController


class SharedSetting:
    """A process-wide setting that several threads may need at once. The first sets it, and the last puts it back.

    If each put back what it had found, one that began during another's turn would leave our value behind.
    """

    def __init__(self, apply: Callable[[], AbstractContextManager[Any]]) -> None:
        self._apply = apply
        self._holders = 0
        self._applied = ExitStack()
        self._renew_lock()
        if hasattr(os, "register_at_fork"):  # The thread that held the lock does not exist in a forked process.
            os.register_at_fork(after_in_child=self._renew_lock)

    def _renew_lock(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._applied.enter_context(self._apply())
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._applied.close()


@cache
def thread_pools(user_api: str) -> ThreadpoolController:
    """The "blas" or "openmp" libraries that scikit-learn has loaded. Finding them takes far longer than a row does."""
    return ThreadpoolController().select(user_api=user_api)


@contextmanager
def _limit_blas() -> Iterator[None]:
    libraries = thread_pools("blas").lib_controllers
    counts = [library.get_num_threads() for library in libraries]
    for library in libraries:
        library.set_num_threads(1)
    try:
        yield
    finally:
        for library, count in zip(libraries, counts, strict=True):
            library.set_num_threads(count)


@contextmanager
def _silence_optuna() -> Iterator[None]:
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)


one_blas_thread = SharedSetting(_limit_blas)
quiet_optuna = SharedSetting(_silence_optuna)


@contextmanager
def library_defaults() -> Iterator[None]:
    """For this thread, scikit-learn gives arrays and routes no metadata, and NumPy lets tiny numbers become zero."""
    with (
        config_context(transform_output="default", enable_metadata_routing=False, array_api_dispatch=False),
        np.errstate(all="warn", under="ignore"),
    ):
        yield
