"""One search's ensemble on held-out rows: its last calibration, and the predictions behind its rule and estimate.

On a large table the search compared candidates on a sample of the common classes. A strict threshold is decided by the
few highest-scoring rows, which a sample mostly lacks, so here the members score every row. Those that the time allows
do so first, and are called the screen. The others then score the rows that the screen ranks highest, and the sample.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from automl_imb.evaluation.training_rows import split_seed, training_rows
from automl_imb.finishing.calibration import Calibration, calibrate
from automl_imb.finishing.compaction import compact_weights, likeliest_errors
from automl_imb.finishing.ensemble import blend, pool, sharpened, sharpening
from automl_imb.finishing.refit import refit_calibration
from automl_imb.finishing.ties import with_ties
from automl_imb.metrics.predictions import Predictions
from automl_imb.nested.row_scores import RowScores
from automl_imb.search.state import SearchState
from automl_imb.search.trial import Members, Trial


@dataclass(frozen=True)
class _ScoredRows:
    """Held-out rows with their weights, in ``parts`` that each have one set of models."""

    parts: list[np.ndarray]
    weights: np.ndarray

    @cached_property
    def rows(self) -> np.ndarray:
        return np.concatenate(self.parts)


@dataclass(frozen=True)
class Assessed:
    """An ensemble as it ships, with its predictions ``out_of_fold`` and, if it has an outer fold, ``tested`` there."""

    calibrations: list[Calibration]
    sharpening: Calibration | None
    out_of_fold: Predictions
    tested: Predictions | None


class Assessment:
    """Gets one search's last calibration and its predictions on held-out rows.

    Call `request_all_rows`, `request_kept_rows` and `result` in turn, and run ``scores`` between them.
    """

    def __init__(self, search: SearchState, screen: Members, scores: RowScores) -> None:
        self.problem = search.problem
        self.search = search
        self.members = search.archive.members
        self.screen = screen
        self.scores = scores
        self.folds = search.scope.repeats[0]
        self._validation = self._as_searched([fold.valid for fold in self.folds])
        self._test = self._as_searched([search.scope.test])

    def request_all_rows(self) -> None:
        for _, trial in self.screen:
            self._request(trial, [fold.all_valid for fold in self.folds], self.search.scope.all_test)

    def request_kept_rows(self) -> None:
        if self.problem.plan.is_sampled:
            self._choose_rows()
        for _, trial in self.members:
            if self.problem.plan.is_sampled:
                self._request(trial, self._validation.parts, self._test.rows)
            if self.problem.checks_refit(self.search.scope, trial.candidate):
                self.scores.request(trial.candidate, self.search.scope.refit_split, self._validation.rows)

    def result(self) -> Assessed:
        out_of_fold, calibrations, shares = self._out_of_fold()
        sharpener = (
            sharpening(out_of_fold.proba, out_of_fold.y, out_of_fold.weights, shares) if len(self.members) > 1 else None
        )
        rows = self._validation.rows if self.problem.plan.is_sampled else self.search.rows
        out_of_fold = replace(out_of_fold, proba=sharpened(out_of_fold.proba, sharpener))
        out_of_fold = with_ties(out_of_fold, self.problem.data.table, rows).compact()
        return Assessed(
            calibrations,
            sharpener,
            out_of_fold,
            self._tested(calibrations, sharpener) if len(self._test.rows) else None,
        )

    def _request(self, trial: Trial, valid: list[np.ndarray], test: np.ndarray) -> None:
        for fold, rows in zip(self.folds, valid, strict=True):
            self.scores.request(trial.candidate, fold.split, rows)
        for split in self.problem.shipped_splits(self.search.scope, trial.candidate) if len(test) else ():
            self.scores.request(trial.candidate, split, test)

    def _as_searched(self, parts: list[np.ndarray]) -> _ScoredRows:
        return _ScoredRows(parts, self.problem.plan.weights[np.concatenate(parts)])

    def _choose_rows(self) -> None:
        valid = [fold.all_valid for fold in self.folds]
        self._validation = self._compacted(valid, [self._fold_scores(trial, valid) for _, trial in self.screen])
        if len(test := self.search.scope.all_test):
            self._test = self._compacted([test], [self._shipped_scores(trial, test) for _, trial in self.screen])

    def _compacted(self, parts: list[np.ndarray], screened: list[np.ndarray]) -> _ScoredRows:
        data, rows = self.problem.data, np.concatenate(parts)
        y = data.y[rows]
        exact = np.zeros(len(rows), bool)
        if screened:
            pairs = zip(self.screen, screened, strict=True)
            exact = likeliest_errors(
                pool((share, trial.calibration.log_proba(each)) for (share, trial), each in pairs), y
            )
        weights = np.ones(len(rows)) if data.weights is None else data.weights[rows] / data.weights.mean()
        weights = compact_weights(y, weights, exact, self.problem.plan.weights[rows] > 0)
        kept = np.split(weights > 0, np.cumsum([len(part) for part in parts])[:-1])
        return _ScoredRows([part[keep] for part, keep in zip(parts, kept, strict=True)], weights[weights > 0])

    def _fold_scores(self, trial: Trial, parts: list[np.ndarray]) -> np.ndarray:
        pairs = zip(self.folds, parts, strict=True)
        return np.concatenate([self.scores.scores(trial.candidate, fold.split, rows) for fold, rows in pairs])

    def _shipped_scores(self, trial: Trial, rows: np.ndarray) -> np.ndarray:
        splits = self.problem.shipped_splits(self.search.scope, trial.candidate)
        return np.mean([self.scores.scores(trial.candidate, split, rows) for split in splits], axis=0)

    def _out_of_fold(self) -> tuple[Predictions, list[Calibration], np.ndarray]:
        """The ensemble's predictions, each member's calibration as it ships, and their mean probability by class."""
        if not self.problem.plan.is_sampled:
            calibrations = [self._for_shipping(trial, trial.calibration) for _, trial in self.members]
            out_of_fold = self.search.archive.predictions(self.members)
            outputs = [(weight, trial.log_proba) for weight, trial in self.members]
            return out_of_fold, calibrations, np.average(blend(outputs), 0, out_of_fold.weights)
        out_of_fold = replace(self.problem.truth_of(self._validation.rows), weights=self._validation.weights)
        outputs, calibrations = [], []
        for weight, trial in self.members:
            scores = self._fold_scores(trial, self._validation.parts)
            calibration = calibrate(scores, out_of_fold.y, out_of_fold.weights)
            outputs.append((weight, calibration.log_proba(scores)))
            calibrations.append(self._for_shipping(trial, calibration))
        own_classes = self._own_classes([fold.split for fold in self.folds], self._validation.parts)
        shares = np.average(blend(outputs), 0, out_of_fold.weights)
        return replace(out_of_fold, proba=pool(outputs), native=own_classes), calibrations, shares

    def _own_classes(self, splits: list[int], parts: list[np.ndarray]) -> np.ndarray | None:
        leader = self.members[0][1].candidate
        found = [self.scores.own_classes(leader, split, rows) for split, rows in zip(splits, parts, strict=True)]
        return None if found[0] is None else np.concatenate(found)  # type: ignore[arg-type]

    def _for_shipping(self, trial: Trial, calibration: Calibration) -> Calibration:
        problem, scope, rows = self.problem, self.search.scope, self._validation.rows
        if not problem.checks_refit(scope, trial.candidate):
            return calibration
        most, seed = problem.most_rows(trial.candidate), split_seed(problem.seed, scope.refit_split)
        seen = training_rows(problem.plan.splits[scope.refit_split].train, problem.data.y, most, seed)
        return refit_calibration(
            calibration,
            self._fold_scores(trial, self._validation.parts),
            self.scores.scores(trial.candidate, scope.refit_split, rows),
            problem.data.y[rows],
            self._validation.weights,
            ~np.isin(rows, seen),
            problem.encodes_labels(trial.candidate),
        )

    def _tested(self, calibrations: list[Calibration], sharpener: Calibration | None) -> Predictions:
        rows, groups = self._test.rows, self.problem.data.groups
        outputs = [
            (weight, calibration.log_proba(self._shipped_scores(trial, rows)))
            for (weight, trial), calibration in zip(self.members, calibrations, strict=True)
        ]
        leader_split = self.problem.shipped_splits(self.search.scope, self.members[0][1].candidate)[0]
        truth = self.problem.truth_of(rows)
        if (time := self.problem.data.time) is not None:
            trained_until = float(time[self.problem.plan.splits[self.search.scope.refit_split].train].max())
            truth = replace(truth, trained_until=trained_until, ages=time[rows] - trained_until)
        return replace(
            truth,
            proba=sharpened(pool(outputs), sharpener),
            weights=self._test.weights,
            clusters=rows if groups is None else groups[rows],
            native=self._own_classes([leader_split], [rows]),
        ).compact()
