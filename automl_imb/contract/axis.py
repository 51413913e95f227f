"""A parameter as a coordinate."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution


@dataclass(frozen=True)
class Axis:
    """One parameter, mapped onto [0, 1] on its own scale."""

    distribution: Any

    @cached_property
    def size(self) -> float:
        """How many values it has; infinite for real numbers."""
        of = self.distribution
        if isinstance(of, CategoricalDistribution):
            return len(of.choices)
        return 1 if of.single() else round((of.high - of.low) / of.step) + 1 if of.step else math.inf

    @property
    def ordered(self) -> bool:
        """Whether near positions are alike."""
        return all(type(value) in (int, float) for value in getattr(self.distribution, "choices", ()))

    def position(self, value: Any) -> float:
        of = self.distribution
        if self.size == 1:
            return 0.0
        if isinstance(of, CategoricalDistribution):
            return of.to_internal_repr(value) / (self.size - 1)
        scale = math.log if of.log else float
        return (scale(value) - scale(of.low)) / (scale(of.high) - scale(of.low))

    def value(self, position: float) -> Any:
        of, position = self.distribution, min(max(float(position), 0.0), 1.0)
        if isinstance(of, CategoricalDistribution):
            return of.choices[round(position * (self.size - 1))]
        value = of.low * (of.high / of.low) ** position if of.log else of.low + position * (of.high - of.low)
        if of.step:
            value = of.low + round((value - of.low) / of.step) * of.step
        if isinstance(of, FloatDistribution):
            value = float(f"{value:.12g}")
        return min(max(int(value) if isinstance(of, IntDistribution) else value, of.low), of.high)

    def draw(self, rng: np.random.Generator) -> float:
        if isinstance(self.distribution, CategoricalDistribution):
            return rng.integers(int(self.size)) / max(self.size - 1, 1)
        return rng.random()
