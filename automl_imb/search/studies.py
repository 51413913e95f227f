"""Gets points from the tuners, each through an Optuna study that is driven by ask and tell."""

import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import optuna
from optuna.trial import TrialState

from automl_imb.contract import Params, Space, TunerSpec
from automl_imb.evaluation.candidate import Candidate
from automl_imb.search.state import SearchState
from automl_imb.search.steps import Tune
from automl_imb.search.trial import Trial

# A tuner that proposes so many known points in a row has no new one.
REPEATS_TO_EXHAUST = 20


class Studies:
    """One search's studies, each made when it is first needed."""

    def __init__(self, state: SearchState) -> None:
        self._state = state
        self._studies: dict[Any, _Study] = {}

    def propose(self, step: Tune) -> Candidate | None:
        """The tuner's next new candidate, or ``None`` if it only repeats itself. A tuner may raise anything."""
        state = self._state
        tuner = state.space.specs["tuner"][step.tuner]
        # Results on other numbers of rows cannot be compared. A tuner that heeds none goes on with its list.
        key = step.recipe, step.tuner, None if tuner.exhaustive else step.rows
        if key not in self._studies:
            seed = zlib.crc32(repr((state.problem.seed, step.recipe, step.tuner)).encode())
            self._studies[key] = _Study(tuner, state.space.parameters(step.recipe), seed, self._merit)
        trials = [each for each in state.trials if each.candidate.recipe == step.recipe]
        comparable = [each for each in trials if each.candidate.rows == step.rows]
        params = self._studies[key].ask(comparable, lambda point: state.has_tried_point(Candidate(step.recipe, point)))
        return None if params is None else Candidate(step.recipe, params, step.rows)

    def _merit(self, trial: Trial) -> float | None:
        """What tuners maximise. A single model is chosen by the user's metric; an ensemble is weighed by log loss."""
        state = self._state
        is_complete = trial.status == "complete"
        if state.problem.single:
            return state.problem.objective.sign * trial.score if is_complete else None
        loss = trial.loss if is_complete else trial.likely_loss
        return None if loss is None else -loss / state.archive.known.weights.sum()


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
        for trial in trials:
            if trial.status != "running" and trial not in self._heard:
                self._heard.add(trial)
                # A trial that was dropped after a few folds may have no score, but it was no better than the others.
                worst = min(merits.values(), default=None) if trial.status == "pruned" else None
                self._hear(trial.candidate.params, merits.get(trial, worst))
        for _ in range(REPEATS_TO_EXHAUST):
            asked = self._study.ask(self._distributions)
            labels = asked.params
            params = {name: each.from_optuna(labels[name]) for name, each in self._space.items()}
            if not is_known(params):
                self._asked[repr(params)] = asked
                return params
            self._tell(asked, next((merit for each, merit in merits.items() if each.candidate.params == params), None))
        return None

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
