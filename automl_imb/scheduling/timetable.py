"""Shares a run's time among its searches, and says when searching must give way to finishing.

Each outer search gets a fixed allowance, and is charged for its own fits alone, so what it tries cannot depend on the
labels that it must not see. The final search holds no rows out, and takes all the time that the others leave.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from automl_imb.evaluation.candidate import Candidate
from automl_imb.scheduling.costs import Costs
from automl_imb.scheduling.dispatcher import Dispatcher
from automl_imb.scheduling.reserve import Reserve
from automl_imb.search.state import Round, SearchState
from automl_imb.search.trial import FEATURE_TEST, START

# However little of the budget is left after reading the data, this much is shared out.
LEAST_SEARCHING_SECONDS = 0.05
# Kept free, since no time is known exactly.
SLACK_SHARE = 0.032
# On a large table the outer searches get at most this share of the work. With the baseline, and the scoring of their
# rows, the estimate then takes at most half of the run.
LARGE_OUTER_SHARE = 0.4
# The baselines get this share of the work among them.
BASELINE_SHARE = 0.05
# The outer searches run this much ahead of their share, so that their allowance ends them and not the deadline.
OUTER_LEAD = 1.25
# The final search keeps this share of the time left, even if the outer ones could still use it all.
FINAL_FLOOR = 0.4
# What loading a component's library is taken to cost, in seconds and at most as a share of the budget.
WARM_UP_SECONDS = 0.8
WARM_UP_SHARE = 0.25
# Fits that are about to end may pass the deadline by so much, since a worker that is stopped must be replaced.
GRACE_SECONDS = 0.15
GRACE_SHARE = 0.01
# Workers that are busy at the deadline are replaced before the last fits. At most this share is kept for that.
RESTART_SHARE = 0.15
# The members' last fits are always waited for this long.
LEAST_WAIT_SECONDS = 1.0
# With no model by the end of the budget, a run goes on for so much longer.
OVERTIME_SECONDS = 0.4
OVERTIME_SHARE = 0.05
# With no time limit, how long a start's fit should take.
UNTIMED_FIT_SECONDS = 1.0
# With one, there should be time for so many starts, and for so many more with each tenfold of time from half a second.
FEWEST_STARTS = 7
STARTS_A_TENFOLD = 8
SHORTEST_SECONDS = 0.5
# The first start may be the only one, so it may take this many times as long.
FIRST_START = 1.5
# On a large table a model on few rows is of little use. So the first starts take more, as if there were only so many
# starts, and for each place in the agenda this share of the usual number more.
LARGE_STARTS = 2.5
LARGE_STARTS_A_PLACE = 1 / 14
# Where scoring the held-out rows is most of the cost, fewer training rows would lose much and save little. So a start
# may always take this many times what it would on the fewest rows.
FIXED_COSTS = 1.5
# A run that needs more time is told: so much to start, its fits with a margin, and at least so many times what it had.
STARTING_SECONDS = 3
ADVICE_MARGIN = 1.3
LEAST_RAISE = 1.5
# With no time limit, a search has this many trials in flight, whatever the number of workers.
UNTIMED_WINDOW = 4


class Timetable:
    """Decides what there is time for: whose turn it is, what a search may start, and when to stop.

    Attributes
    ----------
    deadline
        The elapsed time at which searching ends, as of the last `record`.
    """

    def __init__(
        self,
        final: SearchState,
        outer: Sequence[SearchState],
        baselines: Sequence[SearchState],
        dispatcher: Dispatcher,
    ) -> None:
        self.final = final
        self.outer = outer
        self.dispatcher = dispatcher
        self.budget = dispatcher.budget
        self.workers = dispatcher.executor.slots
        self.is_timed = self.budget.seconds is not None
        self.costs = {search: Costs(search) for search in (final, *outer, *baselines)}
        self.reserve = Reserve(self.costs, dispatcher)
        self.end = self.budget.end - SLACK_SHARE * (self.budget.seconds or 0)
        self.grace = GRACE_SECONDS + GRACE_SHARE * (self.budget.seconds or 0)
        self._restart_seconds = self._time_to_restart()
        self.deadline = self.end - self._restart_seconds
        self._users = Counter(fold.split for search in outer for fold in search.scope.repeats[0])
        self._searching_seconds = max(self.time_for_workers - self._restart_seconds, LEAST_SEARCHING_SECONDS)
        self._totals = self._share_out()
        self._charged = dict.fromkeys(self.costs, 0.0)

    def allowance(self, search: SearchState, still_searching: Sequence[SearchState] = ()) -> SearchAllowance:
        """What a search has now. The final one leaves the outer ones that are ``still_searching`` what is theirs."""
        left = self._totals[search]
        if self.is_timed and search is not self.final:
            left = self._outer_left(search)
        elif self.is_timed:
            free = (self.deadline - self.budget.elapsed) * self.workers - self.dispatcher.backlog
            promised = sum(max(self._outer_left(each), 0) for each in self.outer if each in still_searching)
            left = max(free - promised, FINAL_FLOOR * free)
        return SearchAllowance(self, search, self._totals[search], left)

    def progress(self, search: SearchState) -> tuple[bool, float]:
        """How far a search has come through its allowance. That which is least far gets the next turn."""
        if not self.is_timed:
            return bool(search.trials), search.rounds_started.total()
        lead = OUTER_LEAD if search in self.outer else 1
        return bool(search.trials), self._spent(search) / (lead * self._totals[search])

    def window(self, search: SearchState) -> int | None:
        """How many trials a search has in flight and hears of oldest first, or ``None`` if it hears of each at once.

        With a fixed window, the order in which fits end cannot change what a search tries.
        """
        if not self.is_timed:
            return UNTIMED_WINDOW
        if search not in self.outer:
            return None
        # Enough to fill the workers although a tuned trial starts on half its folds, and one more to cover the waits.
        return math.ceil(self.workers / (self._users.total() / 2)) + (self.workers > 1)

    def record(self, search: SearchState, ended: Round) -> None:
        """Learn from a round that a search has just settled, and charge the search for it."""
        if not self.is_timed:  # The clock then decides nothing.
            return
        self.costs[search].observe(ended.trial)
        if ended.was_given_up:  # As if it had run, or the search would offer such rounds without end.
            self._charged[search] += self._expected_charge(search, ended)
        elif (ended.trial.candidate.key, ended.folds[0].split) not in self.dispatcher.resumed:
            self._charged[search] += sum(fit.seconds for fit in ended.fits) * self._own_part(
                search, ended.trial.candidate, ended.origin
            )
        self.deadline = self.end - self.reserve.seconds() - self._restart_seconds

    def is_over(self, has_models: bool, waited_for_workers: float) -> bool:
        """Whether searching must end. With no model yet, the time that the workers took to start is made up for."""
        if self.budget.seconds is None:
            return False
        if has_models:
            return self.budget.elapsed >= self.deadline
        overtime = max(waited_for_workers, OVERTIME_SECONDS + OVERTIME_SHARE * self.budget.seconds)
        return self.budget.elapsed > self.budget.seconds + overtime

    @property
    def time_for_queue(self) -> float:
        """The seconds within which the fits that are waiting must end, or else be dropped."""
        return self.deadline + self.grace - self.budget.elapsed

    def end_of_grace(self) -> float:
        """Once searching is over, the elapsed time until which running fits are waited for."""
        return self.budget.elapsed + self.grace

    @property
    def time_for_workers(self) -> float:
        """In finishing, the seconds until the driver must do its own part."""
        return self.last_fit_deadline - self.budget.elapsed

    @property
    def last_fit_deadline(self) -> float:
        """The elapsed time by which the members' last fits should end."""
        return self.end - self.reserve.driver_seconds

    def end_of_last_fits(self) -> float:
        """As the last fits begin, the elapsed time after which the model goes without those that have not ended.

        Losing a member is worse than using up the slack, or than a moment's wait for a worker that was just replaced.
        """
        spare = (SLACK_SHARE + GRACE_SHARE) * (self.budget.seconds or 0)
        return max(self.last_fit_deadline + spare, self.budget.elapsed + LEAST_WAIT_SECONDS)

    def advice(self) -> str:
        """How long a run that got no model, or no estimate, would need."""
        if self.budget.seconds is None or not self.final.trials:
            return ""
        key = self.final.trials[0].candidate.key
        results = self.dispatcher.results.items()
        measured = [getattr(result, "seconds", 0) for (candidate, _), result in results if candidate == key]
        fit = max(measured, default=0)
        fits = len(self._users) + len(self.final.scope.repeats[0])
        fitting = (fit or self.budget.elapsed) * (fits / self.workers + 1)
        needed = max(STARTING_SECONDS + ADVICE_MARGIN * fitting, LEAST_RAISE * self.budget.seconds)
        return f"It needs a time budget of {'about' if fit else 'over'} {needed:.0f} s."

    def affords(self, search: SearchState, candidate: Candidate, origin: str, left: float) -> bool:
        """Whether a round of folds and any refit are within the ``left`` seconds of work, and would end in time."""
        if self.budget.seconds is None:
            return True
        costs = self.costs[search]
        fit, folds = costs.fit(candidate), len(search.scope.repeats[0])
        # Any of the final search's trials may become its best, which is refitted.
        refit = costs.refit(candidate) if search is self.final or search.problem.refits(candidate) else 0.0
        if folds * fit * self._own_part(search, candidate, origin) + refit > left:
            return False
        if search is not self.final:  # The clock, and the others' work, would tell it of labels that it must not see.
            return fit + refit <= self._searching_seconds * left / self._totals[search]
        warm_up = min(WARM_UP_SECONDS, WARM_UP_SHARE * self.budget.seconds) if costs.is_cold(candidate) else 0.0
        working = max((self.dispatcher.backlog + folds * fit) / self.workers, fit)
        return self.budget.elapsed + warm_up + working + refit < self.deadline

    def opening_size(self, search: SearchState, candidate: Candidate, place: int) -> Candidate:
        """By the model of costs alone, so that the outer searches choose alike and share their fits."""
        costs, sizes = self.costs[search], search.space.sizes(candidate)
        seconds = self._opening_seconds(search, place)
        seconds = max(seconds, FIXED_COSTS * costs.modelled(sizes[-1]))
        return next(each for each in sizes if costs.modelled(each) <= seconds)

    def _time_to_restart(self) -> float:
        """What replacing the workers would take beyond the slack, which the last fits may use up."""
        budget = self.budget.seconds or 0
        restart = self.dispatcher.executor.restart_seconds()
        beyond_slack = max(self.grace + restart - SLACK_SHARE * budget, 0) if restart else 0.0
        return min(beyond_slack, RESTART_SHARE * budget)

    def _opening_seconds(self, search: SearchState, place: int) -> float:
        """For one fit. A longer run opens with more starts as well as with larger ones."""
        if not self.is_timed:
            return UNTIMED_FIT_SECONDS
        fits = len(search.scope.repeats[0]) * self._shared_part(search)
        seconds = min(self._totals[search] / fits, self.end)
        if search is not self.final and search not in self.outer:  # A baseline has only the one start.
            return seconds
        tenfolds = math.log10(max(seconds / SHORTEST_SECONDS, 1))
        starts = FEWEST_STARTS + STARTS_A_TENFOLD * tenfolds
        if search.problem.is_large:
            return seconds / min(starts, LARGE_STARTS + LARGE_STARTS_A_PLACE * place * starts)
        return seconds / starts * (FIRST_START if place == 1 else 1)

    def _share_out(self) -> dict[SearchState, float]:
        """Each search's allowance, in proportion to the rows that a start trains on in all its fits."""
        if not self.is_timed:
            return dict.fromkeys(self.costs, math.inf)
        splits = self.final.problem.plan.splits
        final_rows = sum(len(splits[fold.split].train) for fold in self.final.scope.repeats[0])
        outer_rows = sum(len(splits[split].train) for split in self._users)
        outer_share = outer_rows / (outer_rows + final_rows)
        if self.final.problem.is_large:
            outer_share = min(outer_share, LARGE_OUTER_SHARE)
        work = self._searching_seconds * self.workers
        totals = dict.fromkeys(self.costs, work * BASELINE_SHARE / max(len(self.outer), 1))
        totals |= {search: work * outer_share / len(self.outer) for search in self.outer}
        return totals | {self.final: work * (1 - outer_share - BASELINE_SHARE * bool(self.outer))}

    def _own_part(self, search: SearchState, candidate: Candidate, origin: str) -> float:
        """The share of its fits that a search pays for.

        Only the plain starts and the tests of feature makers do not follow from an outer search's labels, so only they
        count as shared.
        """
        is_plain_start = origin == START and candidate.recipe.makers == search.space.fixed_makers
        return self._shared_part(search) if is_plain_start or origin == FEATURE_TEST else 1.0

    def _shared_part(self, search: SearchState) -> float:
        folds = search.scope.repeats[0]
        if search is self.final:
            return 1.0
        return sum(1 / max(self._users[fold.split], 1) for fold in folds) / len(folds)

    def _spent(self, search: SearchState) -> float:
        """With what its running trials are expected to take."""
        return self._charged[search] + sum(self._expected_charge(search, each) for each in search.running)

    def _expected_charge(self, search: SearchState, running: Round) -> float:
        fit = self.costs[search].fit(running.trial.candidate)
        return fit * len(running.folds) * self._own_part(search, running.trial.candidate, running.origin)

    def _outer_left(self, search: SearchState) -> float:
        members = (trial.candidate for _, trial in search.archive.members)
        refits = sum(self.costs[search].refit(each) for each in members if search.problem.refits(each))
        return self._totals[search] - self._spent(search) - refits


@dataclass(frozen=True)
class SearchAllowance:
    """An `Allowance`: all that a search's policy can learn of time."""

    timetable: Timetable
    search: SearchState
    total: float
    left: float

    def cost(self, candidate: Candidate) -> float:
        return self.timetable.costs[self.search].fit(candidate) * len(self.search.scope.repeats[0])

    def affords(self, candidate: Candidate, origin: str) -> bool:
        return self.timetable.affords(self.search, candidate, origin, self.left)

    def opening_size(self, candidate: Candidate, place: int) -> Candidate:
        return self.timetable.opening_size(self.search, candidate, place)
