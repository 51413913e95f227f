"""Search spaces, as data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from automl_imb.contract.axis import Axis
from automl_imb.errors import InputError


@dataclass(frozen=True)
class _Range:
    low: Any
    high: Any
    log: bool = False

    def __post_init__(self) -> None:
        if not self.low <= self.high or (self.log and self.low <= 0):
            raise InputError(f"{self!r} is not a range: it needs low <= high, and low > 0 on a log scale.")

    def to_optuna(self, value: Any) -> Any:
        return min(max(value, self.low), self.high)

    def from_optuna(self, value: Any) -> Any:
        return value

    def __contains__(self, value: Any) -> bool:
        return isinstance(value, int | float) and self.low <= value <= self.high

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}" + " (log)" * self.log


class Float(_Range):
    """Real numbers from ``low`` to ``high``, on a logarithmic scale if ``log``."""

    def distribution(self) -> BaseDistribution:
        return FloatDistribution(self.low, self.high, log=self.log)


class Int(_Range):
    """Whole numbers from ``low`` to ``high`` inclusive, on a logarithmic scale if ``log``."""

    def distribution(self) -> BaseDistribution:
        return IntDistribution(self.low, self.high, log=self.log)


@dataclass(frozen=True, init=False)
class Choice:
    """One of the listed values. Tuners take numbers that are listed side by side to be alike."""

    values: tuple[Any, ...]

    def __init__(self, values: Iterable[Any]) -> None:
        plain = tuple(value.item() if getattr(value, "ndim", None) == 0 else value for value in values)
        if not plain:
            raise InputError("A Choice needs at least one value.")
        object.__setattr__(self, "values", plain)

    def distribution(self) -> BaseDistribution:
        return CategoricalDistribution(self._labels())

    def to_optuna(self, value: Any) -> Any:
        return self._labels()[self.values.index(value)]

    def from_optuna(self, label: Any) -> Any:
        return self.values[self._labels().index(label)]

    def __contains__(self, value: Any) -> bool:
        return value in self.values

    def __str__(self) -> str:
        return "|".join(map(str, self.values))

    def _labels(self) -> list[Any]:
        # Optuna stores only plain values.
        return [value if isinstance(value, bool | int | float | str | None) else repr(value) for value in self.values]


Space = Mapping[str, Float | Int | Choice]
Params = Mapping[str, Any]


def middle(space: Space) -> dict[str, Any]:
    return {name: each.from_optuna(Axis(each.distribution()).value(0.5)) for name, each in space.items()}
