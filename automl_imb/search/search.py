"""One search on one scope. It hands out work, and is told the results; it sees nothing of its outer fold."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from automl_imb.evaluation.candidate import Fit
from automl_imb.execution.base import Failure
from automl_imb.finishing.calibration import calibrate
from automl_imb.folds.plan import Fold, Scope
from automl_imb.search.allocator import Allocator
from automl_imb.search.archive import Trial, rows_of, standard_errors_apart
from automl_imb.search.problem import Problem

PRUNE_AT = 1.5


@dataclass(eq=False)
class Work:
    """One round of folds for a trial. With a ``rival``, the first few decide whether the rest are run."""

    trial: Trial
    folds: list[Fold]
    rival: np.ndarray | None
    fits: list[Fit] = field(default_factory=list)
    failure: Failure | None = None
    done: bool = False

    def wanted(self) -> list[Fold]:
        """The folds whose fits are needed next."""
        if self.rival is not None and not self.fits:
            return self.folds[: len(self.folds) // 2]
        return self.folds[len(self.fits) :]


class Search:
    def __init__(self, problem: Problem, scope: Scope, allocator: Allocator, earlier: Sequence[Trial] = ()) -> None:
        self.problem = problem
        self.plan, self.scope, self.allocator, self.archive = problem.plan, scope, allocator, allocator.archive
        self.max_trials, self.rows = problem.max_trials, np.sort(rows_of(scope.repeats[0]))
        self.open: deque[Work] = deque()
        self.asked = 0
        self._earlier = deque(earlier)
        self._places: dict[tuple[int, ...], np.ndarray] = {}

    def ask(self) -> Work | None:
        trials = self.archive.trials
        if self.max_trials is not None and len(trials) >= self.max_trials:
            return None
        trial = self._earlier.popleft() if self._earlier else self.allocator.propose(may_wait=bool(self.open))
        if trial is None:
            return None
        rival = None
        if trial.number < 0:
            rival, trial.number = self._rival(trial), len(trials)
            trials.append(trial)
            self.allocator.ledger.register(trial)
        self.open.append(Work(trial, self.scope.repeats[trial.repeats], rival))
        self.asked += 1
        return self.open[-1]

    def advance(self, work: Work, results: list[Fit | Failure]) -> None:
        """Take the results for `Work.wanted`. The archive is untouched until `tell`."""
        work.failure = next((each for each in results if isinstance(each, Failure)), None)
        work.fits += [each for each in results if isinstance(each, Fit)]
        work.done = bool(work.failure) or len(work.fits) == len(work.folds) or self._is_beaten(work)

    def tell(self, work: Work) -> None:
        self.open.remove(work)
        trial = work.trial
        if work.failure or len(work.fits) < len(work.folds):
            if trial.status == "complete":  # A further round failed; the earlier ones stand.
                return
            trial.status, trial.failure, trial.fits = "failed" if work.failure else "pruned", work.failure, work.fits
        else:
            trial.folds, trial.fits, trial.repeats = trial.folds + work.folds, trial.fits + work.fits, trial.repeats + 1
            scores = self._gathered(trial.folds, trial.fits, "scores")
            if trial.fits[0].native is not None:
                trial.native = self._gathered(work.folds, work.fits, "native")
            if trial.repeats > 1:
                scores = scores.reshape(len(self.rows), trial.repeats, -1).mean(axis=1)
            self.archive.add_scores(trial, scores)
        self.allocator.ledger.retirement.record(trial)

    def close(self) -> None:
        """Record what has finished. A trial that lacks folds cannot win."""
        for work in list(self.open):
            self.tell(work)

    def _gathered(self, folds: list[Fold], fits: list[Fit], what: str) -> np.ndarray:
        """The fits' output for their validation rows, in the order of the rows."""
        key = tuple(fold.split for fold in folds)
        if key not in self._places:
            held = [self.plan.splits[split].held for split in key]
            starts = np.cumsum([0, *map(len, held)])
            places = [
                start + np.searchsorted(rows, fold.valid)
                for start, rows, fold in zip(starts, held, folds, strict=False)
            ]
            self._places[key] = np.concatenate(places)[np.argsort(rows_of(folds), kind="stable")]
        return np.concatenate([getattr(fit, what) for fit in fits]).take(self._places[key], axis=0)

    def _rival(self, trial: Trial) -> np.ndarray | None:
        """The output of the best earlier trial of the same classifier on as many rows."""
        if trial.origin != "tuner" or self.allocator.exhaustive or len(self.scope.repeats[0]) < 2:
            return None
        alike = [
            each
            for each in self.archive.complete
            if each.candidate.recipe.classifier == trial.candidate.recipe.classifier
            and each.candidate.rows == trial.candidate.rows
        ]
        return min(alike, key=lambda each: each.loss).log_proba if len(alike) > 2 else None

    def _is_beaten(self, work: Work) -> bool:
        assert work.rival is not None
        folds, archive = work.folds[: len(work.fits)], self.archive
        rows = np.searchsorted(self.rows, np.sort(rows_of(folds)))
        scores, y = self._gathered(folds, work.fits, "scores"), archive.known.y[rows]
        if np.ptp(y) == 0:
            return False
        losses = archive.row_losses(calibrate(scores, y, archive.known.weights[rows]).log_proba(scores), rows)
        return standard_errors_apart(losses, archive.row_losses(work.rival[:, rows], rows)) > PRUNE_AT
