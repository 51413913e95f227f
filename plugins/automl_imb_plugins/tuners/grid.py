"""Grid search."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution

from automl_imb.contract import Axis, History, Tuner

PRECISION = 1e6


class GridTuner(Tuner):
    """Visits every point of a grid once, in an order that spreads the first few over the whole space.

    Parameters
    ----------
    seed, space
        As for `Tuner`. The order does not depend on the seed.
    points : int, default=5
        Values a range, evenly spaced on its own scale. A choice keeps all of its values.
    """

    def __init__(
        self, seed: int | None = None, space: Mapping[str, BaseDistribution] | None = None, points: int = 5
    ) -> None:
        super().__init__(seed, space)
        self.points = points

    def propose(self, history: History, rng: np.random.Generator) -> np.ndarray | None:
        return next(new_grid_points(history, self.points), None)


def new_grid_points(history: History, points: int) -> Iterator[np.ndarray]:
    """The grid's points that have not been handed out."""
    ticks = [_ticks(axis, points) for axis in history.axes]
    total = math.prod(map(len, ticks))
    # A stride with no factor in common with the total reaches every point; the golden ratio spreads them.
    stride = max(total * 618_034 // 1_000_000, 1)
    while math.gcd(stride, total) > 1:
        stride += 1
    tried = set(map(tuple, (history.tried * PRECISION).round().tolist()))
    for step in range(total):
        number, point = (total // 2 + step * stride) % total, []
        for values in ticks:
            number, at = divmod(number, len(values))
            point.append(values[at])
        if tuple([round(at * PRECISION) for at in point]) not in tried:
            yield np.array(point)


def _ticks(axis: Axis, points: int) -> list[float]:
    count = int(axis.size if isinstance(axis.distribution, CategoricalDistribution) else min(axis.size, points))
    return sorted({axis.position(axis.value(at / max(count - 1, 1))) for at in range(count)})
