"""Gets points from the tuners, each through an Optuna study that is driven by ask and tell."""

import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count, filterfalse, islice
from typing import Any

import optuna
from optuna.trial import TrialState

from automl_imb.contract import Axis, Params, Space, TunerSpec
from automl_imb.evaluation.candidate import Candidate, Recipe
from automl_imb.search.state import SearchState
from automl_imb.search.steps import Tune
from automl_imb.search.trial import Trial

# A tuner that proposes so many known points in a row has no new one.
REPEATS_TO_EXHAUST = 20


class Studies:
    """One search's studies, each made when it is first needed. The searches of a run share their ``lists``."""

    def __init__(self, state: SearchState, lists: dict[str, PointList]) -> None:
        self._state = state
        self._lists = lists
        self._studies: dict[Tune, _Study] = {}
        self._listed: dict[tuple[Recipe, str], Iterator[Params]] = {}

    def propose(self, step: Tune) -> Candidate | None:
        """The tuner's next new candidate, or ``None`` if it only repeats itself. A tuner may raise anything."""

        def is_known(point: Params) -> bool:
            return self._state.has_tried_point(Candidate(step.recipe, point))

        if self._state.space.specs["tuner"][step.tuner].exhaustive:
            params = next(filterfalse(is_known, self._points_of(step)), None)
        else:
            # Results on other numbers of rows cannot be compared, so each number has its own study.
            key = replace(step, opened=None)
            if key not in self._studies:
                self._studies[key] = self._new_study(step)
            trials = (each for each in self._state.trials if each.candidate.recipe == step.recipe)
            params = self._studies[key].ask([each for each in trials if each.candidate.rows == step.rows], is_known)
        return None if params is None else Candidate(step.recipe, params, step.rows)

    def _points_of(self, step: Tune) -> Iterator[Params]:
        """This search's place in an exhaustive tuner's list."""
        if (step.recipe, step.tuner) not in self._listed:
            key = repr((step.recipe, step.tuner, self._state.space.parameters(step.recipe)))
            if key not in self._lists:
                self._lists[key] = PointList(self._new_study(step))
            self._listed[step.recipe, step.tuner] = iter(self._lists[key])
        return self._listed[step.recipe, step.tuner]

    def _new_study(self, step: Tune) -> _Study:
        space = self._state.space
        seed = zlib.crc32(repr((self._state.problem.seed, step.recipe, step.tuner)).encode())
        return _Study(space.specs["tuner"][step.tuner], space.parameters(step.recipe), seed, self._merit)

    def _merit(self, trial: Trial) -> float | None:
        """What tuners maximise. A single model is chosen by the user's metric; an ensemble is weighed by log loss."""
        state = self._state
        is_complete = trial.status == "complete"
        if state.problem.single:
            return state.problem.objective.sign * trial.score if is_complete else None
        loss = trial.loss if is_complete else trial.likely_loss
        return None if loss is None else -loss / state.archive.truth.weights.sum()


class PointList:
    """The points of a tuner that heeds no scores, asked for once however many searches go through them.

    With a study for each search instead, the whole fit of a small nested grid takes a third longer.
    """

    def __init__(self, study: _Study) -> None:
        self._unlisted = study.unscored_points()
        self._points: list[Params] = []
        self._error: Exception | None = None

    def __iter__(self) -> Iterator[Params]:
        for at in count():
            if at == len(self._points) and not self._error:
                try:
                    self._points += islice(self._unlisted, 1)
                except Exception as error:  # Every search must meet it, and not only the first.
                    self._error = error
            if at == len(self._points):
                if self._error:
                    raise self._error
                return
            yield self._points[at]


class _Study:
    """A tuner on one recipe's flat space. It learns of the recipe's other trials too, whoever proposed them."""

    def __init__(self, tuner: TunerSpec, space: Space, seed: int, merit: Callable[[Trial], float | None]) -> None:
        self._space = space
        self._merit = merit
        self._distributions = {name: each.distribution() for name, each in space.items()}
        sampler = tuner.create({}, seed=seed, space=self._distributions)
        if not isinstance(sampler, optuna.samplers.BaseSampler):
            raise TypeError(f"build returned {type(sampler).__name__}, which is not an Optuna sampler")
        self._study = optuna.create_study(sampler=sampler, direction="maximize")
        self._asked: dict[str, optuna.Trial] = {}
        self._heard: set[Trial] = set()

    def ask(self, trials: Sequence[Trial], is_known: Callable[[Params], bool]) -> Params | None:
        merits = {trial: merit for trial in trials if (merit := self._merit(trial)) is not None}
        # Of the trials that are new to it, the best comes last: a tuner that walks goes on from the latest point.
        for trial in sorted(trials, key=lambda each: merits.get(each, -math.inf)):
            if trial.status != "running" and trial not in self._heard:
                self._heard.add(trial)
                # A trial that was dropped after a few folds may have no score, but it was no better than the others.
                worst = min(merits.values(), default=None) if trial.status == "pruned" else None
                self._hear(trial.candidate.params, merits.get(trial, worst))
        for _ in range(REPEATS_TO_EXHAUST):
            asked, params = self._next()
            if not is_known(params):
                self._asked[repr(params)] = asked
                return params
            self._tell(asked, next((merit for each, merit in merits.items() if each.candidate.params == params), None))
        return None

    def unscored_points(self) -> Iterator[Params]:
        """The tuner's points when it is told no scores, until the space is used up or it only repeats itself."""
        size = math.prod(Axis(each).size for each in self._distributions.values())
        seen: set[str] = set()
        repeats = 0
        while repeats < REPEATS_TO_EXHAUST and len(seen) < size:
            asked, params = self._next()
            self._tell(asked, 0.0)
            repeats = repeats + 1 if repr(params) in seen else 0
            if not repeats:
                seen.add(repr(params))
                yield params

    def _next(self) -> tuple[optuna.Trial, Params]:
        asked = self._study.ask(self._distributions)
        labels = asked.params
        return asked, {name: each.from_optuna(labels[name]) for name, each in self._space.items()}

    def _hear(self, params: Params, merit: float | None) -> None:
        merit = None if merit != merit else merit
        if asked := self._asked.pop(repr(params), None):
            self._tell(asked, merit)
        elif all(name in params and params[name] in each for name, each in self._space.items()):
            labels: Any = {name: each.to_optuna(params[name]) for name, each in self._space.items()}
            state = TrialState.FAIL if merit is None else TrialState.COMPLETE
            self._study.add_trial(
                optuna.trial.create_trial(state=state, value=merit, params=labels, distributions=self._distributions)
            )

    def _tell(self, asked: optuna.Trial, merit: float | None) -> None:
        with suppress(RuntimeError):  # Optuna's exhaustive samplers try to stop a loop that is not running.
            self._study.tell(asked, merit, TrialState.FAIL if merit is None else TrialState.COMPLETE)
