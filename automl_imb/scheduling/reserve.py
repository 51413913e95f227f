"""What it takes to finish the searches as they stand: the last fits, the scoring of further rows, and their time."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import NamedTuple

from automl_imb.evaluation.candidate import Fit, Task
from automl_imb.scheduling.costs import Costs
from automl_imb.scheduling.dispatcher import Dispatcher
from automl_imb.search.state import SearchState
from automl_imb.search.trial import Members, Trial

# A last fit is often the first of its size, so its time is less certain than a fold's.
REFIT_MARGIN = 1.2
# One that its deadline stopped within this share of that time is too weak to ship.
STUNTED_SHARE = 0.4
# The most of the budget that is kept for all the members to score a large table's rows, and for the leaders alone.
SCORING_SHARE = 0.1
LEADER_SCORING_SHARE = 0.3
# With no time limit, the modelled seconds of work within which further members score all rows.
UNTIMED_SCORING_SECONDS = 30.0
# The driver's own time: for the run; for each search; for each class of each row that a search compares trials on;
# for each of those in the estimate's intervals; and for each of a large table's rows in each search and baseline.
RUN_SECONDS = 0.19
SEARCH_SECONDS = 0.01
COMPARED_CELL_SECONDS = 1.5e-6
INTERVAL_CELL_SECONDS = 1.2e-5
COMPACTED_CELL_SECONDS = 1e-7


class LastFit(NamedTuple):
    """A fit that shipping or assessing a trial needs, and whether its model must be at hand."""

    task: Task
    seconds: float
    with_model: bool


class _Part(NamedTuple):
    """A fold's rows outside the sample, for one model to score. Searches that share the model share the work."""

    candidate: str
    split: int
    first_row: int
    rows: int


class Reserve:
    """Works out the tasks and the time that finishing needs. ``costs`` has each search's, the final one first."""

    def __init__(self, costs: Mapping[SearchState, Costs], dispatcher: Dispatcher) -> None:
        self.costs = costs
        self.dispatcher = dispatcher
        self.budget = dispatcher.budget
        self.workers = dispatcher.executor.slots
        self.final = next(iter(costs))
        self.problem = self.final.problem

    def last_fits(self, search: SearchState, trial: Trial) -> list[LastFit]:
        """Those that make up a member. An outer search needs the models only if they are to score further rows."""
        problem, candidate = search.problem, trial.candidate
        with_model = search is self.final or problem.plan.is_sampled or problem.checks_refit(search.scope, candidate)
        costs = self.costs[search]
        seconds = REFIT_MARGIN * costs.refit(candidate) if problem.refits(candidate) else costs.fit(candidate)
        splits = problem.shipped_splits(search.scope, candidate)
        return [LastFit(Task(candidate, split), seconds, with_model) for split in splits]

    def final_refit(self, trial: Trial) -> LastFit:
        """The final search's trial on all the rows, as its best one is given to the user."""
        seconds = REFIT_MARGIN * self.costs[self.final].refit(trial.candidate)
        return LastFit(Task(trial.candidate, self.final.scope.refit_split), seconds, with_model=True)

    def missing_fits(self, searches: Iterable[SearchState]) -> list[LastFit]:
        """Most needed first: every search's heaviest member's, and so on, and then the best trial's on all rows."""
        fits = [fit for search, _, trial in _by_rank(searches) for fit in self.last_fits(search, trial)]
        if self.final.archive.trials:
            fits.append(self.final_refit(self.final.archive.best))
        return [each for each in fits if not self.dispatcher.has(each.task, each.with_model)]

    def is_ready(self, fit: LastFit) -> bool:
        """Whether it has ended, and was not stopped by its deadline when far from done."""
        result = self.dispatcher.results.get(fit.task.key)
        is_stunted = isinstance(result, Fit) and result.cut_short and result.seconds < STUNTED_SHARE * fit.seconds
        return self.dispatcher.has(fit.task, fit.with_model) and not is_stunted

    def seconds(self) -> float:
        """How long finishing would take now."""
        assert self.budget.seconds is not None
        fits = {each.task.key: each.seconds for each in self.missing_fits(self.costs)}
        fitting = max(sum(fits.values()) / self.workers, *fits.values(), 0.0)
        return fitting + self._scoring_seconds(self.budget.seconds) + self.driver_seconds

    def screens(self, searches: list[SearchState], seconds: float, leaders_only: bool) -> dict[SearchState, Members]:
        """The members of each search that score all its held-out rows: the heaviest first, within ``seconds``."""
        screens: dict[SearchState, Members] = {search: [] for search in searches}
        is_timed = self.budget.seconds is not None
        left = seconds * self.workers if is_timed else UNTIMED_SCORING_SECONDS
        counted: set[_Part] = set()
        for search, weight, trial in _by_rank(searches) if self.problem.plan.is_sampled else ():
            leads = trial is search.archive.members[0][1]
            parts = _parts_to_score(search, trial) - counted
            needed = sum(part.rows for part in parts) * self.costs[search].scoring_a_row(trial.candidate)
            if (leads and not is_timed) or (needed <= left and (leads or not leaders_only)):
                screens[search].append((weight, trial))
                counted |= parts
                left -= needed
        return screens

    @property
    def driver_seconds(self) -> float:
        """The driver's own part: calibrating, loading the models, the rule and the intervals."""
        data, plan = self.problem.data, self.problem.plan
        searches, cells = len(plan.scopes), len(self.final.rows) * len(data.classes)
        seconds = RUN_SECONDS + searches * (SEARCH_SECONDS + COMPARED_CELL_SECONDS * cells)
        if plan.is_sampled:
            seconds += COMPACTED_CELL_SECONDS * len(self.costs) * len(data.y) * len(data.classes)
        return seconds + INTERVAL_CELL_SECONDS * cells * (searches > 1)

    def _scoring_seconds(self, whole_budget: float) -> float:
        """For the members to score rows that their fits did not."""
        leaders = others = refits = 0.0
        counted: set[_Part] = set()
        for search, _, trial in _by_rank(self.costs):
            a_row = self.costs[search].scoring_a_row(trial.candidate) / self.workers
            if search.problem.checks_refit(search.scope, trial.candidate):
                refits += len(search.rows) * a_row
            parts = _parts_to_score(search, trial) - counted
            counted |= parts
            if trial is search.archive.members[0][1]:
                leaders += sum(part.rows for part in parts) * a_row
            else:
                others += sum(part.rows for part in parts) * a_row
        for_leaders = min(leaders, LEADER_SCORING_SHARE * whole_budget)
        return refits + max(for_leaders, min(leaders + others, SCORING_SHARE * whole_budget))


def _by_rank(searches: Iterable[SearchState]) -> Iterator[tuple[SearchState, float, Trial]]:
    """Every search's heaviest member with its weight, then every search's second, and so on."""
    searches = list(searches)
    for members in zip_longest(*(search.archive.members for search in searches)):
        for search, member in zip(searches, members, strict=True):
            if member:
                yield search, member[0], member[1]


def _parts_to_score(search: SearchState, trial: Trial) -> set[_Part]:
    scope, key = search.scope, trial.candidate.key
    held_out = [(fold.split, fold.all_valid, fold.valid) for fold in scope.repeats[0]]
    held_out += [(split, scope.all_test, scope.test) for split in search.problem.shipped_splits(scope, trial.candidate)]
    return {_Part(key, split, int(rows[0]), len(rows) - len(sample)) for split, rows, sample in held_out if len(rows)}
