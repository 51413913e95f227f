"""How a check reports what it finds."""

from typing import Any

import numpy as np


class DamageError(ValueError):
    """A part of a model file cannot be what was saved."""


def require(sound: Any, fault: str) -> None:
    """``sound`` is a truth value, or an array of them that must all hold."""
    if not np.all(sound):
        raise DamageError(fault)


def within(values: Any, low: Any, high: Any) -> Any:
    """Whether each value is at least ``low`` and below ``high``."""
    return (values >= low) & (values < high)
