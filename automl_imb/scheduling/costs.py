"""How long one search's fits take: by its components' own models, corrected by what that search has measured."""

from collections import defaultdict
from dataclasses import replace
from statistics import fmean, median

import numpy as np

from automl_imb.contract import DataSummary
from automl_imb.contract.thinning import capped_counts
from automl_imb.evaluation.candidate import ENCODER, Candidate, stage_of
from automl_imb.search.state import SearchState
from automl_imb.search.trial import Trial

# What any fit costs, and what it costs to fetch and encode a cell. Even a narrow row is as dear as so many cells.
FIT_SECONDS = 0.001
CELL_SECONDS = 2e-8
ROW_CELLS = 10
# For a component with no model of its own, by cell of its training set.
UNKNOWN_CELL_SECONDS = {"classifier": 1e-6, "sampler": 1e-7, "selector": 1e-7, "feature": 1e-7}
# A sampler usually adds rows for the classifier.
SAMPLED_FACTOR = 1.5
RECENT_TRIALS = 5
# Finding the components of text: once, and for each character of the training rows and of the scored ones.
TOPIC_SECONDS = 0.05
TOPIC_CHARACTER_SECONDS = 1.5e-8
SCORED_CHARACTER_SECONDS = 1e-8


class Costs:
    """Predicts a candidate's times, in seconds of one worker. It reads no clock, and learns from one search only.

    A fit has its own work, and shared steps that only the first fit on those rows pays for: each feature maker, and
    the encoder if there is text.
    """

    def __init__(self, search: SearchState) -> None:
        self._space = search.space
        splits = search.problem.plan.splits
        self._fold_rows = fmean(len(splits[fold.split].train) for fold in search.scope.repeats[0])
        self._refit_rows = len(splits[search.scope.refit_split].train)
        self._characters = sum(column.length for column in self._space.data.columns_of("text"))
        self._modelled: dict[tuple[object, float, int], float] = {}
        self._measured: dict[str, float] = {}
        self._measured_a_row: dict[str, float] = {}
        # How many times as long as modelled the trials took, by what they have in common with a candidate.
        self._slowness = defaultdict[object, list[float]](list)
        self._step_slowness = defaultdict[str, list[float]](list)
        self._steps_done: set[object] = set()
        self._timed: set[str] = set()

    def observe(self, trial: Trial) -> None:
        candidate = trial.candidate
        if not trial.fits or any(fit.cut_short for fit in trial.fits) or candidate.key in self._measured:
            return
        steps = self._steps(candidate)
        own = fmean(fit.seconds - sum(fit.shared_seconds.get(step, 0) for step in steps) for fit in trial.fits)
        self._measured[candidate.key] = own
        for likeness in _likenesses(candidate):
            self._slowness[likeness].append(own / self._own_model(candidate, self._fold_rows))
        for step in steps:
            self._steps_done.add(_step_key(candidate, step))
            if seconds := [fit.shared_seconds[step] for fit in trial.fits if step in fit.shared_seconds]:
                self._step_slowness[step].append(median(seconds) / self._step_model(candidate, step, self._fold_rows))
        self._timed.update(candidate.recipe.names)
        if a_row := [fit.seconds_a_row for fit in trial.fits if fit.seconds_a_row]:
            self._measured_a_row[candidate.key] = median(a_row)

    def is_cold(self, candidate: Candidate) -> bool:
        """Whether a worker may first have to load a library for it."""
        specs = self._space.specs
        return any(
            specs[kind][name].warm_up and name not in self._timed for kind, name in candidate.recipe.components()
        )

    def modelled(self, candidate: Candidate) -> float:
        """For one fold, by the specs alone."""
        steps = sum(self._step_model(candidate, step, self._fold_rows) for step in self._steps_to_do(candidate))
        return self._own_model(candidate, self._fold_rows) + steps

    def fit(self, candidate: Candidate) -> float:
        """For one fold: as measured, or else the model corrected by the trials that are most like it."""
        steps = sum(self._step(candidate, step, self._fold_rows) for step in self._steps_to_do(candidate))
        return self._own(candidate) + steps

    def refit(self, candidate: Candidate) -> float:
        """For a fit on all the search's rows."""
        growth = self._own_model(candidate, self._refit_rows) / self._own_model(candidate, self._fold_rows)
        steps = sum(self._step(candidate, step, self._refit_rows) for step in self._steps(candidate))
        return growth * self._own(candidate) + steps

    def scoring_a_row(self, candidate: Candidate) -> float:
        """For a fitted candidate to score one more row."""
        rows = self._fold_rows
        steps = sum(
            self._step(candidate, step, rows, 1) - self._step(candidate, step, rows) for step in self._steps(candidate)
        )
        if candidate.key in self._measured_a_row:
            return steps + self._measured_a_row[candidate.key] + self.encoding_a_row
        return steps + self._own_model(candidate, rows, more_scored=1) - self._own_model(candidate, rows)

    @property
    def encoding_a_row(self) -> float:
        return CELL_SECONDS * (self._space.data.n_features + ROW_CELLS)

    def _own(self, candidate: Candidate) -> float:
        if candidate.key in self._measured:
            return self._measured[candidate.key]
        slowness = next((self._slowness[each] for each in _likenesses(candidate) if each in self._slowness), [1.0])
        return self._own_model(candidate, self._fold_rows) * median(slowness[-RECENT_TRIALS:])

    def _own_model(self, candidate: Candidate, rows: float, more_scored: int = 0) -> float:
        key = candidate.key, rows, more_scored
        if key not in self._modelled:
            data = self._shape(candidate, rows, more_scored)
            active = [(kind, name) for kind, name in self._space.active(candidate.recipe) if kind != "feature"]
            seconds = FIT_SECONDS + CELL_SECONDS * (_cells(data) + data.n_scored * data.n_features)
            seconds += sum(self._by_spec(candidate, kind, name, data) for kind, name in active)
            self._modelled[key] = seconds * (SAMPLED_FACTOR if "sampler" in dict(active) else 1)
        return self._modelled[key]

    def _steps(self, candidate: Candidate) -> tuple[str, ...]:
        return (ENCODER, *candidate.recipe.makers) if self._characters else candidate.recipe.makers

    def _steps_to_do(self, candidate: Candidate) -> list[str]:
        return [step for step in self._steps(candidate) if _step_key(candidate, step) not in self._steps_done]

    def _step(self, candidate: Candidate, step: str, rows: float, more_scored: int = 0) -> float:
        slowness = median(self._step_slowness[step][-RECENT_TRIALS:] or [1.0])
        return slowness * self._step_model(candidate, step, rows, more_scored)

    def _step_model(self, candidate: Candidate, step: str, rows: float, more_scored: int = 0) -> float:
        key = _step_key(candidate, step), rows, more_scored
        if key not in self._modelled:
            data = self._shape(candidate, rows, more_scored)
            if step == ENCODER:
                a_character = TOPIC_CHARACTER_SECONDS * data.n_rows + SCORED_CHARACTER_SECONDS * data.n_scored
                self._modelled[key] = TOPIC_SECONDS + self._characters * a_character
            else:
                self._modelled[key] = FIT_SECONDS + self._by_spec(candidate, "feature", step, data)
        return self._modelled[key]

    def _by_spec(self, candidate: Candidate, kind: str, name: str, data: DataSummary) -> float:
        if model := self._space.specs[kind][name].seconds:
            return model(candidate.params_of(stage_of(kind, name)), data)
        return _cells(data) * UNKNOWN_CELL_SECONDS[kind]

    def _shape(self, candidate: Candidate, rows: float, more_scored: int) -> DataSummary:
        """What the candidate trains on, of a split with so many ``rows``."""
        data = self._space.data
        counts = np.ceil(np.array(data.class_counts) * rows / data.n_rows).astype(int)
        counts = capped_counts(counts, candidate.rows) if candidate.rows else counts
        return replace(data, class_counts=tuple(counts.tolist()), n_scored=data.n_scored + more_scored)


def _cells(data: DataSummary) -> int:
    return data.n_rows * (data.n_features + ROW_CELLS)


def _step_key(candidate: Candidate, step: str) -> tuple[str, str, int | None]:
    """Candidates that agree in this share the step."""
    return step, repr(candidate.params_of(stage_of("feature", step))), candidate.rows


def _likenesses(candidate: Candidate) -> list[object]:
    """What other candidates may have in common with it, from most to least."""
    return [candidate.point, candidate.recipe, candidate.recipe.classifier, None]
