"""Ranks one search's scored trials, and weighs the ensemble that they give."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from automl_imb.finishing.ensemble import ensemble_weights, pool, prior_weight
from automl_imb.metrics.objectives import Objective
from automl_imb.metrics.predictions import Predictions
from automl_imb.search.trial import Members, Trial

# So many of the best trials are weighed, then the best of each other type, and then the next best, up to the most.
# A weak model of another type adds more to an ensemble than one more copy of a strong one.
BEST_SHORTLISTED = 12
MOST_SHORTLISTED = 32
# Tuning yields many near copies. With few rare rows, the best of them are the luckiest, and would crowd out the variety
# that an ensemble needs. So two of a classifier and view are weighed, and one more for each so many rare rows.
FEWEST_ALIKE = 2
MOST_ALIKE = 6
RARE_ROWS_FOR_ANOTHER = 150
# Where the best is nearly perfect the loss is too flat to push a poor trial's weight down. So a trial is weighed only
# if its loss is within this factor of the best, give or take a few rows' worth.
WORST_FACTOR = 2
WORST_MARGIN = 3


@dataclass(frozen=True, eq=False)
class Archive:
    """The trials that could ship, at one moment. A search makes a new archive whenever those change.

    Attributes
    ----------
    truth
        The labels and weights of the rows that the inner folds hold out, in the order of the rows.
    single
        Whether the model is the best trial alone.
    fixed_weights
        By point, if the members are given.
    """

    truth: Predictions
    objective: Objective
    single: bool
    trials: tuple[Trial, ...] = ()
    fixed_weights: Mapping[str, float] | None = None

    @cached_property
    def best(self) -> Trial:
        return max(self.trials, key=self.merit)

    @cached_property
    def shortlist(self) -> list[Trial]:
        """The trials from which the members are chosen."""
        rare_rows = int(np.bincount(self.truth.y).min())
        most_alike = min(FEWEST_ALIKE + rare_rows // RARE_ROWS_FOR_ANOTHER, MOST_ALIKE)
        ranked = sorted(self.trials, key=lambda each: each.loss - 2 * math.log(prior_weight(each.number)))
        chosen, spare, alike = list[Trial](), list[Trial](), Counter[Any]()
        for trial in ranked:
            alike[trial.model_type] += 1
            if alike[trial.model_type] <= most_alike and trial.loss <= WORST_FACTOR * ranked[0].loss + WORST_MARGIN:
                has_place = len(chosen) < BEST_SHORTLISTED or alike[trial.model_type] == 1
                (chosen if has_place else spare).append(trial)
        return [*chosen, *spare][:MOST_SHORTLISTED]

    @cached_property
    def members(self) -> Members:
        """What the search would ship now."""
        if not self.trials:
            return []
        if self.single:
            return [(1.0, self.best)]
        if self.fixed_weights:
            given = [(self.fixed_weights[trial.candidate.point], trial) for trial in self.trials]
            return [(weight / sum(each for each, _ in given), trial) for weight, trial in given]
        outputs = np.array([each.log_proba for each in self.shortlist])
        prior = prior_weight(np.array([each.number for each in self.shortlist]))
        weights = ensemble_weights(outputs, self.truth.y, self.truth.weights, prior)
        pairs = [(float(weight), trial) for weight, trial in zip(weights, self.shortlist, strict=True) if weight]
        return sorted(pairs, key=lambda pair: -pair[0])

    def merit(self, trial: Trial) -> tuple[float, float]:
        """Higher is better: the user's metric, and then log loss."""
        return -np.inf if np.isnan(trial.score) else self.objective.sign * trial.score, -trial.loss

    def predictions(self, members: Members) -> Predictions:
        proba = pool((weight, trial.log_proba) for weight, trial in members)
        return replace(self.truth, proba=proba, native=members[0][1].own_classes)

    def row_losses(self, log_proba: np.ndarray, rows: Any = slice(None)) -> np.ndarray:
        """Each row's weighted log loss, from log probabilities by class and row."""
        y = self.truth.y[rows]
        return -log_proba[y, np.arange(len(y))] * self.truth.weights[rows]

    def ensemble_losses(self) -> np.ndarray:
        return self.row_losses(np.log(self.predictions(self.members).proba.T.clip(1e-300)))


def standard_errors_apart(losses: np.ndarray, reference: np.ndarray) -> float:
    """By how many standard errors the rows' losses exceed the reference's."""
    gaps = losses - reference
    return float(gaps.mean() / (gaps.std() / np.sqrt(len(gaps)) + 1e-12))
