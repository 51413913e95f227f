"""Runs the final search and the outer folds' searches side by side, under one deadline."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from automl_imb.execution.interrupts import deferring_interrupt
from automl_imb.search.archive import Trial
from automl_imb.search.dispatcher import Dispatcher
from automl_imb.search.results import leaderboard
from automl_imb.search.search import Search, Work

# With no time limit, a search has this many trials in flight and hears of them oldest first, so that neither the
# number of workers nor the order in which they finish can change what it tries.
WINDOW = 4
TICK_SECONDS = 0.1
# So many of the best trials are likely enough to ship that the driver loads their libraries early.
LEADERS = 4


@dataclass(frozen=True)
class Progress:
    elapsed: float
    budget: float | None
    trials: int
    max_trials: int | None
    leader: str | None
    score: float
    leaderboard: Callable[[], pd.DataFrame]


class Loop:
    """``reserve`` gives the seconds that finishing would take now."""

    def __init__(
        self,
        searches: list[Search],
        dispatcher: Dispatcher,
        reserve: Callable[[], float],
        watchers: Sequence[Callable[[Progress], None]],
    ) -> None:
        self.searches, self.dispatcher, self.budget = searches, dispatcher, dispatcher.budget
        self.reserve, self.watchers = reserve, watchers
        self.timed = self.budget.seconds is not None
        self.interrupted = False
        self._idle: set[Search] = set()
        self._waited, self._grace = 0.0, 0.15 + 0.01 * (self.budget.seconds or 0)

    def run(self) -> None:
        ticked = 0.0
        with deferring_interrupt() as interrupt:
            while not interrupt.requested and not self._out_of_time():
                if self._has_models():  # A trial that turns out too slow to end in time gives way to others.
                    self.dispatcher.shed(self.budget.left + self._grace)
                self.dispatcher.feed()
                moved = self._advance()
                moved |= self._wants_work() and self._ask()
                if not moved and not self.dispatcher.pending:
                    break
                before = self.budget.elapsed
                self.dispatcher.wait(0 if moved else TICK_SECONDS)
                if not self.dispatcher.run and not self.dispatcher.executor.working():
                    self._waited += self.budget.elapsed - before
                if self.budget.elapsed > ticked + TICK_SECONDS:
                    ticked = self.budget.elapsed
                    self._tick()
            self.interrupted = interrupt.requested
            self._wind_down()
        self._tick()

    def _has_models(self) -> bool:
        return all(search.archive.complete or (search in self._idle and not search.open) for search in self.searches)

    def _out_of_time(self) -> bool:
        if self.budget.seconds is None:
            return False
        if self._has_models():
            return self.budget.left <= 0
        # With no model yet, the time that workers took to start is made up for.
        return self.budget.elapsed > self.budget.seconds + max(self._waited, 0.05 * self.budget.seconds + 0.4)

    def _wants_work(self) -> bool:
        if not self.timed:
            return True
        self.dispatcher.feed()
        return not self.dispatcher.queue and self.dispatcher.executor.has_room()

    def _ask(self) -> bool:
        """Give a turn to the search that has had fewest, so that all get about as far."""
        for index, search in sorted(enumerate(self.searches), key=lambda pair: pair[1].asked):
            if not self.timed and search.open and (len(search.open) == WINDOW or search in self._idle):
                if not search.open[0].done:
                    continue
                self._tell(search, search.open[0])
            if search not in self._idle:
                if work := search.ask():
                    self.dispatcher.journal.add_trial(index, work.trial)
                    self._request(work)
                else:
                    self._idle.add(search)
                return True
        return False

    def _advance(self) -> bool:
        moved = False
        for search in self.searches:
            for work in [each for each in search.open if not each.done]:
                if results := self.dispatcher.gather(work.trial.candidate, (fold.split for fold in work.wanted())):
                    moved = True
                    search.advance(work, results)
                    if not work.done:
                        self._request(work)
                    elif self.timed:
                        self._tell(search, work)
        return moved

    def _tell(self, search: Search, work: Work) -> None:
        search.tell(work)
        self._idle.discard(search)
        if search is self.searches[0]:
            self.budget.reserve = self.reserve()

    def _request(self, work: Work) -> None:
        self.dispatcher.request(work.trial.candidate, (fold.split for fold in work.wanted()))

    def _wind_down(self) -> None:
        """Let fits that are about to end do so: a killed worker takes a second or two to replace."""
        dispatcher, until = self.dispatcher, self.budget.elapsed + self._grace
        dispatcher.shed(-1)
        while dispatcher.pending and self.budget.elapsed < until:
            dispatcher.wait(until - self.budget.elapsed)
        self._advance()
        dispatcher.abandon()
        for search in self.searches:
            search.close()

    def _tick(self) -> None:
        final = self.searches[0]
        archive, budget = final.archive, self.budget
        best = archive.best() if archive.complete else None
        if best:
            self.dispatcher.keep_models_of(trial.candidate for trial in self._may_ship())
            self.dispatcher.load_libraries_of(trial.candidate for trial in archive.shortlist()[:LEADERS] if self.timed)
        leader, done = (
            best.candidate.recipe.classifier if best else None,
            sum(each.status != "running" for each in archive.trials),
        )
        for watcher in self.watchers:
            watcher(
                Progress(
                    budget.elapsed,
                    budget.seconds,
                    done,
                    final.max_trials,
                    leader,
                    best.score if best else 0,
                    lambda: leaderboard(archive, []),
                )
            )

    def _may_ship(self) -> Iterator[Trial]:
        """The trials whose models finishing may need."""
        for search in self.searches:
            yield from (work.trial for work in search.open)
            if search.archive.complete:
                yield from [search.archive.best(), *search.archive.shortlist()]
