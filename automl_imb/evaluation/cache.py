"""A worker's memory of shared work, bounded in bytes."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from automl_imb.contract import Cache


class BoundedCache:
    """Forgets what was used longest ago once its arrays exceed ``most_bytes``."""

    def __init__(self, most_bytes: int) -> None:
        self.most_bytes, self.bytes = most_bytes, 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()

    def __call__[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        if key in self._entries:
            self._entries.move_to_end(key)
            return self._entries[key][0]
        value = compute()
        size = 1000 + _size(value, depth=4)
        if size <= self.most_bytes:
            self._entries[key] = value, size
            self.bytes += size
            while self.bytes > self.most_bytes:
                self.bytes -= self._entries.popitem(last=False)[1][1]
        return value

    def clear(self) -> None:
        self._entries.clear()
        self.bytes = 0

    def within(self, scope: Hashable) -> Cache:
        def scoped[T](key: Hashable, compute: Callable[[], T]) -> T:
            return self((scope, key), compute)

        return scoped


class Stopwatch:
    """Times the work that a fit did not find in the cache."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    def timing[T](self, name: str, compute: Callable[[], T]) -> Callable[[], T]:
        def timed() -> T:
            start = time.perf_counter()
            value = compute()
            self.seconds[name] = time.perf_counter() - start
            return value

        return timed


def _size(value: Any, depth: int) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    parts = value if isinstance(value, tuple | list) else getattr(value, "__dict__", {}).values()
    return sum(_size(part, depth - 1) for part in parts) if depth else 0
