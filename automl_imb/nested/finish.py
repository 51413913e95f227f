"""Finishes the searches: gets their members' last fits, drops the members that fail, and assesses the rest."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle
import numpy as np

from automl_imb.evaluation.candidate import Fit, Recipe, stage_of
from automl_imb.evaluation.fold_model import FoldModel
from automl_imb.evaluation.steps import Relabelled
from automl_imb.execution.base import Failure
from automl_imb.finishing.calibration import Calibration
from automl_imb.nested.assessment import Assessed, Assessment
from automl_imb.nested.row_scores import RowScores
from automl_imb.scheduling.dispatcher import WAIT_SECONDS
from automl_imb.scheduling.timetable import Timetable
from automl_imb.search.state import SearchState
from automl_imb.search.trial import Members, Trial


@dataclass(frozen=True)
class Shipped:
    """The members with their fitted models and calibrations, and the best single trial refitted on all rows."""

    members: list[tuple[float, Trial, list[FoldModel]]]
    calibrations: list[Calibration]
    sharpening: Calibration | None
    best: Trial
    best_model: FoldModel


class Finisher:
    """Turns ended searches into a model and its evidence. ``others`` are the outer folds' and the baseline's."""

    def __init__(self, timetable: Timetable, others: list[SearchState], notes: list[str]) -> None:
        self.timetable = timetable
        self.reserve = timetable.reserve
        self.dispatcher = timetable.dispatcher
        self.final = timetable.final
        self.others = others
        self.notes = notes
        self._scores = RowScores(self.final.problem.plan, self.dispatcher)
        self._steps: dict[Hashable, Any] = {}
        self._lost_recipes: set[Recipe] = set()
        self._is_out_of_time = False

    def assess(self, interrupted: bool) -> dict[SearchState, Assessed]:
        """Every search that still has a model once the members that fail are out, and its ensemble weighed again."""
        while self.final.archive.trials:
            self._follow_final()
            searches = [each for each in (self.final, *self.others) if each.archive.trials]
            if assessed := self._try_to_assess(searches, interrupted):
                return assessed
        return {}

    def ship(self, assessed: Assessed) -> Shipped:
        final, best = self.final, self.final.archive.best
        members = [
            (weight, trial, self._models(trial, self._splits(final, trial))) for weight, trial in final.archive.members
        ]
        self._describe_shortfalls()
        return Shipped(members, assessed.calibrations, assessed.sharpening, best, self._best_model(best))

    def _try_to_assess(self, searches: list[SearchState], interrupted: bool) -> dict[SearchState, Assessed] | None:
        """``None`` if a member failed or ran out of time on the way, which changes the ensembles."""
        if not self._fit_members(searches) or self._drop_failed(searches):
            return None
        self._gather_scores(searches)
        screens = self.reserve.screens(searches, self.timetable.time_for_workers, leaders_only=interrupted)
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

    def _splits(self, search: SearchState, trial: Trial) -> list[int]:
        return search.problem.shipped_splits(search.scope, trial.candidate)

    def _fit_members(self, searches: list[SearchState]) -> bool:
        """False if time ran out, and the trials that were not ready had to be taken out."""
        dispatcher, timetable = self.dispatcher, self.timetable
        for fit in [] if self._is_out_of_time else self.reserve.missing_fits(searches):
            dispatcher.request(fit.task, fit.seconds, fit.with_model)
        until = timetable.end_of_last_fits()
        while dispatcher.pending:
            dispatcher.wait(WAIT_SECONDS, timetable.last_fit_deadline)
            if dispatcher.pending and timetable.budget.elapsed > until and self._keep_only_ready(searches):
                dispatcher.abandon()
                return False
        members = ((search, trial) for search in searches for _, trial in search.archive.members)
        return all(self._is_ready(*each) for each in members) or not self._keep_only_ready(searches)

    def _keep_only_ready(self, searches: list[SearchState]) -> bool:
        """Take out the trials that lack a last fit, unless that would leave a search with none."""
        ready = {
            search: [trial for trial in search.archive.trials if self._is_ready(search, trial)] for search in searches
        }
        if not all(ready.values()):
            return False
        if late := [trial for _, trial in self.final.archive.members if trial not in ready[self.final]]:
            names = ", ".join(dict.fromkeys(trial.candidate.recipe.name for trial in late))
            self.notes.append(f"Left {names} out of the model: there was no time for a fit on all the rows.")
        for search in searches:
            search.pass_over(trial for trial in search.scored if trial not in ready[search])
        self._is_out_of_time = True
        return True

    def _is_ready(self, search: SearchState, trial: Trial) -> bool:
        return all(map(self.reserve.is_ready, self.reserve.last_fits(search, trial)))

    def _gather_scores(self, searches: list[SearchState]) -> None:
        """Start from the scores that the members' fits gave their held-out rows."""
        dispatcher = self.dispatcher
        for search in searches:
            for _, trial in search.archive.members:
                refit_split = search.scope.refit_split
                fits = {refit_split: dispatcher.results.get((trial.candidate.key, refit_split))}
                fits |= {fold.split: fit for fold, fit in zip(search.scope.repeats[0], trial.fits, strict=False)}
                for split, fit in fits.items():
                    if isinstance(fit, Fit):
                        self._scores.start_from(trial.candidate, split, fit)

    def _drop_failed(self, searches: list[SearchState]) -> bool:
        """Take out the trials that could not be fitted or scored as shipping needs, and say whether there were any."""
        final, dropped = self.final, False
        for search in searches:
            needed = {trial: self._splits(search, trial) for _, trial in search.archive.members}
            if search is final:
                needed.setdefault(final.archive.best, []).append(final.scope.refit_split)
            for trial, splits in needed.items():
                if failure := self._failure(search, trial, splits):
                    self._drop(search, trial, failure)
                    dropped = True
        return dropped

    def _failure(self, search: SearchState, trial: Trial, splits: list[int]) -> Failure | None:
        key = trial.candidate.key
        scored = [*splits, *(fold.split for fold in search.scope.repeats[0])]
        results = [self.dispatcher.results.get((key, split)) for split in splits]
        results += [self._scores.failures[key, split] for split in scored if (key, split) in self._scores.failures]
        return next((each for each in results if isinstance(each, Failure)), None)

    def _drop(self, search: SearchState, trial: Trial, failure: Failure) -> None:
        search.withdraw([trial], Failure(f"on all the rows: {failure.cause}"))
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
        candidates = [trial.candidate for trial in self.final.trials if trial.failure]
        if not candidates:
            return
        failed = {candidate.key for candidate in candidates}
        lost = {each.recipe for each in candidates} - {trial.candidate.recipe for trial in archive.trials}
        lost |= self._lost_recipes - {trial.candidate.recipe for _, trial in archive.members}
        for search in self.others:
            unfit = [each for each in search.scored if each.candidate.recipe in lost or each.candidate.key in failed]
            if unfit:
                search.withdraw(unfit, Failure("it cannot ship"))

    def _describe_shortfalls(self) -> None:
        """Say how much of the model is less than it could be."""
        final, results = self.final, self.dispatcher.results
        thinned = cut_short = 0.0
        for weight, trial in final.archive.members:
            fits = (results[trial.candidate.key, split] for split in self._splits(final, trial))
            thinned += weight * final.space.is_thinned(trial.candidate)
            cut_short += weight * any(isinstance(fit, Fit) and fit.cut_short for fit in fits)
        remedy = (
            "Raise the time budget." if self.timetable.is_timed else "They failed on more, or the search was ended."
        )
        if thinned and not final.problem.fixed:
            self.notes.append(f"Members with {thinned:.0%} of the weight were fitted on only some rows. {remedy}")
        if cut_short:
            self.notes.append(f"Members with {cut_short:.0%} of the weight stopped training at the deadline. {remedy}")

    def _describe_scoring(self, screen: Members, every_search_screened: bool) -> None:
        plan = self.final.problem.plan
        if not plan.is_sampled:
            return
        held_out = np.unique(np.concatenate([fold.all_valid for fold in self.final.scope.repeats[0]]))
        compared = np.count_nonzero(plan.weights[held_out])
        note = f"Candidates were compared on {compared:,} of {len(held_out):,} held-out rows. "
        if not every_search_screened:
            note += (
                "There was no time to score the others, so a strict threshold and its estimate are rough. "
                "Raise the time budget."
            )
        elif len(screen) < len(self.final.archive.members):
            note += (
                f"Members with {sum(weight for weight, _ in screen):.0%} of the weight then scored them all, and the "
                "whole model the highest-scoring ones, for the threshold and the estimate."
            )
        else:
            note += "The model then scored them all, for the threshold and the estimate."
        self.notes.append(note)

    def _best_model(self, best: Trial) -> FoldModel:
        """The best trial on all the rows or, if that did not end in time, on its last fold's."""
        scope = self.final.scope
        last_fold = scope.repeats[0][-1].split
        if self.reserve.is_ready(self.reserve.final_refit(best)) or self.final.problem.refits(best.candidate):
            return self._models(best, [scope.refit_split])[0]
        self.notes.append("There was no time to fit best_pipeline_ on all the rows, so it is that of one fold.")
        (model,) = self._models(best, [last_fold])
        return replace(model, classifier=Relabelled.of(model.classifier, self.final.problem.data.classes.labels))

    def _models(self, trial: Trial, splits: list[int]) -> list[FoldModel]:
        """The fitted models, in which equal encoders, feature makers and views are one object."""
        models = []
        for split in splits:
            model = cloudpickle.loads(self.dispatcher.models[trial.candidate.key, split])
            rows = (split, trial.candidate.rows, model.encoder.coded)
            encoder = self._steps.setdefault(rows, model.encoder)
            points = [
                (each.name, repr(trial.candidate.params_of(stage_of("feature", each.name)))) for each in model.makers
            ]
            makers = [
                self._steps.setdefault((split, trial.candidate.rows, point), each)
                for point, each in zip(points, model.makers, strict=True)
            ]
            view = self._steps.setdefault((rows, *points, model.view.name), model.view)
            models.append(replace(model, encoder=encoder, view=view, makers=makers))
        return models
