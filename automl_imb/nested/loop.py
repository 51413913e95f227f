"""Runs the final search and the outer folds' searches side by side: asks the policy, and carries out its steps."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from automl_imb.errors import describe
from automl_imb.evaluation.candidate import Task
from automl_imb.execution.interrupts import deferring_interrupt
from automl_imb.scheduling.timetable import Timetable
from automl_imb.search.policy import next_step
from automl_imb.search.results import leaderboard
from automl_imb.search.state import Round, SearchState
from automl_imb.search.steps import Allowance, Try, Tune
from automl_imb.search.studies import PointList, Studies
from automl_imb.search.trial import TUNER, Trial

TICK_SECONDS = 0.1
# So many of the best trials are likely enough to ship that the driver loads their libraries early.
LEADERS = 4


@dataclass(frozen=True)
class Progress:
    """How far the final search has come, for those who watch a run."""

    elapsed: float
    budget: float | None
    trials: int
    max_trials: int | None
    leader: str | None
    score: float
    leaderboard: Callable[[], pd.DataFrame]


class Loop:
    """Gives turns to the ``searches``, the final one first, until none has a step left or the time is up.

    Attributes
    ----------
    interrupted
        Whether Ctrl-C ended it.
    """

    def __init__(
        self, searches: list[SearchState], timetable: Timetable, watchers: Sequence[Callable[[Progress], None]]
    ) -> None:
        self.searches = searches
        self.final = searches[0]
        self.timetable = timetable
        self.dispatcher = timetable.dispatcher
        self.budget = timetable.budget
        self.watchers = watchers
        self.interrupted = False
        lists: dict[str, PointList] = {}
        self._studies = {search: Studies(search, lists) for search in searches}
        self._kept_splits = self.final.problem.kept_splits()
        # The searches whose policy had no step, until something happens that may give it one.
        self._idle: set[SearchState] = set()
        self._waited_for_workers = 0.0

    def run(self) -> None:
        ticked = 0.0
        with deferring_interrupt() as interrupt:
            while not interrupt.requested and not self.timetable.is_over(self._has_models(), self._waited_for_workers):
                if not self._advance():
                    break
                if self.budget.elapsed > ticked + TICK_SECONDS:
                    ticked = self.budget.elapsed
                    self._tick()
            self.interrupted = interrupt.requested
            self._wind_down()
        self._tick()

    def _advance(self) -> bool:
        """Take in results, and then give a turn or wait for the workers. False once there is nothing left to do."""
        dispatcher, timetable = self.dispatcher, self.timetable
        moved = self._receive()
        if dispatcher.is_short_of_work and self._give_turn():
            moved = True
            if dispatcher.has_idle_worker:
                return True  # Cores become threads only once no search has more for them to do.
        if not moved and not dispatcher.pending:
            return False
        if self._has_models():  # A trial that turns out too slow to end in time gives way to others.
            dispatcher.shed(timetable.time_for_queue)
        before = self.budget.elapsed
        dispatcher.wait(0 if moved else TICK_SECONDS, timetable.deadline)
        if dispatcher.is_starting:
            self._waited_for_workers += self.budget.elapsed - before
        return True

    def _has_models(self) -> bool:
        return all(search.has_model or not self._is_searching(search) for search in self.searches)

    def _give_turn(self) -> bool:
        for search in sorted(self.searches, key=self.timetable.progress):
            window = self.timetable.window(search)
            if window and search.running and (len(search.running) == window or search in self._idle):
                if not search.running[0].done:
                    continue
                self._settle(search, search.running[0])
            if search not in self._idle:
                self._take_step(search)
                return True
        return False

    def _take_step(self, search: SearchState) -> None:
        allowance = self.timetable.allowance(search, [each for each in self.searches if self._is_searching(each)])
        step = next_step(search, allowance)
        if step is None:
            self._idle.add(search)
            if search is not self.final:  # The time that it leaves is the final search's.
                self._idle.discard(self.final)
            return
        if isinstance(step, Tune) and (step := self._ask_tuner(search, step, allowance)) is None:
            return
        started = search.start(step)
        self.dispatcher.folder.add_trial(self.searches.index(search), started.trial)
        self._request(search, started)

    def _is_searching(self, search: SearchState) -> bool:
        return search not in self._idle or bool(search.running)

    def _ask_tuner(self, search: SearchState, step: Tune, allowance: Allowance) -> Try | None:
        try:
            candidate = self._studies[search].propose(step)
        except Exception as error:
            search.exhaust(step, describe(error))
            return None
        if candidate is None:
            search.exhaust(step)
            return None
        if search.scored and not allowance.affords(candidate, TUNER):
            search.refuse_point(step, allowance.left)
            return None
        return Try(candidate, TUNER, step.tuner, step.opened)

    def _request(self, search: SearchState, running: Round) -> None:
        candidate = running.trial.candidate
        expected = self.timetable.costs[search].fit(candidate)
        for split in running.wanted:
            self.dispatcher.request(Task(candidate, split, keep=split in self._kept_splits), expected)

    def _receive(self) -> bool:
        """Pass on the results that rounds are waiting for, and say whether there were any."""
        moved = False
        for search in self.searches:
            for running in [each for each in search.running if not each.done]:
                candidate = running.trial.candidate
                if results := self.dispatcher.gather(candidate, running.wanted):
                    search.receive(running, results)
                elif self.dispatcher.was_shed(candidate, running.wanted):
                    search.give_up(running)
                else:
                    continue
                moved = True
                if not running.done:
                    self._request(search, running)
                elif not self.timetable.window(search):
                    self._settle(search, running)
        return moved

    def _settle(self, search: SearchState, ended: Round) -> None:
        search.settle(ended)
        self.timetable.record(search, ended)
        self._idle.discard(search)

    def _wind_down(self) -> None:
        """Let fits that are about to end do so, and record what has ended."""
        dispatcher, until = self.dispatcher, self.timetable.end_of_grace()
        dispatcher.shed(-1)
        while dispatcher.pending and self.budget.elapsed < until:
            dispatcher.wait(until - self.budget.elapsed, until)
        self._receive()
        dispatcher.abandon()
        for search in self.searches:
            for running in list(search.running):
                self._settle(search, running)

    def _tick(self) -> None:
        final, archive = self.final, self.final.archive
        best = archive.best if archive.trials else None
        if best:
            self.dispatcher.keep_models_of(trial.candidate for trial in self._may_ship())
            if self.timetable.is_timed:
                self.dispatcher.load_libraries_of(trial.candidate for trial in archive.shortlist[:LEADERS])
        progress = Progress(
            elapsed=self.budget.elapsed,
            budget=self.budget.seconds,
            trials=sum(each.status != "running" for each in final.trials),
            max_trials=final.problem.max_trials,
            leader=best.candidate.recipe.classifier if best else None,
            score=best.score if best else 0,
            leaderboard=lambda: leaderboard(final, []),
        )
        for watcher in self.watchers:
            watcher(progress)

    def _may_ship(self) -> Iterator[Trial]:
        """The trials whose models finishing may need."""
        for search in self.searches:
            yield from (each.trial for each in search.running)
            if search.archive.trials:
                yield from [search.archive.best, *search.archive.shortlist]
