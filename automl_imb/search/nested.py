"""Nested cross-validation of the whole procedure: sets the searches up, runs them, and has each finished."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from automl_imb.errors import SearchError
from automl_imb.evaluation.candidate import Candidate
from automl_imb.evaluation.evaluator import Evaluator
from automl_imb.evaluation.importance import MOST_COLUMNS
from automl_imb.execution.base import STOPPED, Executor
from automl_imb.finishing.decision import Evidence
from automl_imb.folds.plan import Scope
from automl_imb.metrics.groups import few_groups_note
from automl_imb.metrics.predictions import Predictions
from automl_imb.search import baseline
from automl_imb.search.allocator import Allocator
from automl_imb.search.archive import Archive, Trial, rows_of
from automl_imb.search.assessment import Assessed
from automl_imb.search.budget import Budget
from automl_imb.search.dispatcher import Dispatcher, ModelCheck
from automl_imb.search.finish import Finisher, Shipped
from automl_imb.search.journal import Journal
from automl_imb.search.ledger import Ledger
from automl_imb.search.loop import Loop, Progress
from automl_imb.search.pacing import Pacing
from automl_imb.search.problem import Problem
from automl_imb.search.resuming import forget_stale_fits
from automl_imb.search.search import Search
from automl_imb.search.study import Studies


@dataclass(frozen=True)
class Finished:
    """``outer`` holds the searches behind the estimate, and ``importances`` a row for each."""

    final: Search
    outer: list[Search]
    shipped: Shipped
    evidence: Evidence
    importances: np.ndarray | None
    fits: int
    interrupted: bool


class NestedSearch:
    def __init__(
        self, problem: Problem, executor: Executor, journal: Journal, check: ModelCheck, notes: list[str]
    ) -> None:
        self.problem, self.notes, scopes = problem, notes, problem.plan.scopes
        fits = len({fold.split for scope in scopes for fold in scope.repeats[0]})
        self.budget = Budget(problem.seconds, problem.started, executor.slots, fits, self._modelled)
        specs = problem.components.specs
        fitted = [spec for each in (*specs.values(), baseline.SPECS) for spec in each if spec.kind != "tuner"]
        executor.start(Evaluator(problem.data, problem.plan, fitted, problem.seed, problem.threshold == "native"))
        forget_stale_fits(journal, executor, notes)
        has_rivals = len(specs["classifier"]) + len(specs["sampler"]) > 2
        self.dispatcher = Dispatcher(executor, self.budget, journal, problem.kept_splits(), has_rivals, check)
        self.pacing, self._studies = Pacing(problem, self.dispatcher), Studies(problem.seed, problem.objective.sign)
        self.final, *self.outer = (
            self._search(problem, scope, journal.trials(index) if problem.seconds else [])
            for index, scope in enumerate(scopes)
        )
        self.baselines = [self._search(baseline.baseline_of(problem), scope, []) for scope in scopes[1:]]
        self.searches = [self.final, *self.outer, *self.baselines]
        notes.extend(f"Left out the {name}: {why}." for name, why in self.final.allocator.catalogue.left_out.items())
        if self.dispatcher.resumed:
            notes.append(f"Resumed from the run folder, which held {self.dispatcher.resumed:,} finished fits.")

    def run(self, watchers: Sequence[Callable[[Progress], None]]) -> Finished:
        final, outer, notes = self.final, self.outer, self.notes
        loop = Loop(self.searches, self.dispatcher, lambda: self.pacing.reserve(final), watchers)
        loop.run()
        if not final.archive.complete:
            raise KeyboardInterrupt if loop.interrupted else SearchError(self._why_no_model())
        if loop.interrupted:
            notes.append("The search was interrupted; this is the best model that it had found.")
        elif final.allocator.converged:
            notes.append("The search stopped early: further trials could not be told from noise.")
        retired = final.allocator.ledger.retirement.causes.items()
        notes.extend(f"Retired the {kind} {name!r}: {cause}." for (kind, name), cause in retired)
        if not all(search.archive.complete for search in outer):
            needed = "" if loop.interrupted else self.pacing.time_needed(final)
            notes.append(f"There is no estimate: an outer fold finished no trial. {needed}".strip())
            outer = []
        baselines = self.baselines if outer and all(search.archive.complete for search in self.baselines) else []

        finisher = Finisher(self.pacing, final, outer + baselines, notes)
        if not (assessed := finisher.assess(loop.interrupted)):
            raise SearchError(self._why_no_model())
        shipped = finisher.ship(assessed[final])
        if not (tested := _tested(outer, assessed)) and outer:
            notes.append("There is no estimate: an outer fold has no model that could ship.")
            outer = []
        evidence = Evidence(assessed[final].known, tested, _tested(baselines, assessed) if outer else [])
        if tested and (note := few_groups_note(Predictions.pooled([test for _, test in tested]))):
            notes.append(note)
        if evidence.baseline and (note := baseline.thinning_note(each.archive.best().candidate for each in baselines)):
            notes.append(note)
        importances = finisher.importances(outer) if not loop.interrupted and self._can_permute(outer) else None
        return Finished(final, outer, shipped, evidence, importances, self.dispatcher.run, loop.interrupted)

    def _search(self, problem: Problem, scope: Scope, earlier: list[Trial]) -> Search:
        catalogue, known = problem.catalogue(scope), problem.known(np.sort(rows_of(scope.repeats[0])))
        ledger = Ledger(
            catalogue, Archive(known, problem.objective, problem.threshold, problem.single), self.pacing.affords
        )
        repeats = 1 if problem.threshold == "native" else len(scope.repeats)
        allocator = Allocator(ledger, self._studies, self.budget.opening_fit_seconds, repeats, not problem.max_trials)
        first = scope.repeats[0][0].split
        begun = [each for each in earlier if (each.candidate.key, first) in self.dispatcher.results]
        usable = [each for each in begun if catalogue.holds(each.candidate.recipe)]
        return Search(problem, scope, allocator, usable)

    def _modelled(self, candidate: Candidate) -> float:
        catalogues = (search.allocator.catalogue for search in self.searches)
        return next(each for each in catalogues if each.holds(candidate.recipe)).seconds(candidate)

    def _can_permute(self, outer: list[Search]) -> bool:
        needed = self.pacing.importance_seconds([search.archive.members()[0][1] for search in outer])
        left = (self.budget.seconds or np.inf) - self.budget.elapsed - self.problem.after
        return bool(outer) and 0 < len(self.problem.data.schema.columns) <= MOST_COLUMNS and needed < left

    def _why_no_model(self) -> str:
        trials = self.final.archive.trials
        causes = dict.fromkeys(
            f"\n  {each.candidate.recipe.name}: {each.failure.cause}" for each in trials if each.failure
        )
        lines = "".join(list(causes)[:8])
        if self.budget.seconds is None or (
            trials and all(each.failure and each.failure.severity < STOPPED for each in trials)
        ):
            return f"Every trial failed. Mend the causes, or name other components:{lines}"
        return f"No trial finished in time. {self.pacing.time_needed(self.final)}{lines}"


def _tested(searches: list[Search], assessed: dict[Search, Assessed]) -> list[tuple[Predictions, Predictions]]:
    """For each outer search, what it knows of its model, and that model on its fold. All of them or none."""
    found = [assessed[search] for search in searches if search in assessed]
    pairs = [(each.known, each.tested) for each in found if each.tested is not None]
    return pairs if len(pairs) == len(searches) else []
