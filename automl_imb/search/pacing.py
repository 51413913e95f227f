"""Fits the searches into the time budget: what there is still time to start, and how much finishing needs."""

from collections.abc import Iterable
from itertools import zip_longest
from statistics import median
from typing import NamedTuple

from automl_imb.evaluation.candidate import Candidate
from automl_imb.evaluation.importance import PERMUTED_ROWS
from automl_imb.finishing.ensemble import MOST_MEMBERS
from automl_imb.folds.plan import Scope
from automl_imb.search.archive import Members, Trial
from automl_imb.search.dispatcher import Dispatcher
from automl_imb.search.problem import Problem
from automl_imb.search.search import Search

# What loading a component's library is taken to cost, in seconds and at most as a share of the budget.
WARM_UP_SECONDS, WARM_UP_SHARE = 0.8, 0.25
# The most of the budget that is kept for the columns' importance. If that is too little, the report goes without.
IMPORTANCE_SHARE = 0.08
# Kept free, since no time is known exactly.
SLACK_SHARE = 0.032
# The most of the budget that is kept for all the members to score a large table's rows, and for the leader alone.
SCORING_SHARE = 0.1
LEADER_SCORING_SHARE = 0.3
# With no time limit, the modelled seconds of work within which further members score all rows.
UNTIMED_SCORING_SECONDS = 30.0
# A worker's time to fetch and encode one cell of a row that it scores.
ENCODING_SECONDS = 2e-8
# The driver's time for one class of one held-out row: to blend its scores, and to keep or drop it.
COMPACTING_SECONDS = 1e-7


class Part(NamedTuple):
    """A fold's rows outside the sample, for one model to score. Searches that share the model share the work."""

    candidate: str
    split: int
    first_row: int
    rows: int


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
                checked = problem.checks_refit(final.scope, trial.candidate)
                at_hand = self.dispatcher.models if checked else self.dispatcher.results
                missing = sum((key, scope.whole) not in at_hand for scope in scopes)
                fits += [self._refit(trial.candidate)] * missing
            elif (key, trial.folds[0].split) not in self.dispatcher.models:
                fits += [fit] * len(final.scope.repeats[0])
            if problem.checks_refit(final.scope, trial.candidate):
                fits += [len(final.rows) * self._seconds_a_row(final, trial)] * searches
        workers = max(sum(fits) / budget.workers, *fits)
        workers += min(self.importance_seconds(likely[:1] * (searches - 1)), IMPORTANCE_SHARE * budget.seconds)
        workers += self._scoring_reserve(final, likely, budget.seconds)
        return workers + self._driver_seconds(final) + SLACK_SHARE * budget.seconds

    def screens(self, searches: list[Search], leaders_only: bool) -> dict[Search, Members]:
        """The members of each search that score all its held-out rows: the heaviest first, while there is time."""
        screens: dict[Search, Members] = {search: [] for search in searches}
        if not self.problem.plan.is_sampled:
            return screens
        budget, final = self.budget, searches[0]
        left = UNTIMED_SCORING_SECONDS
        if budget.seconds is not None:
            deadline = (1 - SLACK_SHARE) * budget.seconds - self._driver_seconds(final)
            left = (deadline - budget.elapsed) * budget.workers
        counted: set[Part] = set()
        for rank, members in enumerate(zip_longest(*(search.archive.members() for search in searches))):
            for search, member in zip(searches, members, strict=True):
                if member is None or (leaders_only and rank):
                    continue
                parts = self._parts_to_score([search.scope], member[1]) - counted
                seconds = sum(part.rows for part in parts) * self._seconds_a_row(search, member[1])
                if seconds <= left or (rank == 0 and budget.seconds is None):
                    screens[search].append(member)
                    counted |= parts
                    left -= seconds
        return screens

    def _scoring_reserve(self, final: Search, likely: list[Trial], whole_budget: float) -> float:
        """Seconds for the members to score the rows outside a large table's sample."""
        if not self.problem.plan.is_sampled:
            return 0.0
        dispatcher = self.dispatcher
        workers = self.budget.workers
        rows = []
        seconds = []
        refitting = 0.0
        for trial in likely:
            parts = self._parts_to_score(self.problem.plan.scopes, trial)
            rows.append(sum(part.rows for part in parts))
            seconds.append(rows[-1] * self._seconds_a_row(final, trial) / workers)
            keys = {(part.candidate, part.split) for part in parts}
            lost = sum(key in dispatcher.results and key not in dispatcher.models for key in keys)
            refitting += lost * self.budget.expected(trial.candidate) / workers
        baseline = rows[0] * _encoding_seconds(final) / workers
        leader = min(seconds[0] + baseline, LEADER_SCORING_SHARE * whole_budget)
        return refitting + max(leader, min(sum(seconds) + baseline, SCORING_SHARE * whole_budget))

    def _parts_to_score(self, scopes: Iterable[Scope], trial: Trial) -> set[Part]:
        held = []
        for scope in scopes:
            held += [(fold.split, fold.all_valid, fold.valid) for fold in scope.repeats[0]]
            held += [(at, scope.all_test, scope.test) for at in self.problem.shipped_splits(scope, trial.candidate)]
        key = trial.candidate.key
        return {Part(key, split, int(rows[0]), len(rows) - len(sample)) for split, rows, sample in held if len(rows)}

    def _seconds_a_row(self, search: Search, trial: Trial) -> float:
        catalogue = search.allocator.catalogue
        measured = [fit.seconds_a_row for fit in trial.fits if fit.seconds_a_row]
        if self.budget.seconds is None or not measured:  # With no time limit, the clock decides nothing.
            return catalogue.seconds_a_row(trial.candidate)
        return median(measured) + _encoding_seconds(search)

    def _driver_seconds(self, final: Search) -> float:
        """The driver's own part of finishing: the ensembles, the rule, the intervals, and what the caller does."""
        problem, searches = self.problem, len(self.problem.plan.scopes)
        cells = len(final.rows) * len(problem.data.classes)
        seconds = searches * (0.01 + 1.5e-6 * cells) + (0.03 + 1e-5 * cells) * (searches > 1)
        if problem.plan.is_sampled:  # Each outer search has a baseline beside it.
            seconds += COMPACTING_SECONDS * (2 * searches - 1) * len(problem.data.y) * len(problem.data.classes)
        return seconds + 0.16 + problem.after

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


def _encoding_seconds(search: Search) -> float:
    """A worker's time to fetch and encode one row. Even a narrow one costs as much as a few columns do."""
    return ENCODING_SECONDS * (search.allocator.catalogue.data.n_features + 10)
