"""numba's compiler, with the settings that all our loops share."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(inner: bool = False, **options: Any) -> Callable[[Any], Any]:
    """``inner`` marks a function that only compiled code calls. That spares compiling its entry from Python."""
    options |= {"error_model": "numpy", "no_cpython_wrapper": inner}

    def decorate(function: Any) -> Any:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # No folder can be written, as in a locked container.
            return njit(**options)(function)

    return decorate
