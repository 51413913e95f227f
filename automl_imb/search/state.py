"""All that one search knows. It sees nothing of its outer fold, and only its own methods change it."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from automl_imb.evaluation.candidate import Candidate, Fit, Recipe
from automl_imb.execution.base import Failure
from automl_imb.finishing.calibration import calibrate
from automl_imb.folds.plan import Fold, Scope
from automl_imb.metrics.thresholds import fixed_rule
from automl_imb.search.agenda import make_agenda
from automl_imb.search.archive import Archive, standard_errors_apart
from automl_imb.search.problem import Problem
from automl_imb.search.retirement import Retirement
from automl_imb.search.steps import Repeat, Try, Tune
from automl_imb.search.trial import MORE_FOLDS, TUNER, Trial

# A tuned point is dropped after half its folds if it is so many standard errors behind the best of its classifier,
PRUNE_AT = 1.5
# once there are so many to compare it with.
FEWEST_RIVALS = 3
# The ensemble has clearly gained if its loss fell by so many standard errors, and by a row's worth.
CLEAR_GAIN = 2.0
LEAST_GAIN = 1.0


@dataclass(eq=False)
class Round:
    """One round of folds for a trial. With a ``rival``'s output, the first half decide whether the rest are run."""

    trial: Trial
    folds: list[Fold]
    origin: str
    rival: np.ndarray | None = None
    replaces: Trial | None = None
    fits: list[Fit] = field(default_factory=list)
    failure: Failure | None = None
    likely_loss: float | None = None
    done: bool = False
    was_given_up: bool = False

    @property
    def wanted(self) -> list[int]:
        """The splits whose fits are needed next."""
        end = len(self.folds) // 2 if self.rival is not None and not self.fits else len(self.folds)
        return [fold.split for fold in self.folds[len(self.fits) : end]]


