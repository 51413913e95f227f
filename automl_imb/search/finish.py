"""Finishes the searches: gets their members' last fits, drops the members that fail, and assesses the rest."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import cloudpickle
import numpy as np

from automl_imb.evaluation.candidate import Fit, Recipe, Task
from automl_imb.evaluation.fold_model import FoldModel
from automl_imb.execution.base import Failure
from automl_imb.finishing.calibration import Calibration
from automl_imb.search.archive import Members, Trial
from automl_imb.search.assessment import Assessed, Assessment
from automl_imb.search.dispatcher import Dispatcher
from automl_imb.search.pacing import Pacing
from automl_imb.search.row_scores import RowScores
from automl_imb.search.search import Search


@dataclass(frozen=True)
class Shipped:
    """The members with their fitted models and calibrations, and the best single trial refitted on all rows."""

    members: list[tuple[float, Trial, list[FoldModel]]]
    calibrations: list[Calibration]
    sharpening: Calibration | None
    best: Trial
    best_model: FoldModel


class Finisher:
    """``others`` are the outer folds' searches and the baseline's."""

    def __init__(self, pacing: Pacing, final: Search, others: list[Search], notes: list[str]) -> None:
        self.pacing = pacing
        self.dispatcher: Dispatcher = pacing.dispatcher
        self.final = final
        self.others = others
        self.notes = notes
        self._scores = RowScores(final.plan, self.dispatcher)
        self._steps: dict[Hashable, object] = {}
        self._lost_recipes: set[Recipe] = set()

    def assess(self, interrupted: bool) -> dict[Search, Assessed]:
        """Every search that still has a model once the members that fail are out, and its ensemble weighed again."""
        while self.final.archive.complete:
            self._follow_final()
            searches = [each for each in (self.final, *self.others) if each.archive.complete]
            if assessed := self._try_to_assess(searches, interrupted):
                return assessed
        return {}

    def ship(self, assessed: Assessed) -> Shipped:
        final, best = self.final, self.final.archive.best()
        members = [
            (weight, trial, self._models(trial, self._splits(final, trial)))
            for weight, trial in final.archive.members()
        ]
        (best_model,) = self._models(best, [final.scope.whole])
        return Shipped(members, assessed.calibrations, assessed.sharpening, best, best_model)

    def importances(self, outer: list[Search]) -> np.ndarray | None:
        """By outer fold and column, for each fold's leading member."""
        tasks = [Task(each.archive.members()[0][1].candidate, each.scope.whole, permute=True) for each in outer]
        for task in tasks:
            self.dispatcher.enqueue(task)
        self.dispatcher.drain()
        fits = [fit.scores for task in tasks if isinstance(fit := self.dispatcher.results[task.key], Fit)]
        return np.array(fits) if fits else None

    def _try_to_assess(self, searches: list[Search], interrupted: bool) -> dict[Search, Assessed] | None:
        """``None`` if a member failed on the way, which changes the ensembles."""
        self._fit_members(searches)
        if self._drop_failed(searches):
            return None
        screens = self.pacing.screens(searches, leaders_only=interrupted)
        assessments = [Assessment(each, screens[each], self._scores) for each in searches]
        for assessment in assessments:
            assessment.request_all_rows()
        self._scores.run()
        if self._drop_failed(searches):
            return None
        for assessment in assessments:
            assessment.request_kept_rows()
        self._scores.run()
        if self._drop_failed(searches):
            return None
        self._describe_scoring(screens[self.final], all(screens.values()))
        return {assessment.search: assessment.result() for assessment in assessments}

    def _splits(self, search: Search, trial: Trial) -> list[int]:
        return search.problem.shipped_splits(search.scope, trial.candidate)

    def _fit_members(self, searches: list[Search]) -> None:
        dispatcher = self.dispatcher
        # The first request goes out at once, so that a worker fits while the driver weighs ensembles.
        dispatcher.request(self.final.archive.best().candidate, [self.final.scope.whole], models=True)
        dispatcher.feed()
        for search in searches:
            for _, trial in search.archive.members():
                scores_more = search.plan.is_sampled or search.problem.checks_refit(search.scope, trial.candidate)
                dispatcher.request(trial.candidate, self._splits(search, trial), search is self.final or scores_more)
        dispatcher.drain()
        for search in searches:
            for _, trial in search.archive.members():
                whole = search.scope.whole
                fits = {whole: dispatcher.results.get((trial.candidate.key, whole))}
                fits |= {fold.split: fit for fold, fit in zip(search.scope.repeats[0], trial.fits, strict=False)}
                for split, fit in fits.items():
                    if isinstance(fit, Fit):
                        self._scores.start_from(trial.candidate, split, fit)

    def _drop_failed(self, searches: list[Search]) -> bool:
        """Take out the trials that could not be fitted or scored as shipping needs, and say whether there were any."""
        final, dropped = self.final, False
        for search in searches:
            needed = {trial: self._splits(search, trial) for _, trial in search.archive.members()}
            if search is final:
                needed.setdefault(final.archive.best(), []).append(final.scope.whole)
            for trial, splits in needed.items():
                if failure := self._failure(search, trial, splits):
                    self._drop(search, trial, failure)
                    dropped = True
        return dropped

    def _failure(self, search: Search, trial: Trial, splits: list[int]) -> Failure | None:
        key = trial.candidate.key
        scored = [*splits, *(fold.split for fold in search.scope.repeats[0])]
        results = [self.dispatcher.results[key, split] for split in splits]
        results += [self._scores.failures[key, split] for split in scored if (key, split) in self._scores.failures]
        return next((each for each in results if isinstance(each, Failure)), None)

    def _drop(self, search: Search, trial: Trial, failure: Failure) -> None:
        search.archive.withdraw(trial, Failure(f"on all the rows: {failure.cause}"))
        name = trial.candidate.recipe.name
        if search is self.final:
            self._lost_recipes.add(trial.candidate.recipe)
            note = f"Left {name} out of the model and its estimate: it failed on all the rows: {failure.cause}."
        else:
            note = f"An outer fold's model goes without {name}, which failed on all that fold's rows: {failure.cause}."
        if note not in self.notes:
            self.notes.append(note)

    def _follow_final(self) -> None:
        """What cannot ship may work on an outer search's fewer rows, but it must not count in the estimate."""
        archive = self.final.archive
        candidates = [trial.candidate for trial in archive.trials if trial.failure]
        if not candidates:
            return
        failed = {candidate.key for candidate in candidates}
        lost = {each.recipe for each in candidates} - {trial.candidate.recipe for trial in archive.complete}
        lost |= self._lost_recipes - {trial.candidate.recipe for _, trial in archive.members()}
        for search in self.others:
            for trial in list(search.archive.complete):
                if trial.candidate.recipe in lost or trial.candidate.key in failed:
                    search.archive.withdraw(trial, Failure("it cannot ship"))

    def _describe_scoring(self, screen: Members, every_search_screened: bool) -> None:
        plan = self.final.plan
        if not plan.is_sampled:
            return
        held = np.unique(np.concatenate([fold.all_valid for fold in self.final.scope.repeats[0]]))
        note = f"Candidates were compared on {np.count_nonzero(plan.weights[held]):,} of {len(held):,} held-out rows. "
        if not every_search_screened:
            note += (
                "There was no time to score the others, so a strict threshold and its estimate are rough. "
                "Raise the time budget."
            )
        elif len(screen) < len(self.final.archive.members()):
            note += (
                f"Members with {sum(weight for weight, _ in screen):.0%} of the weight then scored them all, and the "
                "whole model the highest-scoring ones, for the threshold and the estimate."
            )
        else:
            note += "The model then scored them all, for the threshold and the estimate."
        self.notes.append(note)

    def _models(self, trial: Trial, splits: list[int]) -> list[FoldModel]:
        """The fitted models, in which equal encoders and views are one object."""
        models = []
        for split in splits:
            model = cloudpickle.loads(self.dispatcher.models[trial.candidate.key, split])
            rows = (split, trial.candidate.rows)
            encoder = self._steps.setdefault(rows, model.encoder)
            view = self._steps.setdefault((rows, model.view.name), model.view)
            models.append(replace(model, encoder=encoder, view=view))
        return models
