"""Turns the first Ctrl-C into a request to finish. A second one raises as usual."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Interrupt:
    """A handler of Ctrl-C, which knows whether one has come."""

    def __init__(self) -> None:
        self.requested = False

    def __call__(self, *_: object) -> None:
        if self.requested:
            raise KeyboardInterrupt
        self.requested = True


@contextmanager
def deferring_interrupt() -> Iterator[Interrupt]:
    """Blocks within such a block share its `Interrupt`. A handler of the user's own is left in place."""
    earlier = signal.getsignal(signal.SIGINT)
    in_main_thread = threading.current_thread() is threading.main_thread()
    if in_main_thread and isinstance(earlier, Interrupt):
        yield earlier
    elif in_main_thread and earlier is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt := Interrupt())
        try:
            yield interrupt
        finally:
            signal.signal(signal.SIGINT, earlier)
    else:
        yield Interrupt()
