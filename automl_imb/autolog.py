"""Keeps the user's `mlflow.autolog()` from making a run of each estimator that is fitted inside one of our fits."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# MLflow's public `disable_autologging` sets this switch for every thread, so the user's own fits beside ours would go
# unlogged, and it clears the switch afterwards whatever it was before. There is no public way to pause one
# thread, so the switch is reached by its private name.
MODULE = "mlflow.utils.autologging_utils"
SWITCH = "_AUTOLOGGING_GLOBALLY_DISABLED"


class _PausedThreads(list[int]):
    """Stands in for MLflow's switch, and reads as set only in the threads that it lists."""

    def __bool__(self) -> bool:
        return threading.get_ident() in self


@contextmanager
def autolog_paused() -> Iterator[None]:
    """Pause autologging in this thread alone. MLflow is not imported for it."""
    module: Any = sys.modules.get(MODULE)
    if getattr(module, SWITCH, True) is True:
        yield
        return
    paused = getattr(module, SWITCH)
    if not isinstance(paused, _PausedThreads):
        paused = _PausedThreads()
    paused.append(threading.get_ident())
    setattr(module, SWITCH, paused)
    try:
        yield
    finally:
        paused.remove(threading.get_ident())
        if len(paused) == 0 and getattr(module, SWITCH) is paused:
            setattr(module, SWITCH, False)