class SearchState:
    """One search on one scope. Call `start`, then `receive` until the round is done, and then `settle`.

    Parameters
    ----------
    earlier
        Trials of an earlier run on the same folder, to be taken up again first.

    Attributes
    ----------
    trials
        In the order in which they were started.
    scored
        Those that are complete, with any that the same point on more rows has since outgrown.
    archive
        Those that could ship.
    running
        The rounds that have been started and not settled, oldest first.
    opened
        How many items of the ``agenda`` have been dealt with.
    tuned_since_gain
        How many tuned trials have ended since the ensemble last clearly gained.
    refusals
        By recipe, the time that was left at each of the last points that there was no time for.
    """

    def __init__(self, problem: Problem, scope: Scope, earlier: Sequence[Try] = ()) -> None:
        self.problem = problem
        self.scope = scope
        self.space = problem.space(scope)
        self.agenda = make_agenda(self.space, problem.is_large)
        self.rows = np.sort(_valid_rows(scope.repeats[0]))
        self.earlier = deque(step for step in earlier if self.space.holds(step.candidate.recipe))
        self.trials: list[Trial] = []
        self.scored: list[Trial] = []
        fixed_weights = {candidate.point: weight for weight, candidate in problem.fixed}
        self.archive = Archive(problem.truth_of(self.rows), problem.objective, problem.single, (), fixed_weights)
        self.running: deque[Round] = deque()
        self.retirement = Retirement(self.space)
        self.opened = 0
        self.rounds_started = Counter[str]()
        self.exhausted: set[tuple[Recipe, str]] = set()
        self.tuned_since_gain = 0
        self.refusals: dict[Recipe, list[float]] = {}
        self._too_late: set[Trial] = set()
        self._points: set[str] = set()
        self._losses_at_gain: np.ndarray | None = None
        self._places: dict[tuple[int, ...], np.ndarray] = {}

    @property
    def trials_left(self) -> float:
        return (self.problem.max_trials or np.inf) - len(self.trials)

    @property
    def has_model(self) -> bool:
        """Whether some trial has all its fits, even if it is yet to be settled."""
        return bool(self.scored) or any(len(each.fits) == len(each.folds) for each in self.running)

    def has_tried_point(self, candidate: Candidate) -> bool:
        """Whether it has been started on any number of rows."""
        return candidate.point in self._points

    def may_try(self, candidate: Candidate) -> bool:
        """Whether it is new, and none of its components is retired."""
        return candidate.key not in self.rounds_started and self.retirement.allows(candidate.recipe)

    def start(self, step: Try | Repeat) -> Round:
        if isinstance(step, Repeat):
            started = Round(step.trial, self.scope.repeats[step.trial.repeats], MORE_FOLDS)
        else:
            trial = Trial(step.candidate, step.tuner, step.origin, len(self.trials))
            started = Round(trial, self.scope.repeats[0], step.origin, self._rival(trial), step.replaces)
            if step.replaces:
                trial.number = step.replaces.number
            else:
                self.trials.append(trial)
            if self.earlier and step is self.earlier[0]:
                self.earlier.popleft()
            if step.origin == TUNER:
                self.refusals.pop(step.candidate.recipe, None)
            self._points.add(step.candidate.point)
            self.opened = step.opened or self.opened
        self.rounds_started[started.trial.candidate.key] += 1
        self.running.append(started)
        return started

    def refuse_point(self, step: Tune, left: float) -> None:
        """A tuner's point would not end in the ``left`` seconds."""
        self.refusals.setdefault(step.recipe, []).append(left)
        self.opened = step.opened or self.opened

    def exhaust(self, step: Tune, error: str | None = None) -> None:
        """A tuner has no further point for a recipe. After an ``error`` it has none for any."""
        self.exhausted.add((step.recipe, step.tuner))
        self.opened = step.opened or self.opened
        if error:
            self.retirement.retire("tuner", step.tuner, error)

    def receive(self, running: Round, results: list[Fit | Failure]) -> None:
        """Take the results for `Round.wanted`. Nothing that the policy reads changes until `settle`."""
        running.failure = next((each for each in results if isinstance(each, Failure)), None)
        running.fits += [each for each in results if isinstance(each, Fit)]
        running.done = bool(running.failure) or len(running.fits) == len(running.folds) or self._is_beaten(running)

    def give_up(self, running: Round) -> None:
        """End a round whose other fits there is no time for."""
        running.done = True
        running.was_given_up = True

    def settle(self, ended: Round) -> None:
        """Record a round. A trial that lacks folds cannot win."""
        self.running.remove(ended)
        trial = ended.trial
        if len(ended.fits) == len(ended.folds):
            self._score(ended)
        elif trial.status == "complete":  # A further round failed; the earlier ones stand.
            return
        else:
            trial.status = "failed" if ended.failure else "pruned"
            trial.failure = ended.failure
            trial.fits = ended.fits
            trial.likely_loss = None if ended.failure else ended.likely_loss
        self.retirement.record(trial)
        if ended.origin == TUNER:
            self.tuned_since_gain += 1
        if self.tuned_since_gain and self.archive.trials:
            self._note_any_gain()

    def withdraw(self, trials: Iterable[Trial], failure: Failure) -> None:
        """Fail complete trials, on any number of rows, so that the ensemble is weighed without them."""
        points = {trial.candidate.point for trial in trials}
        for trial in [each for each in self.scored if each.candidate.point in points]:
            self.scored.remove(trial)
            trial.status = "failed"
            trial.failure = failure
        self._renew_archive()

    def pass_over(self, trials: Iterable[Trial]) -> None:
        """Weigh the ensemble without trials that there is no time to ship. Their scores stand."""
        self._too_late.update(trials)
        self._renew_archive()

    def _score(self, ended: Round) -> None:
        """Calibrate a trial's out-of-fold scores, and score it under its own decision rule."""
        trial, archive = ended.trial, self.archive
        trial.fits = trial.fits + ended.fits
        trial.repeats += 1
        folds = [fold for each in self.scope.repeats[: trial.repeats] for fold in each]
        scores = self._in_row_order(folds, [fit.scores for fit in trial.fits])
        if trial.repeats > 1:
            scores = scores.reshape(len(self.rows), trial.repeats, -1).mean(axis=1)
        if by_fit := [fit.own_classes for fit in ended.fits if fit.own_classes is not None]:
            trial.own_classes = self._in_row_order(ended.folds, by_fit)
        trial.calibration = calibrate(scores, archive.truth.y, archive.truth.weights)
        trial.log_proba = trial.calibration.log_proba(scores).astype(np.float32)
        trial.loss = float(archive.row_losses(trial.log_proba).sum())
        predictions = archive.predictions([(1, trial)])
        trial.score = archive.objective.score(predictions, fixed_rule(predictions, self.problem.threshold))
        if trial.repeats == 1:
            trial.status = "complete"
            trial.first_round = trial.score, trial.log_proba
            self.scored.append(trial)
        if ended.replaces:
            self.trials[trial.number] = trial
        self._renew_archive()

    def _renew_archive(self) -> None:
        """Of the trials with one point, only that with most rows can ship."""
        usable = [trial for trial in self.scored if trial not in self._too_late]
        by_rows = sorted(usable, key=lambda each: each.candidate.rows or np.inf)
        largest = {trial.candidate.point: trial for trial in by_rows}
        shippable = tuple(trial for trial in usable if largest[trial.candidate.point] is trial)
        self.archive = replace(self.archive, trials=shippable)

    def _note_any_gain(self) -> None:
        if self.space.is_exhaustive:
            return
        losses, before = self.archive.ensemble_losses(), self._losses_at_gain
        if before is None or (
            standard_errors_apart(losses, before) < -CLEAR_GAIN and losses.sum() < before.sum() - LEAST_GAIN
        ):
            self._losses_at_gain = losses
            self.tuned_since_gain = 0

    def _in_row_order(self, folds: list[Fold], outputs: list[np.ndarray]) -> np.ndarray:
        """From each fit's output for its split's held-out rows, that for the folds' validation rows."""
        splits = tuple(fold.split for fold in folds)
        if splits not in self._places:
            places, start = [], 0
            for fold in folds:
                held_out = self.problem.plan.splits[fold.split].held_out
                places.append(start + np.searchsorted(held_out, fold.valid))
                start += len(held_out)
            self._places[splits] = np.concatenate(places)[np.argsort(_valid_rows(folds), kind="stable")]
        return np.concatenate(outputs).take(self._places[splits], axis=0)

    def _rival(self, trial: Trial) -> np.ndarray | None:
        """The output of the best earlier trial of the same classifier, on as many rows and not refined."""
        if trial.origin != TUNER or self.space.is_exhaustive or len(self.scope.repeats[0]) < 2:
            return None
        candidate = trial.candidate
        alike = [
            each
            for each in self.scored
            if each.candidate.recipe.classifier == candidate.recipe.classifier and each.candidate.rows == candidate.rows
        ]
        alike = [each for each in alike if not each.is_refined]
        return min(alike, key=lambda each: each.loss).log_proba if len(alike) >= FEWEST_RIVALS else None

    def _is_beaten(self, running: Round) -> bool:
        assert running.rival is not None
        folds, archive = running.folds[: len(running.fits)], self.archive
        rows = np.searchsorted(self.rows, np.sort(_valid_rows(folds)))
        y = archive.truth.y[rows]
        if np.ptp(y) == 0:
            return False
        scores = self._in_row_order(folds, [fit.scores for fit in running.fits])
        losses = archive.row_losses(calibrate(scores, y, archive.truth.weights[rows]).log_proba(scores), rows)
        rivals = archive.row_losses(running.rival)
        running.likely_loss = float(rivals.sum() * losses.sum() / rivals[rows].sum())
        return standard_errors_apart(losses, rivals[rows]) > PRUNE_AT


def _valid_rows(folds: Sequence[Fold]) -> np.ndarray:
    return np.concatenate([fold.valid for fold in folds])
