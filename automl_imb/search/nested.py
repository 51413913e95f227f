"""Nested cross-validation of the whole procedure: sets the searches up, runs them, and finishes each."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle
import numpy as np

from automl_imb.contract import DataSummary
from automl_imb.data.dataset import Dataset
from automl_imb.data.encoder import NARROW, TOPICS
from automl_imb.data.plan import Plan, Scope
from automl_imb.errors import SearchError
from automl_imb.evaluation.candidate import Fit
from automl_imb.evaluation.evaluator import Evaluator
from automl_imb.evaluation.fold_model import FoldModel
from automl_imb.execution.base import Executor, Failure
from automl_imb.finishing.decision import Evidence
from automl_imb.finishing.ensemble import MOST_MEMBERS, blend
from automl_imb.metrics.objectives import Objective
from automl_imb.metrics.predictions import Predictions
from automl_imb.search.allocator import Allocator
from automl_imb.search.archive import Archive, Members, Trial, rows_of
from automl_imb.search.budget import Budget
from automl_imb.search.catalogue import Catalogue, Components
from automl_imb.search.dispatcher import Dispatcher
from automl_imb.search.journal import Journal
from automl_imb.search.loop import Loop, Progress
from automl_imb.search.search import Search

WARM_UP_SECONDS = 0.6


@dataclass(frozen=True)
class Problem:
    """All that defines a run. ``amounts`` holds per-row costs, and ``after`` the seconds that the caller needs."""

    data: Dataset
    plan: Plan
    components: Components
    objective: Objective
    amounts: Mapping[str, np.ndarray]
    threshold: Any
    single: bool
    seed: int
    max_trials: int | None
    seconds: float | None
    started: float
    after: float = 0.0


@dataclass(frozen=True)
class Finished:
    """The shipped members with their fitted models, the best single trial refitted, and the stored predictions."""

    members: list[tuple[float, Trial, list[FoldModel]]]
    best: Trial
    best_model: FoldModel
    evidence: Evidence


class NestedSearch:
    def __init__(self, problem: Problem, executor: Executor, journal: Journal, notes: list[str]) -> None:
        self.problem, self.notes, plan = problem, notes, problem.plan
        # Fold models that trained on the past, or a single candidate, give way to a fit on all the rows.
        self.refits = problem.single or problem.data.time is not None
        catalogues = [self._catalogue(scope) for scope in plan.scopes]
        notes.extend(f"Left out the {name}: {reason}." for name, reason in catalogues[0].left_out.items())
        fits = len({fold.split for scope in plan.scopes for fold in scope.repeats[0]})
        self.budget = Budget(problem.seconds, problem.started, executor.slots, fits, self._modelled)
        self._catalogues = catalogues
        self._warming = {spec.name for spec in problem.components.specs["classifier"] if spec.warm_up}
        shipped = () if self.refits else {fold.split for folds in plan.scopes[0].repeats for fold in folds}
        rivals = len(catalogues[0].specs["classifier"]) + len(catalogues[0].specs["sampler"]) > 2
        self.dispatcher = Dispatcher(executor, self.budget, journal, shipped, rivals)
        if self.dispatcher.resumed:
            notes.append(f"Resumed from the run folder, which held {self.dispatcher.resumed:,} finished fits.")
        self.searches = [
            self._search(scope, catalogue, journal.trials(index) if problem.seconds else [])
            for index, (scope, catalogue) in enumerate(zip(plan.scopes, catalogues, strict=True))
        ]
        specs = [spec for kind, each in problem.components.specs.items() if kind != "tuner" for spec in each]
        executor.start(Evaluator(problem.data, plan, specs, problem.seed, problem.threshold == "native"))
        self.interrupted = self._short = False
        self.assessed: list[Search] = []
        self._steps: dict[Hashable, Any] = {}

    def run(self, show: Callable[[Progress], None]) -> Finished:
        loop = Loop(self.searches, self.dispatcher, self._reserve, show)
        loop.run()
        final, self.interrupted = self.searches[0], loop.interrupted
        if not final.archive.complete:
            raise KeyboardInterrupt if self.interrupted else SearchError(self._why_no_model())
        if self.interrupted:
            self.notes.append("The search was interrupted; this is the best model that it had found.")
        elif final.allocator.converged:
            self.notes.append("The search stopped early: further trials could not be told from noise.")
        retired = final.allocator.retirement.causes.items()
        self.notes.extend(f"Retired the {kind} {name!r}: {cause}." for (kind, name), cause in retired)
        return self._finish()

    def _finish(self) -> Finished:
        final, *outer = self.searches
        if not all(search.archive.complete for search in outer):
            self.notes.append(f"There is no estimate: an outer fold finished no trial. {self._time_needed()}")
            outer = []
        # Requests come first, so that the workers fit while the driver weighs ensembles.
        self.dispatcher.request(final.archive.best().candidate, [final.scope.whole], models=True)
        self.dispatcher.feed()
        chosen = {search: search.archive.members() for search in (final, *outer)}
        for search, members in chosen.items():
            for _, trial in members:
                self.dispatcher.request(trial.candidate, self._splits(search, trial), models=search is final)
        self._drain()
        best, best_model = self._best_refitted()
        members = self._fitted(final, chosen[final]) or [(1.0, best)]
        shipped = [(weight, trial, self._models(trial, self._splits(final, trial))) for weight, trial in members]
        if not all(models for _, _, models in shipped):
            shipped = [(1.0, best, [best_model])]
        tested = [self._test(search, members) for search in outer if (members := self._fitted(search, chosen[search]))]
        if len(tested) < len(outer):
            self.notes.append("There is no estimate: an outer fold's model could not be refitted.")
            tested = []
        self.assessed = outer if tested else []
        evidence = Evidence(final.archive.predictions([member[:2] for member in shipped]), tested)
        return Finished(shipped, best, best_model, evidence)

    def _best_refitted(self) -> tuple[Trial, FoldModel]:
        archive, whole = self.searches[0].archive, self.searches[0].scope.whole
        for trial in sorted(archive.complete, key=archive.merit, reverse=True):
            self.dispatcher.request(trial.candidate, [whole], models=True)
            self._drain()
            if models := self._models(trial, [whole]):
                return trial, models[0]
            failure: Any = self.dispatcher.results[trial.candidate.key, whole]
            trial.status, trial.failure = "failed", Failure(f"on all the rows: {failure.cause}")
        raise SearchError(self._why_no_model())

    def _drain(self) -> None:
        while self.dispatcher.pending:
            self.dispatcher.wait(0.1)

    def _splits(self, search: Search, trial: Trial) -> list[int]:
        return [search.scope.whole] if self.refits else [fold.split for fold in trial.folds]

    def _models(self, trial: Trial, splits: list[int]) -> list[FoldModel]:
        """The fitted models at hand, in which equal encoders and views are one object."""
        models = []
        for split in splits:
            if pickled := self.dispatcher.models.get((trial.candidate.key, split)):
                model, rows = cloudpickle.loads(pickled), (split, trial.candidate.rows)
                encoder = self._steps.setdefault(rows, model.encoder)
                models.append(
                    replace(model, encoder=encoder, view=self._steps.setdefault((rows, model.view.name), model.view))
                )
        return models

    def _fits(self, search: Search, trial: Trial) -> list[Any]:
        return self.dispatcher.gather(trial.candidate, self._splits(search, trial)) or []

    def _fitted(self, search: Search, members: Members) -> Members:
        """The members whose last fits did not fail."""
        kept = [each for each in members if all(isinstance(fit, Fit) for fit in self._fits(search, each[1]))]
        return [(weight / sum(share for share, _ in kept), trial) for weight, trial in kept]

    def _test(self, search: Search, members: Members) -> tuple[Predictions, Predictions]:
        """What an outer search knows of its own model, and that model's predictions on its outer fold."""
        test, splits, outputs, native = search.scope.test, self.problem.plan.splits, [], None
        for weight, trial in members:
            fits = self._fits(search, trial)
            places = [np.searchsorted(splits[split].held, test) for split in self._splits(search, trial)]
            scores = np.mean([fit.scores[at] for fit, at in zip(fits, places, strict=True)], axis=0)
            outputs.append((weight, trial.calibration.log_proba(scores)))
            native = None if fits[0].native is None else fits[0].native[places[0]]
        groups = self.problem.data.groups
        tested = replace(self._known(test), proba=blend(outputs), clusters=test if groups is None else groups[test])
        return search.archive.predictions(members), replace(tested, native=native)

    def _known(self, rows: np.ndarray) -> Predictions:
        problem, classes = self.problem, self.problem.data.classes
        amounts = {name: values[rows] for name, values in problem.amounts.items()}
        blank = np.empty((0, len(classes)))
        return Predictions(problem.data.y[rows], blank, problem.plan.weights[rows], classes.positive, amounts)

    def _catalogue(self, scope: Scope) -> Catalogue:
        data, splits = self.problem.data, self.problem.plan.splits
        trains = [splits[fold.split].train for fold in scope.repeats[0]]
        counts = np.min([np.bincount(data.y[train], minlength=len(data.classes)) for train in trains], axis=0)
        levels = [len(column.words) for column in data.schema.columns if column.kind == "category"]
        width = data.table.numbers.shape[1] + (0 if data.table.counts is None else 2 * TOPICS)
        width += sum(1 if size <= 2 else size if size <= NARROW else len(counts) for size in levels)
        summary = DataSummary(tuple(counts.tolist()), width, n_scored=len(splits[scope.repeats[0][0].split].held))
        return Catalogue(self.problem.components, summary, max(map(len, trains)), data.weights is not None)

    def _search(self, scope: Scope, catalogue: Catalogue, earlier: list[Trial]) -> Search:
        problem = self.problem
        known = self._known(np.sort(rows_of(scope.repeats[0])))
        archive = Archive(known, problem.objective, problem.threshold, problem.single)
        repeats, seconds = 1 if problem.threshold == "native" else len(scope.repeats), self.budget.opening_fit_seconds
        allocator = Allocator(catalogue, archive, problem.seed, seconds, repeats, not problem.max_trials, self._affords)
        usable = [
            trial
            for trial in earlier
            if all(name in catalogue.specs[kind] for kind, name in trial.candidate.recipe.components())
            and (trial.candidate.key, scope.repeats[0][0].split) in self.dispatcher.results
        ]
        return Search(problem.plan, scope, allocator, problem.max_trials, usable)

    def _modelled(self, candidate: Any) -> float:
        parts = candidate.recipe.components()
        fitting = (each for each in self._catalogues if all(name in each.specs[kind] for kind, name in parts))
        return next(fitting).seconds(candidate)

    def _affords(self, trial: Trial) -> bool:
        budget, dispatcher = self.budget, self.dispatcher
        if budget.seconds is None:
            return True
        # Only the starts are the same in every search whatever its labels, so only they may count on shared fits.
        shared = dispatcher.requested[trial.candidate.key] if trial.origin == "start" and trial.number < 0 else 0
        work = max(budget.fits - shared, 0) * budget.expected(trial.candidate)
        # Near the end, loading another library would take longer than the small fit that still seems affordable.
        classifier = trial.candidate.recipe.classifier
        if self._short and classifier in self._warming and not budget.knows(classifier):
            work += WARM_UP_SECONDS * budget.workers
        affords = (work + dispatcher.backlog) / budget.workers + budget.expected(trial.candidate) / 2 < budget.left
        self._short |= not affords
        return affords

    def _reserve(self) -> float:
        """Seconds that finishing would take now."""
        budget, final, problem = self.budget, self.searches[0], self.problem
        if not final.archive.complete:
            return 0.0
        fits = [1.3 * budget.expected(final.archive.best().candidate)]
        likely = final.archive.shortlist()[: 1 if problem.single else MOST_MEMBERS]
        for trial in likely:
            if self.refits:
                fits += [1.3 * budget.expected(trial.candidate)] * len(self.searches)
            elif (trial.candidate.key, trial.folds[0].split) not in self.dispatcher.models:
                fits += [budget.expected(trial.candidate)] * len(trial.folds)
        cells = len(final.rows) * len(problem.data.classes)
        driver = len(self.searches) * (0.01 + 1.5e-6 * cells) + (0.02 + 6e-6 * cells) * (len(self.searches) > 1)
        return max(sum(fits) / budget.workers, *fits) + driver + 0.08 + 0.015 * (budget.seconds or 0) + problem.after

    def _time_needed(self) -> str:
        budget, trials = self.budget, self.searches[0].archive.trials
        if budget.seconds is None or self.interrupted or not trials:
            return ""
        fit = budget.expected(trials[0].candidate) if self.dispatcher.run else budget.elapsed
        needed = max(3 + 1.3 * fit * (budget.fits / budget.workers + 1), 1.5 * budget.seconds)
        return f"It needs a time budget of {'about' if self.dispatcher.run else 'over'} {needed:.0f} s."

    def _why_no_model(self) -> str:
        trials, active = self.searches[0].archive.trials, self._catalogues[0].active
        failures = [(active(trial.candidate.recipe), trial.failure.cause) for trial in trials if trial.failure]
        causes = dict.fromkeys(f"\n  {'+'.join(name for _, name in parts)}: {cause}" for parts, cause in failures)
        lines = "".join(list(causes)[:8])
        if all(trial.failure and "stopped after" not in trial.failure.cause for trial in trials):
            return f"Every trial failed. Mend the causes, or name other components:{lines}"
        return f"No trial finished in time. {self._time_needed()}{lines}"
