"""Finishes each search: weighs its ensemble, gets the last fits, and predicts its outer fold."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle
import numpy as np

from automl_imb.evaluation.candidate import Fit, Task
from automl_imb.evaluation.fold_model import FoldModel
from automl_imb.execution.base import Failure
from automl_imb.finishing.calibration import Calibration
from automl_imb.finishing.ensemble import blend, sharpened, sharpening
from automl_imb.metrics.predictions import Predictions
from automl_imb.search.archive import Members, Trial
from automl_imb.search.dispatcher import Dispatcher
from automl_imb.search.problem import Problem
from automl_imb.search.search import Search


@dataclass(frozen=True)
class Shipped:
    """The members with their fitted models, and the best single trial refitted on all rows.

    ``known`` holds the ensemble's out-of-fold predictions, after ``sharpening``.
    """

    members: list[tuple[float, Trial, list[FoldModel]]]
    sharpening: Calibration | None
    known: Predictions
    best: Trial
    best_model: FoldModel


class Finisher:
    def __init__(self, problem: Problem, dispatcher: Dispatcher) -> None:
        self.problem, self.dispatcher = problem, dispatcher
        self._steps: dict[Hashable, Any] = {}

    def fit_members(self, final: Search, others: list[Search]) -> None:
        # The first request goes out at once, so that a worker fits while the driver weighs ensembles.
        self.dispatcher.request(final.archive.best().candidate, [final.scope.whole], models=True)
        self.dispatcher.feed()
        for search in (final, *others):
            for _, trial in search.archive.members():
                self.dispatcher.request(trial.candidate, self._splits(search, trial), models=search is final)
        self.dispatcher.drain()

    def ship(self, final: Search) -> Shipped | None:
        """``None`` if no trial can be fitted on all the rows."""
        archive, whole, members = final.archive, final.scope.whole, self._fitted(final)
        for best in sorted(archive.complete, key=archive.merit, reverse=True):
            self.dispatcher.request(best.candidate, [whole], models=True)
            self.dispatcher.drain()
            if refitted := self._models(best, [whole]):
                fitted = [(weight, trial, self._models(trial, self._splits(final, trial))) for weight, trial in members]
                finished = _sharpen(final, members or [(1.0, best)])
                return Shipped(fitted or [(1.0, best, refitted)], *finished, best, refitted[0])
            failure: Any = self.dispatcher.results[best.candidate.key, whole]
            best.status, best.failure = "failed", Failure(f"on all the rows: {failure.cause}")
        return None

    def tested(self, searches: list[Search]) -> list[tuple[Predictions, Predictions]]:
        """For each outer search, what it knows of its model, and that model on its fold. All of them or none."""
        chosen = [self._fitted(search) for search in searches]
        return [self._test(*pair) for pair in zip(searches, chosen, strict=True)] if all(chosen) else []

    def importances(self, outer: list[Search]) -> np.ndarray | None:
        """By outer fold and column, for each fold's leading member."""
        tasks = [Task(each.archive.members()[0][1].candidate, each.scope.whole, permute=True) for each in outer]
        for task in tasks:
            self.dispatcher.enqueue(task)
        self.dispatcher.drain()
        fits = [fit.scores for task in tasks if isinstance(fit := self.dispatcher.results[task.key], Fit)]
        return np.array(fits) if fits else None

    def _splits(self, search: Search, trial: Trial) -> list[int]:
        """Further rounds of folds steady a trial's scores, but their models would only slow predictions down."""
        scope = search.scope
        return [scope.whole] if self.problem.refits(trial.candidate) else [fold.split for fold in scope.repeats[0]]

    def _fits(self, search: Search, trial: Trial) -> list[Any]:
        return self.dispatcher.gather(trial.candidate, self._splits(search, trial)) or []

    def _fitted(self, search: Search) -> Members:
        """The members whose last fits did not fail."""
        members = search.archive.members()
        kept = [each for each in members if all(isinstance(fit, Fit) for fit in self._fits(search, each[1]))]
        return [(weight / sum(share for share, _ in kept), trial) for weight, trial in kept]

    def _models(self, trial: Trial, splits: list[int]) -> list[FoldModel]:
        """The fitted models at hand, in which equal encoders and views are one object."""
        models = []
        for split in splits:
            if pickled := self.dispatcher.models.get((trial.candidate.key, split)):
                model, rows = cloudpickle.loads(pickled), (split, trial.candidate.rows)
                encoder = self._steps.setdefault(rows, model.encoder)
                view = self._steps.setdefault((rows, model.view.name), model.view)
                models.append(replace(model, encoder=encoder, view=view))
        return models

    def _test(self, search: Search, members: Members) -> tuple[Predictions, Predictions]:
        test, splits, outputs, native = search.scope.test, self.problem.plan.splits, [], None
        for weight, trial in members:
            fits = self._fits(search, trial)
            places = [np.searchsorted(splits[split].held, test) for split in self._splits(search, trial)]
            scores = np.mean([fit.scores[at] for fit, at in zip(fits, places, strict=True)], axis=0)
            outputs.append((weight, trial.calibration.log_proba(scores)))
            native = None if fits[0].native is None else fits[0].native[places[0]]
        groups = self.problem.data.groups
        clusters = test if groups is None else groups[test]
        by, known = _sharpen(search, members)
        proba = sharpened(blend(outputs), by)
        return known, replace(self.problem.known(test), proba=proba, clusters=clusters, native=native).compact()


def _sharpen(search: Search, members: Members) -> tuple[Calibration | None, Predictions]:
    known = search.archive.predictions(members)
    by = sharpening(known.proba, known.y, known.weights) if len(members) > 1 else None
    return by, replace(known, proba=sharpened(known.proba, by)).compact()
