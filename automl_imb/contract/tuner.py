"""A base class that turns "propose the next point" into an Optuna sampler."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from automl_imb.contract.axis import Axis


@dataclass(frozen=True)
class History:
    """A study so far, in the unit cube.

    Attributes
    ----------
    axes
        One `Axis` a parameter.
    points, scores
        The finished trials, oldest first. Higher is better, whatever the study's direction. In a search, the trials
        that others proposed are added before each turn, the best of them last.
    tried
        Every point handed out, also those that failed or are still running.
    """

    axes: Sequence[Axis]
    points: np.ndarray
    scores: np.ndarray
    tried: np.ndarray

    def snap(self, point: Sequence[float] | np.ndarray) -> np.ndarray:
        """The nearest point that the space holds."""
        return np.array([axis.position(axis.value(at)) for axis, at in zip(self.axes, point, strict=True)])

    def is_new(self, point: Sequence[float] | np.ndarray) -> bool:
        return not (np.abs(self.tried - self.snap(point)) < 1e-9).all(axis=1).any()

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """A random point, and a new one if a few tries find any."""
        for _ in range(50):
            point = np.array([axis.draw(rng) for axis in self.axes])
            if self.is_new(point):
                break
        return point


class Tuner(BaseSampler):
    """An Optuna sampler for flat spaces, of which a subclass writes only `propose`.

    A proposal depends on the study's trials and the seed alone, so any number of trials may be in flight.

    Parameters
    ----------
    seed : int, optional
    space : mapping of names to Optuna distributions, optional
        By default it is learnt from the parameters that earlier trials asked for.
    """

    def __init__(self, seed: int | None = None, space: Mapping[str, BaseDistribution] | None = None) -> None:
        self.seed = np.random.SeedSequence(seed).entropy
        self.space = space
        self._placed_in: object = None
        self._placed: dict[int, list[float]] = {}

    @abstractmethod
    def propose(self, history: History, rng: np.random.Generator) -> np.ndarray | None:
        """Return the next point, with a coordinate in [0, 1] an axis, or ``None`` if none is left."""

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        space = dict(self.space or {})
        if self.space is None:
            for earlier in study.get_trials(deepcopy=False):
                space.update(earlier.distributions)
        return {name: space[name] for name in sorted(space) if not space[name].single()}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        history, rng = self._history(study, search_space), self._rng(trial.number)
        point = self.propose(history, rng)
        if point is None:
            # Optuna has no way to withdraw a trial, so it gets a point that is already known.
            point = history.tried[0] if len(history.tried) else history.draw(rng)
            with suppress(RuntimeError):  # Raised under ask and tell, where there is no loop to stop.
                study.stop()
        return {name: axis.value(at) for name, axis, at in zip(search_space, history.axes, point, strict=True)}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        axis = Axis(param_distribution)
        history = History([axis], np.empty((0, 1)), np.empty(0), np.empty((0, 1)))
        point = self.propose(history, self._rng(trial.number, *param_name.encode()))
        return axis.value(0.5 if point is None else point[0])

    def _rng(self, *keys: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=keys))

    def _history(self, study: Study, space: dict[str, BaseDistribution]) -> History:
        axes, trials = {name: Axis(distribution) for name, distribution in space.items()}, []
        if self._placed_in != (study.study_name, space):
            self._placed_in, self._placed = (study.study_name, space), {}
        for trial in study.get_trials(deepcopy=False):
            if trial.number not in self._placed and space.items() <= trial.distributions.items():
                self._placed[trial.number] = [axis.position(trial.params[name]) for name, axis in axes.items()]
            if trial.number in self._placed:
                trials.append(trial)
        tried = np.array([self._placed[trial.number] for trial in trials]).reshape(len(trials), len(axes))
        scored = (TrialState.COMPLETE, TrialState.PRUNED)
        values = np.array([trial.value if trial.state in scored else None for trial in trials], dtype=float)
        sign = 1 if study.direction == StudyDirection.MAXIMIZE else -1
        finished = np.isfinite(values)
        return History(list(axes.values()), tried[finished], sign * values[finished], tried)
