"""One combination's Optuna study, driven by ask and tell."""

import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import tee
from typing import Any

import optuna
from optuna.trial import TrialState

from automl_imb.contract import Axis, Params, Space, TunerSpec
from automl_imb.evaluation.candidate import Recipe
from automl_imb.search.archive import Trial

REPEATS_TO_EXHAUST = 20


class _Distributions(dict[str, Any]):
    """They never change, so Optuna may share them among trials instead of copying and comparing them."""

    def __deepcopy__(self, memo: Any) -> "_Distributions":
        return _Distributions(self)


class Study:
    """A tuner on one recipe's flat space. It learns of the recipe's other trials too, whoever proposed them."""

    def __init__(self, tuner: TunerSpec, space: Space, seed: int, sign: int) -> None:
        self.space, self.sign = space, sign
        self.distributions = _Distributions({name: each.distribution() for name, each in space.items()})
        sampler = tuner.create({}, seed=seed, space=self.distributions)
        if not isinstance(sampler, optuna.samplers.BaseSampler):
            raise TypeError(f"build returned {type(sampler).__name__}, which is not an Optuna sampler")
        self.study = optuna.create_study(sampler=sampler, direction="maximize" if sign > 0 else "minimize")
        self._asked: dict[str, optuna.Trial] = {}
        self._heard: set[int] = set()

    def ask(self, trials: Sequence[Trial], is_new: Callable[[Params], bool]) -> Params | None:
        """The tuner's next new point given the recipe's trials, or ``None`` if it only repeats itself."""
        scores = [trial.score for trial in trials if trial.status == "complete"]
        worst = min(scores, key=lambda score: self.sign * score, default=None)
        for trial in trials:
            if trial.status != "running" and trial.number not in self._heard:
                self._heard.add(trial.number)
                # A trial that was dropped after a few folds has no score, but it was no better than the others.
                self._hear(trial.candidate.params, {"complete": trial.score, "pruned": worst}.get(trial.status))
        for _ in range(REPEATS_TO_EXHAUST):
            asked, params = self._ask()
            if is_new(params):
                self._asked[repr(params)] = asked
                return params
            same = (trial.score for trial in trials if trial.status == "complete" and trial.candidate.params == params)
            self._tell(asked, next(same, None))
        return None

    def listed(self) -> Iterator[Params]:
        """The points of a tuner that heeds no scores, until it only repeats itself."""
        seen: set[str] = set()
        repeats, size = 0, math.prod(Axis(each).size for each in self.distributions.values())
        while repeats < REPEATS_TO_EXHAUST and len(seen) < size:
            asked, params = self._ask()
            self._tell(asked, 0.0)
            repeats = repeats + 1 if repr(params) in seen else 0
            if not repeats:
                seen.add(repr(params))
                yield params

    def _ask(self) -> tuple[optuna.Trial, Params]:
        asked = self.study.ask(self.distributions)
        labels = asked.params
        return asked, {name: each.from_optuna(labels[name]) for name, each in self.space.items()}

    def _hear(self, params: Params, value: float | None) -> None:
        value = None if value != value else value
        if asked := self._asked.pop(repr(params), None):
            self._tell(asked, value)
        elif all(name in params and params[name] in each for name, each in self.space.items()):
            labels: Any = {name: each.to_optuna(params[name]) for name, each in self.space.items()}
            state = TrialState.FAIL if value is None else TrialState.COMPLETE
            self.study.add_trial(
                optuna.trial.create_trial(state=state, value=value, params=labels, distributions=self.distributions)
            )

    def _tell(self, asked: optuna.Trial, value: float | None) -> None:
        with suppress(RuntimeError):  # Optuna's exhaustive samplers try to stop a loop that is not running.
            self.study.tell(asked, value, TrialState.FAIL if value is None else TrialState.COMPLETE)


class Listing:
    """One search's place among an exhaustive tuner's points. They depend on no score, so all searches share them."""

    def __init__(self, points: Iterator[Params | Exception]) -> None:
        self._points = points

    def ask(self, trials: Sequence[Trial], is_new: Callable[[Params], bool]) -> Params | None:
        for point in self._points:
            if isinstance(point, Exception):
                raise point
            if is_new(point):
                return point
        return None


def _with_error(points: Iterator[Params]) -> Iterator[Params | Exception]:
    """An error as the last item, so that every search meets it and not only the first."""
    try:
        yield from points
    except Exception as error:
        yield error


class Studies:
    """Makes the studies for all the searches of a run."""

    def __init__(self, seed: int, sign: int) -> None:
        self.seed, self.sign = seed, sign
        self._listed: dict[str, Iterator[Params | Exception]] = {}

    def make(self, recipe: Recipe, tuner: TunerSpec, space: Space) -> Study | Listing:
        study = partial(Study, tuner, space, zlib.crc32(repr((self.seed, recipe, tuner.name)).encode()), self.sign)
        if not tuner.exhaustive:
            return study()
        key = repr((recipe, tuner.name, space))
        self._listed[key], points = tee(self._listed.get(key) or _with_error(study().listed()))
        return Listing(points)
