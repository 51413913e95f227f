"""What an estimator works out from its fitted state in order to predict quickly."""

from typing import Any


class CachesDerived:
    """Keeps such things until the next fit, and out of stored models."""

    def _derived_from(self, fitted: object) -> dict[str, Any]:
        """``fitted`` is a part of the state that each fit replaces."""
        if getattr(self, "_derived", (None,))[0] is not fitted:
            self._derived: tuple[object, dict[str, Any]] = fitted, {}
        return self._derived[1]

    def __getstate__(self) -> dict[str, Any]:
        state: Any = super().__getstate__()
        return {name: value for name, value in state.items() if name != "_derived"}
