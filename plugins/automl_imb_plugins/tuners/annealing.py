"""Simulated annealing."""

from bisect import insort
from collections.abc import Mapping

import numpy as np
from optuna.distributions import BaseDistribution

from automl_imb.contract import History, Tuner


class AnnealingTuner(Tuner):
    """Proposes a random neighbour of the current point, and sometimes moves to a worse one.

    From "Imbalanced Data Classification Using SVM Based on Improved Simulated Annealing Featuring Synthetic Data
    Generation and Reduction". A worse point is taken with probability exp((new - current) / T); the paper prints this
    with the sign reversed. Beyond the paper: any flat space, with steps on each parameter's own scale; a temperature
    scaled to the scores; and no point is proposed twice.

    Parameters
    ----------
    seed, space
        As for `Tuner`.
    temperature : float, optional
        The first T. By default, the median difference between successive scores so far.
    cooling : float, default=0.8
        V: after each step of the improved schedule, T becomes T x V.
    schedule : {"improved", "conventional"}, default="improved"
        The conventional schedule divides the first T by the step's number.
    step : float, default=0.2
        The standard deviation of a move, as a share of a parameter's range.
    """

    def __init__(
        self,
        seed: int | None = None,
        space: Mapping[str, BaseDistribution] | None = None,
        temperature: float | None = None,
        cooling: float = 0.8,
        schedule: str = "improved",
        step: float = 0.2,
    ) -> None:
        if schedule not in ("improved", "conventional") or not 0 < cooling <= 1:
            raise ValueError("schedule must be 'improved' or 'conventional', and cooling above 0 and at most 1.")
        super().__init__(seed, space)
        self.temperature, self.cooling, self.schedule, self.step = temperature, cooling, schedule, step

    def temperatures(self, scores: np.ndarray) -> np.ndarray:
        """T at each step from one score to the next."""
        steps, gaps = np.arange(1, len(scores)), np.abs(np.diff(scores))
        first = _running_medians(gaps) if self.temperature is None else self.temperature
        return first * (self.cooling ** (steps - 1.0) if self.schedule == "improved" else 1 / steps)

    def walk(self, scores: np.ndarray) -> list[int]:
        """After each finished trial, which one is the current point.

        It is replayed from the scores, so trials that were in flight together each face the point then current.
        """
        luck = np.random.default_rng(self.seed).standard_exponential(len(scores))
        path = [0]
        for new, temperature in enumerate(self.temperatures(scores), 1):
            path.append(new if scores[new] - scores[path[-1]] >= -temperature * luck[new] else path[-1])
        return path

    def propose(self, history: History, rng: np.random.Generator) -> np.ndarray | None:
        if not len(history.scores):
            return history.draw(rng)
        current = history.points[self.walk(history.scores)[-1]]
        for attempt in range(30):
            point = current.copy()
            for at in rng.choice(len(point), min(len(point), 2 + attempt // 10), replace=False):
                axis = history.axes[at]
                # Bounced off the ends, and wide enough to reach the next of a few values.
                moved = abs(point[at] + rng.normal(0, max(self.step, 1 / axis.size) * (1 + attempt / 10)))
                point[at] = 1 - abs(1 - moved) if axis.ordered else axis.draw(rng)
            if history.is_new(point):
                return point
        point = history.draw(rng)
        return point if history.is_new(point) else None


def _running_medians(values: np.ndarray) -> list[float]:
    ordered, medians = list[float](), []
    for count, value in enumerate(values.tolist(), 1):
        insort(ordered, value)
        medians.append((ordered[(count - 1) // 2] + ordered[count // 2]) / 2)
    return medians
