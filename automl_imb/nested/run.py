"""Nested cross-validation of the whole procedure: sets the searches up, runs them, and has each finished."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from automl_imb.contract.specs import noun
from automl_imb.errors import SearchError
from automl_imb.evaluation.evaluator import Evaluator
from automl_imb.execution.base import STOPPED, Executor
from automl_imb.finishing.decision import Evidence
from automl_imb.metrics.groups import few_groups_note
from automl_imb.metrics.predictions import Predictions
from automl_imb.nested import baseline
from automl_imb.nested.assessment import Assessed
from automl_imb.nested.finish import Finisher, Shipped
from automl_imb.nested.loop import Loop, Progress
from automl_imb.scheduling.budget import Budget
from automl_imb.scheduling.dispatcher import Dispatcher, ModelCheck
from automl_imb.scheduling.resuming import forget_stale_fits
from automl_imb.scheduling.run_folder import RunFolder
from automl_imb.scheduling.timetable import Timetable
from automl_imb.search.policy import why_stopped_early
from automl_imb.search.problem import Problem
from automl_imb.search.state import SearchState
from automl_imb.search.steps import Try

MOST_CAUSES = 8


@dataclass(frozen=True)
class Finished:
    """What a run gives. ``outer`` holds the searches behind the estimate."""

    final: SearchState
    outer: list[SearchState]
    shipped: Shipped
    evidence: Evidence
    fits: int
    interrupted: bool


class NestedSearch:
    """The final search, and for each outer fold a search and a baseline. What it notices goes into ``notes``."""

    def __init__(
        self,
        problem: Problem,
        budget: Budget,
        executor: Executor,
        folder: RunFolder,
        check: ModelCheck,
        notes: list[str],
    ) -> None:
        self.notes = notes
        specs = problem.components.specs
        fitted = [*problem.components.fitted(), *baseline.SPECS]
        executor.start(Evaluator(problem.data, problem.plan, fitted, problem.seed, problem.threshold == "native"))
        forget_stale_fits(folder, executor, notes)
        budget = replace(budget, has_rivals=len(specs["classifier"]) > 1 or len(specs["sampler"]) > 1)
        threaded = {spec.name for spec in specs["classifier"] if spec.threads}
        self.dispatcher = Dispatcher(executor, budget, folder, check, threaded)
        scopes = problem.plan.scopes
        self.final, *self.outer = (
            SearchState(problem, scope, self._earlier_trials(problem, index)) for index, scope in enumerate(scopes)
        )
        compared = [] if problem.fixed else scopes[1:]
        self.baselines = [SearchState(baseline.baseline_of(problem), scope) for scope in compared]
        self.timetable = Timetable(self.final, self.outer, self.baselines, self.dispatcher)
        notes.extend(f"Left out the {name}: {why}." for name, why in self.final.space.left_out.items())
        if self.dispatcher.resumed:
            notes.append(f"Resumed from the run folder, which held {len(self.dispatcher.resumed):,} finished fits.")

    def run(self, watchers: Sequence[Callable[[Progress], None]]) -> Finished:
        final, notes = self.final, self.notes
        loop = Loop([final, *self.outer, *self.baselines], self.timetable, watchers)
        loop.run()
        if not final.scored:
            raise KeyboardInterrupt if loop.interrupted else SearchError(self._why_no_model())
        self._describe_ending(loop.interrupted)
        outer = self.outer if all(search.scored for search in self.outer) else []
        baselines = self.baselines if outer and all(search.scored for search in self.baselines) else []

        finisher = Finisher(self.timetable, outer + baselines, notes)
        if not (assessed := finisher.assess(loop.interrupted)):
            raise SearchError(self._why_no_model())
        shipped = finisher.ship(assessed[final])
        if not (tested := _tested(outer, assessed)) and outer:
            notes.append("There is no estimate: an outer fold has no model that could ship.")
            outer = []
        evidence = Evidence(assessed[final].out_of_fold, tested, _tested(baselines, assessed) if outer else [])
        if tested and (note := few_groups_note(Predictions.pooled([test for _, test in tested]))):
            notes.append(note)
        if evidence.baseline and (note := baseline.thinning_note(each.archive.best.candidate for each in baselines)):
            notes.append(note)
        return Finished(final, outer, shipped, evidence, self.dispatcher.fits_run, loop.interrupted)

    def _earlier_trials(self, problem: Problem, index: int) -> list[Try]:
        """Those of the run folder that were begun. With no time limit, the search repeats them by itself."""
        if self.dispatcher.budget.seconds is None:
            return []
        split = problem.plan.scopes[index].repeats[0][0].split
        steps = self.dispatcher.folder.trials(index)
        return [step for step in steps if (step.candidate.key, split) in self.dispatcher.resumed]

    def _describe_ending(self, interrupted: bool) -> None:
        final, notes = self.final, self.notes
        if interrupted:
            notes.append("The search was interrupted; this is the best model that it had found.")
        elif reason := why_stopped_early(final, self.timetable.allowance(final)):
            notes.append(f"The search stopped early: {reason}.")
        notes.extend(
            f"Retired the {noun(kind)} {name!r}: {why}." for (kind, name), why in final.retirement.causes.items()
        )
        if not all(search.scored for search in self.outer):
            advice = "" if interrupted else self.timetable.advice()
            notes.append(f"There is no estimate: an outer fold finished no trial. {advice}".strip())

    def _why_no_model(self) -> str:
        trials = self.final.trials
        causes = dict.fromkeys(
            f"\n  {each.candidate.recipe.name}: {each.failure.cause}" for each in trials if each.failure
        )
        lines = "".join(list(causes)[:MOST_CAUSES])
        all_raised = trials and all(each.failure and each.failure.severity < STOPPED for each in trials)
        if all_raised or not self.timetable.is_timed:
            return f"Every trial failed. Mend the causes, or name other components:{lines}"
        return f"No trial finished in time. {self.timetable.advice()}{lines}"


def _tested(
    searches: list[SearchState], assessed: dict[SearchState, Assessed]
) -> list[tuple[Predictions, Predictions]]:
    """For each outer search, what it knows of its model, and that model on its fold. All of them or none."""
    found = [assessed[search] for search in searches if search in assessed]
    pairs = [(each.out_of_fold, each.tested) for each in found if each.tested is not None]
    return pairs if len(pairs) == len(searches) else []
