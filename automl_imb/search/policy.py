"""Decides what a search does next. It is a plain function of the search's state and its allowance of time.

A search opens with every component's starts. It then climbs a ladder with what has proved its worth: made features,
more rows, more folds, stronger settings, tuning, and more seeds. These go on side by side, each with a share of the
time, so that a short run gets something of each. The search stops early only when no rung has anything left to give.
"""

import math
from typing import NamedTuple

from automl_imb.search import ladder
from automl_imb.search.makers import with_features
from automl_imb.search.opening import next_opening
from automl_imb.search.state import SearchState
from automl_imb.search.steps import Allowance, Step, Try
from automl_imb.search.trial import COMPARISON, FEATURE_TEST, START, TUNER, Trial
from automl_imb.search.tuning import next_tuning


class Pace(NamedTuple):
    """How soon a search turns from its agenda to other things.

    While the agenda lasts, climbing and tuning get their shares for each second that it takes. So many trials must be
    complete before members get more rows, and before they are refined with more folds or stronger settings.
    """

    climbing_share: float
    tuning_share: float
    trials_before_climbing: int
    trials_before_refining: int


# Variety is worth most on a small table, and depth on a large one.
SMALL = Pace(climbing_share=0.5, tuning_share=0.0, trials_before_climbing=10, trials_before_refining=22)
LARGE = Pace(climbing_share=1.5, tuning_share=0.7, trials_before_climbing=3, trials_before_refining=5)
TRIALS_BEFORE_TUNING = 8
# In this last share of its time, a search first sees to what will ship.
CLOSING_SHARE = 0.35
# A search that leaves this share of its time unused has stopped early.
UNUSED_SHARE = 0.1
# After so many tuned trials with no clear gain, tuning has stalled, and the last rungs no longer wait for it. It ends,
# on a plateau, after as many again for each doubling of the search's time from a quarter of a minute.
PATIENCE = 20
PATIENT_SECONDS = 15.0
MOST_PATIENCE = 100


def next_step(state: SearchState, allowance: Allowance) -> Step | None:
    """``None`` if there is nothing to do, though there may be once a running trial has ended."""
    if state.problem.fixed:
        return _next_member(state)
    if state.trials_left <= 0:
        return ladder.more_rows(state, allowance, ladder.shipping(state), in_place=True)
    if state.earlier:
        return state.earlier[0]
    opening = next_opening(state, allowance)
    for activity in _activities(state, allowance, is_opening=opening is not None):
        if activity == "opening":
            step = opening
        elif activity == "climbing":
            step = _climb(state, allowance, is_opening=opening is not None)
        else:
            step = None if _is_on_plateau(state, allowance) else next_tuning(state, allowance)
        if step:
            return step
    return _last_rungs(state, allowance)


def why_stopped_early(state: SearchState, allowance: Allowance) -> str | None:
    """For a search that has ended. ``None`` if it used its time or its trials, or scored a whole list of points."""
    if allowance.left < UNUSED_SHARE * allowance.total or state.problem.max_trials or state.space.is_exhaustive:
        return None
    if _is_on_plateau(state, allowance):
        return "further trials could not be told from noise"
    return "it had nothing left to try" if allowance.left < math.inf and not state.refusals else None


def _next_member(state: SearchState) -> Try | None:
    space = state.space
    members = (space.on_rows(each, each.rows) for _, each in state.problem.fixed if space.holds(each.recipe))
    return next((Try(each, START) for each in members if state.may_try(each)), None)


def _has_stalled(state: SearchState) -> bool:
    return state.tuned_since_gain >= PATIENCE and not state.problem.max_trials


def _is_on_plateau(state: SearchState, allowance: Allowance) -> bool:
    """Whether tuning has stopped paying. A search that was given a number of trials, or a list of points, goes on."""
    if state.problem.max_trials or state.space.is_exhaustive:
        return False
    doublings = math.log2(allowance.total / PATIENT_SECONDS) if PATIENT_SECONDS < allowance.total < math.inf else 0
    return state.tuned_since_gain >= min(PATIENCE * (1 + doublings), MOST_PATIENCE)


def _activities(state: SearchState, allowance: Allowance, is_opening: bool) -> list[str]:
    """In the order in which they are asked: that which is furthest behind its share of the time comes first."""
    if state.space.is_exhaustive and not any(trial.candidate.rows for trial in state.trials):  # Nothing can climb.
        return ["opening", "tuning"]
    pace = _pace(state)
    shares = {"opening": 1.0, "climbing": 1.0, "tuning": 1.0}
    if is_opening:
        shares["climbing"] = pace.climbing_share if len(state.scored) >= pace.trials_before_climbing else 0.0
        shares["tuning"] = pace.tuning_share if len(state.scored) >= TRIALS_BEFORE_TUNING else 0.0
    spent = dict.fromkeys(shares, 0.0)
    folds = len(state.scope.repeats[0])
    for trial in state.trials:
        cost = allowance.cost(trial.candidate)
        was_beaten_early = trial.status == "pruned" and trial.likely_loss is not None
        spent[_account(trial)] += cost * (len(trial.fits) / folds if was_beaten_early else 1)
        spent["climbing"] += cost * (state.rounds_started[trial.candidate.key] - 1)
    if _is_closing(allowance):
        spent["climbing"] = 0.0
    return sorted((name for name in shares if shares[name]), key=lambda name: spent[name] / shares[name])


def _pace(state: SearchState) -> Pace:
    return LARGE if state.problem.is_large else SMALL


def _account(trial: Trial) -> str:
    return {START: "opening", COMPARISON: "opening", FEATURE_TEST: "opening", TUNER: "tuning"}.get(
        trial.origin, "climbing"
    )


def _is_closing(allowance: Allowance) -> bool:
    return allowance.left < CLOSING_SHARE * allowance.total


def _climb(state: SearchState, allowance: Allowance, is_opening: bool) -> Step | None:
    step: Step | None = with_features(state, allowance, ladder.leaders(state))
    if step := step or ladder.more_rows(state, allowance, ladder.shipping(state)):
        return step
    if is_opening and len(state.scored) < _pace(state).trials_before_refining:
        return None
    if step := _refine(state, allowance):
        return step
    if _has_stalled(state):
        return _last_rungs(state, allowance)
    return ladder.new_seed(state, allowance) if _is_closing(allowance) else None


def _refine(state: SearchState, allowance: Allowance) -> Step | None:
    if state.space.is_exhaustive:
        return None
    return ladder.more_folds(state, allowance) or ladder.stronger(state, allowance, ladder.leaders(state))


def _last_rungs(state: SearchState, allowance: Allowance) -> Step | None:
    """Once tuning has stalled or ended: features and stronger settings for trials that do not lead, then seeds."""
    if state.space.is_exhaustive or not state.archive.trials:
        return None
    return (
        with_features(state, allowance, (trial for trial in state.archive.trials if trial.origin == START))
        or ladder.stronger(state, allowance, state.archive.shortlist)
        or ladder.new_seed(state, allowance)
    )
