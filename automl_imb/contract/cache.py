"""How an estimator shares work between fits on the same rows."""

from collections.abc import Callable, Hashable
from typing import Protocol


class Cache(Protocol):
    """Memory for work done on one training matrix.

    The search passes one to any classifier whose ``fit`` has a ``cache`` parameter. It is specific to the ``X`` and
    ``y`` of that call, but not to ``sample_weight``. Entries may be evicted at any time.

    It is also specific to the classifier's spec, so two plugins may use one key for different things. Specs share their
    entries only if they give the same ``shared_cache``.
    """

    def __call__[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return what is stored under ``key``, calling ``compute`` if nothing is."""


def uncached[T](key: Hashable, compute: Callable[[], T]) -> T:
    """A cache that keeps nothing: the default for a ``cache`` parameter."""
    return compute()
