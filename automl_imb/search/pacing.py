"""Fits the searches into the time budget: what there is still time to start, and how much finishing needs."""

from automl_imb.evaluation.candidate import Candidate
from automl_imb.evaluation.importance import PERMUTED_ROWS
from automl_imb.finishing.ensemble import MOST_MEMBERS
from automl_imb.search.archive import Trial
from automl_imb.search.dispatcher import Dispatcher
from automl_imb.search.problem import Problem
from automl_imb.search.search import Search

# What loading a component's library is taken to cost, in seconds and at most as a share of the budget.
WARM_UP_SECONDS, WARM_UP_SHARE = 0.8, 0.25
# The most of the budget that is kept for the columns' importance. If that is too little, the report goes without.
IMPORTANCE_SHARE = 0.08


class Pacing:
    def __init__(self, problem: Problem, dispatcher: Dispatcher) -> None:
        self.problem, self.dispatcher, self.budget = problem, dispatcher, dispatcher.budget
        self._warming = {spec.name for specs in problem.components.specs.values() for spec in specs if spec.warm_up}

    def affords(self, trial: Trial) -> bool:
        budget, dispatcher, candidate = self.budget, self.dispatcher, trial.candidate
        if budget.seconds is None:
            return True
        # Only the starts are the same in every search whatever its labels, so only they may count on shared fits.
        shared = dispatcher.requested[candidate.key] if trial.origin == "start" and trial.number < 0 else 0
        fit = budget.expected(candidate)
        seconds = (max(budget.fits - shared, 0) * fit + dispatcher.backlog) / budget.workers
        seconds += self._refit(candidate) if self.problem.refits(candidate) else fit / 2
        if any(name in self._warming and not budget.knows(name) for name in candidate.recipe):
            seconds += min(WARM_UP_SECONDS, WARM_UP_SHARE * budget.seconds)
        return seconds < budget.left

    def reserve(self, final: Search) -> float:
        """Seconds that finishing would take now."""
        budget, problem, searches = self.budget, self.problem, len(self.problem.plan.scopes)
        if budget.seconds is None or not final.archive.complete:
            return 0.0
        best, likely = final.archive.best(), final.archive.shortlist()[:MOST_MEMBERS]
        likely, fits = [best] if problem.single else likely, [self._refit(best.candidate)]
        for trial in likely:
            key, fit = trial.candidate.key, budget.expected(trial.candidate)
            if problem.refits(trial.candidate):  # An outer search's refit is often one of the final search's folds.
                scopes = problem.plan.scopes[trial is best :]
                missing = sum((key, scope.whole) not in self.dispatcher.results for scope in scopes)
                fits += [self._refit(trial.candidate)] * missing
            elif (key, trial.folds[0].split) not in self.dispatcher.models:
                fits += [fit] * len(final.scope.repeats[0])
        workers = max(sum(fits) / budget.workers, *fits)
        workers += min(self.importance_seconds(likely[:1] * (searches - 1)), IMPORTANCE_SHARE * budget.seconds)
        cells = len(final.rows) * len(problem.data.classes)
        driver = searches * (0.01 + 1.5e-6 * cells) + (0.03 + 7e-6 * cells) * (searches > 1)
        return workers + driver + 0.16 + 0.032 * budget.seconds + problem.after

    def _refit(self, candidate: Candidate) -> float:
        """Seconds for a fit on a quarter more rows. Those that ship so tend to be the ones whose time grows fastest."""
        steep = self.problem.refits(candidate) and not self.problem.refits_all and candidate.rows is None
        return (1.9 if steep else 1.3) * self.budget.expected(candidate)

    def importance_seconds(self, trials: list[Trial]) -> float:
        rows = min(PERMUTED_ROWS, len(self.problem.data.y) * len(self.problem.data.schema.columns) / 5)
        return sum(1.3 * self.budget.expected(each.candidate) + 6e-6 * rows for each in trials) / self.budget.workers

    def time_needed(self, final: Search) -> str:
        budget, trials = self.budget, final.archive.trials
        if budget.seconds is None or not trials:
            return ""
        fit = budget.expected(trials[0].candidate) if budget.knows(trials[0].candidate.recipe.classifier) else None
        needed = max(3 + 1.3 * (fit or budget.elapsed) * (budget.fits / budget.workers + 1), 1.5 * budget.seconds)
        return f"It needs a time budget of {'about' if fit else 'over'} {needed:.0f} s."
