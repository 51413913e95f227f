"""The part of the policy that spends more on trials that have proved their worth. Each function is a rung."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from automl_imb.evaluation.candidate import Candidate, prefixed
from automl_imb.search.state import SearchState
from automl_imb.search.steps import Allowance, Repeat, Try
from automl_imb.search.trial import MORE_FOLDS, MORE_ROWS, NEW_SEED, STRONGER, Trial

# A member with this much weight is a leader.
LEADING_WEIGHT = 0.08
# A thinned trial grows by this factor, or further if that takes at most this share of the time left.
GROWTH = 3.0
LEAP_SHARE = 0.3
# If there is no time for that it grows by less, but a second fit for less than this is not worth its cost.
LEAST_GROWTH = 1.4
MOST_SEEDS = 4
# In case a spec never runs out of stronger points.
MOST_STRONGER_OF_A_TYPE = 12


def leaders(state: SearchState) -> list[Trial]:
    return [trial for weight, trial in state.archive.members if weight >= LEADING_WEIGHT]


def shipping(state: SearchState) -> list[Trial]:
    """The members, heaviest first, and then the best single trial, which the user gets too."""
    return [*(trial for _, trial in state.archive.members), state.archive.best] if state.archive.trials else []


def more_rows(state: SearchState, allowance: Allowance, trials: Iterable[Trial], in_place: bool = False) -> Try | None:
    """The first of the trials that is thinned, on more rows.

    ``in_place`` is for a search that may start no more trials. It goes straight to all rows if it can.
    """
    growing = {each.trial.candidate.point for each in state.running}
    for trial in trials:
        if state.space.is_thinned(trial.candidate) and trial.candidate.point not in growing:
            at_once = [state.space.on_rows(trial.candidate, None)] if in_place else []
            for larger in [*at_once, *_larger_sizes(state, allowance, trial.candidate)]:
                if state.may_try(larger) and allowance.affords(larger, MORE_ROWS):
                    return Try(larger, MORE_ROWS, trial.tuner, replaces=trial if in_place else None)
    return None


def more_folds(state: SearchState, allowance: Allowance) -> Repeat | None:
    """Where a class is scarce, a leader on another division of the rows, which steadies its weight and calibration."""
    if len(state.scope.repeats) == 1 or state.problem.threshold == "native":
        return None
    for trial in sorted(leaders(state), key=lambda each: each.repeats):
        is_settled = state.rounds_started[trial.candidate.key] == trial.repeats
        if is_settled and trial.repeats < len(state.scope.repeats) and allowance.affords(trial.candidate, MORE_FOLDS):
            return Repeat(trial)
    return None


def stronger(state: SearchState, allowance: Allowance, trials: Iterable[Trial]) -> Try | None:
    """The first of the trials whose classifier has a slower, better point to offer, at that point.

    Of each type only two are taken: the best of all, so that a step is followed by another only if it paid; and the
    best that is not yet refined, which is how a tuner's find gets its turn.
    """
    worst_first = sorted(state.archive.trials, key=lambda each: (-each.loss, -each.number))
    best = {trial.model_type: trial for trial in worst_first if not trial.candidate.seed}
    best_plain = {trial.model_type: trial for trial in worst_first if not trial.is_refined}
    tried = Counter(trial.model_type for trial in state.trials if trial.origin == STRONGER)
    for trial in (bests.get(each.model_type, each) for each in trials for bests in (best, best_plain)):
        if tried[trial.model_type] < MOST_STRONGER_OF_A_TYPE and not state.space.is_thinned(trial.candidate):
            candidate = _stronger_point(state, trial.candidate.with_seed(0))
            if candidate and state.may_try(candidate) and allowance.affords(candidate, STRONGER):
                return Try(candidate, STRONGER, trial.tuner)
    return None


def _stronger_point(state: SearchState, candidate: Candidate) -> Candidate | None:
    spec, settings = state.space.classifier(candidate), candidate.params_of("classifier")
    others = {name: value for name, value in candidate.params.items() if name not in settings}
    try:
        better = spec.stronger and spec.stronger(settings, state.space.data)
        return replace(candidate, params=others | prefixed("classifier", better)) if better else None
    except Exception:  # `plugins check` reports it. The point that it was given still stands.
        return None


def new_seed(state: SearchState, allowance: Allowance) -> Try | None:
    """A leader with the next seed. That one is followed by another only if it leads in its turn."""
    if state.problem.single:  # The best of several seeds is only the luckiest.
        return None
    for trial in leaders(state):
        candidate = trial.candidate.with_seed(trial.candidate.seed + 1)
        worthwhile = state.space.classifier(candidate).reseed and not state.space.is_thinned(candidate)
        is_open = candidate.seed < MOST_SEEDS and state.may_try(candidate)
        if worthwhile and is_open and allowance.affords(candidate, NEW_SEED):
            return Try(candidate, NEW_SEED, trial.tuner)
    return None


def _larger_sizes(state: SearchState, allowance: Allowance, candidate: Candidate) -> list[Candidate]:
    """In order of preference."""
    space = state.space
    assert candidate.rows is not None
    sizes = space.sizes(space.on_rows(candidate, None))
    usual = space.rounded_up(space.on_rows(candidate, GROWTH * candidate.rows))
    leaps = [
        space.rounded_up(each)
        for each in sizes
        if _rows(each) > _rows(usual) and allowance.cost(each) <= LEAP_SHARE * allowance.left < math.inf
    ]
    smaller = [each for each in sizes if LEAST_GROWTH * candidate.rows <= _rows(each) < _rows(usual)]
    return [*leaps[:1], usual, *smaller]


def _rows(candidate: Candidate) -> float:
    return candidate.rows or math.inf
