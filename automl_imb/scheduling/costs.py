"""How long one search's fits take: by its components' own models, corrected by what that search has measured."""

from collections import defaultdict
from dataclasses import replace
from statistics import fmean, median

import numpy as np

from automl_imb.contract.thinning import capped_counts
from automl_imb.evaluation.candidate import Candidate
from automl_imb.search.state import SearchState
from automl_imb.search.trial import Trial

# What any fit costs, and what it costs to fetch and encode a cell. Even a narrow row is as dear as so many cells.
FIT_SECONDS = 0.001
CELL_SECONDS = 2e-8
ROW_CELLS = 10
# For a component with no model of its own, by cell of its training set.
UNKNOWN_CELL_SECONDS = {"classifier": 1e-6, "sampler": 1e-7, "selector": 1e-7}
# A sampler usually adds rows for the classifier.
SAMPLED_FACTOR = 1.5
RECENT_TRIALS = 5


class Costs:
    """Predicts a candidate's times, in seconds of one worker. It reads no clock, and learns from one search only."""

    def __init__(self, search: SearchState) -> None:
        self._space = search.space
        splits = search.problem.plan.splits
        self._fold_rows = fmean(len(splits[fold.split].train) for fold in search.scope.repeats[0])
        self._refit_rows = len(splits[search.scope.refit_split].train)
        self._modelled: dict[tuple[str, float, int], float] = {}
        self._measured: dict[str, float] = {}
        self._measured_a_row: dict[str, float] = {}
        # How many times as long as modelled the trials took, by what they have in common with a candidate.
        self._slowness = defaultdict[object, list[float]](list)
        self._timed: set[str] = set()

    def observe(self, trial: Trial) -> None:
        candidate = trial.candidate
        if trial.fits and not any(fit.cut_short for fit in trial.fits) and candidate.key not in self._measured:
            seconds = self._measured[candidate.key] = fmean(fit.seconds for fit in trial.fits)
            for likeness in _likenesses(candidate):
                self._slowness[likeness].append(seconds / self.modelled(candidate))
            self._timed.update(candidate.recipe)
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
        return self._model(candidate, self._fold_rows)

    def fit(self, candidate: Candidate) -> float:
        """For one fold: as measured, or else the model corrected by the trials that are most like it."""
        if candidate.key in self._measured:
            return self._measured[candidate.key]
        slowness = next((self._slowness[each] for each in _likenesses(candidate) if each in self._slowness), [1.0])
        return self.modelled(candidate) * median(slowness[-RECENT_TRIALS:])

    def refit(self, candidate: Candidate) -> float:
        """For a fit on all the search's rows."""
        return self.fit(candidate) * self._model(candidate, self._refit_rows) / self.modelled(candidate)

    def scoring_a_row(self, candidate: Candidate) -> float:
        """For a fitted candidate to score one more row."""
        if candidate.key in self._measured_a_row:
            return self._measured_a_row[candidate.key] + self.encoding_a_row
        return self._model(candidate, self._fold_rows, more_scored=1) - self.modelled(candidate)

    @property
    def encoding_a_row(self) -> float:
        return CELL_SECONDS * (self._space.data.n_features + ROW_CELLS)

    def _model(self, candidate: Candidate, rows: float, more_scored: int = 0) -> float:
        key = candidate.key, rows, more_scored
        if key not in self._modelled:
            data = self._space.data
            counts = np.ceil(np.array(data.class_counts) * rows / data.n_rows).astype(int)
            counts = capped_counts(counts, candidate.rows) if candidate.rows else counts
            data = replace(data, class_counts=tuple(counts.tolist()), n_scored=data.n_scored + more_scored)
            cells = data.n_rows * (data.n_features + ROW_CELLS)
            seconds = FIT_SECONDS + CELL_SECONDS * (cells + data.n_scored * data.n_features)
            for kind, name in (active := self._space.active(candidate.recipe)):
                model = self._space.specs[kind][name].seconds
                seconds += model(candidate.params_of(kind), data) if model else cells * UNKNOWN_CELL_SECONDS[kind]
            self._modelled[key] = seconds * (SAMPLED_FACTOR if "sampler" in dict(active) else 1)
        return self._modelled[key]


def _likenesses(candidate: Candidate) -> list[object]:
    """What other candidates may have in common with it, from most to least."""
    return [candidate.point, candidate.recipe, candidate.recipe.classifier, None]
