"""One search's trials with their out-of-fold scores, and the ensemble that they give."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from automl_imb.evaluation.candidate import Candidate, Fit
from automl_imb.execution.base import Failure
from automl_imb.finishing.calibration import Calibration, calibrate
from automl_imb.finishing.ensemble import blend, ensemble_weights, prior_weight
from automl_imb.folds.plan import Fold
from automl_imb.metrics.objectives import Objective
from automl_imb.metrics.predictions import Predictions
from automl_imb.metrics.thresholds import fixed_rule

SHORTLIST = 20
# Tuning yields many near copies, which would crowd out the variety that an ensemble needs.
SHORTLIST_ALIKE = 2


@dataclass(eq=False)
class Trial:
    """A candidate in one search.

    ``origin`` says why it was tried: "start", "comparison" with the same candidate without its sampler or selector,
    "tuner", or "more rows". ``loss`` is the summed log loss of ``log_proba``, its calibrated out-of-fold output.
    ``first_round`` keeps the score and that output from before any repeated folds, when all trials are on a par.
    """

    candidate: Candidate
    tuner: str
    origin: str
    number: int = -1
    status: str = "running"
    failure: Failure | None = None
    folds: list[Fold] = field(default_factory=list)
    fits: list[Fit] = field(default_factory=list)
    repeats: int = 0
    score: float = np.nan
    loss: float = np.inf
    calibration: Calibration = None  # type: ignore[assignment]
    log_proba: np.ndarray = None  # type: ignore[assignment]
    native: np.ndarray | None = None
    first_round: tuple[float, np.ndarray] = None  # type: ignore[assignment]

    @property
    def seconds(self) -> float:
        return sum(fit.seconds for fit in self.fits)


Members = list[tuple[float, Trial]]


class Archive:
    """``known`` holds the labels and weights of the rows that the inner folds hold out, in the order of the rows."""

    def __init__(self, known: Predictions, objective: Objective, threshold: Any, single: bool) -> None:
        self.known, self.objective, self.threshold, self.single = known, objective, threshold, single
        self.trials: list[Trial] = []
        self.complete: list[Trial] = []
        self._members: Members | None = None

    def add_scores(self, trial: Trial, scores: np.ndarray) -> None:
        """Calibrate a trial's out-of-fold scores, and score it under its own decision rule."""
        known = self.known
        trial.calibration = calibrate(scores, known.y, known.weights)
        trial.log_proba = trial.calibration.log_proba(scores).astype(np.float32)
        trial.loss = float(self.row_losses(trial.log_proba).sum())
        predictions = self.predictions([(1, trial)])
        trial.score = self.objective.score(predictions, fixed_rule(predictions, self.threshold))
        if trial.status != "complete":
            self.complete.append(trial)
            trial.first_round = trial.score, trial.log_proba
        trial.status, self._members = "complete", None

    def withdraw(self, trial: Trial, failure: Failure) -> None:
        """Take a complete trial out of the running, so that the ensemble is weighed without it."""
        self.complete.remove(trial)
        trial.status = "failed"
        trial.failure = failure
        self._members = None

    def row_losses(self, log_proba: np.ndarray, rows: Any = slice(None)) -> np.ndarray:
        y = self.known.y[rows]
        return -log_proba[y, np.arange(len(y))] * self.known.weights[rows]

    def predictions(self, members: Members) -> Predictions:
        proba = blend((weight, trial.log_proba) for weight, trial in members)
        return replace(self.known, proba=proba, native=members[0][1].native)

    def merit(self, trial: Trial) -> tuple[float, float]:
        """Higher is better: the user's metric, and then log loss."""
        return -np.inf if np.isnan(trial.score) else self.objective.sign * trial.score, -trial.loss

    def best(self) -> Trial:
        return max(self.complete, key=self.merit)

    def shortlist(self) -> list[Trial]:
        chosen, alike = [], Counter[Any]()
        for trial in sorted(self.complete, key=lambda each: each.loss - 2 * math.log(prior_weight(each.number))):
            kind = trial.candidate.recipe.classifier, trial.candidate.params.get("view")
            alike[kind] += 1
            if alike[kind] <= SHORTLIST_ALIKE:
                chosen.append(trial)
        # Where the best is nearly perfect the loss is too flat to push a poor candidate's weight down.
        return [trial for trial in chosen[:SHORTLIST] if trial.loss <= 2 * chosen[0].loss + 3]

    def members(self) -> Members:
        """What the search would ship now, heaviest first."""
        if self.single:
            return [(1.0, self.best())]
        if self._members is None:
            trials = self.shortlist()
            outputs, prior = (
                np.array([each.log_proba for each in trials]),
                prior_weight(np.array([each.number for each in trials])),
            )
            weights = ensemble_weights(outputs, self.known.y, self.known.weights, prior)
            pairs = [(float(weight), trial) for weight, trial in zip(weights, trials, strict=True) if weight]
            self._members = sorted(pairs, key=lambda pair: -pair[0])
        return self._members


def standard_errors_apart(losses: np.ndarray, reference: np.ndarray) -> float:
    """By how many standard errors the rows' losses exceed the reference's."""
    gaps = losses - reference
    return float(gaps.mean() / (gaps.std() / np.sqrt(len(gaps)) + 1e-12))


def rows_of(folds: Sequence[Fold]) -> np.ndarray:
    return np.concatenate([fold.valid for fold in folds])
