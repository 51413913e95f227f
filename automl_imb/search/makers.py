"""The part of the policy that makes feature makers earn their place, and then gives them to other candidates.

They are first added all together to one plain candidate, the control, since a short run has time for only one such
trial. Each is later left out in turn. The best of these sets is adopted if it beats the control.
"""

from collections.abc import Iterable

import numpy as np

from automl_imb.evaluation.candidate import Candidate
from automl_imb.search.archive import standard_errors_apart
from automl_imb.search.state import SearchState
from automl_imb.search.steps import Allowance, Try
from automl_imb.search.trial import FEATURE_TEST, START, WITH_FEATURES, Trial

# Made features cost time in every later fit and prediction, so they must gain so many standard errors.
ADOPT_AT = 1.0
# A test is dear if it costs this many times what its control does.
DEAR_TEST = 1.4


def control_of(state: SearchState) -> Trial | None:
    """The first start that is complete."""
    return next((each for each in state.trials if each.origin == START and each.status == "complete"), None)


def feature_tests(state: SearchState) -> dict[frozenset[str], Trial]:
    """The control with each set of makers that has been tried on it."""
    return {frozenset(each.candidate.recipe.makers): each for each in state.trials if each.origin == FEATURE_TEST}


def busy_makers(trial: Trial) -> list[str]:
    """Its makers, less those that are known to have made no column in any fold."""
    makers = trial.candidate.recipe.makers
    return [name for name in makers if not trial.fits or any(name not in fit.idle_makers for fit in trial.fits)]


def adopted_makers(state: SearchState) -> tuple[str, ...]:
    """Those that a new candidate gets."""
    tests = [trial for trial in feature_tests(state).values() if trial.status == "complete"]
    if not tests or not (control := control_of(state)):
        return state.space.fixed_makers
    best = min(tests, key=lambda each: _first_losses(state, each).sum())
    has_earned = _standard_errors(state, best, control) < -ADOPT_AT
    return best.candidate.recipe.makers if has_earned and state.retirement.allows(best.candidate.recipe) else ()


def sets_size_of(state: SearchState, allowance: Allowance, control: Candidate) -> Candidate:
    """The candidate by whose cost the control's rows are chosen: its test, if there would else be no time for that."""
    test = state.space.with_makers(control, state.space.optional_makers)
    return test if allowance.cost(test) > DEAR_TEST * allowance.cost(control) else control


def next_feature_test(state: SearchState, allowance: Allowance, together: bool) -> Try | None:
    if not (control := control_of(state)):
        return None
    tests = feature_tests(state)
    for makers in [frozenset(state.space.optional_makers)] if together else _sets_that_tell_apart(state, control):
        if makers and makers not in tests:
            sizes = state.space.sizes(state.space.with_makers(control.candidate, makers))
            # On fewer rows than the control, makers that matter much can still win. What each gives would be unclear.
            for candidate in sizes if together else sizes[:1]:
                if state.may_try(candidate) and allowance.affords(candidate, FEATURE_TEST):
                    return Try(candidate, FEATURE_TEST)
    return None


def with_features(state: SearchState, allowance: Allowance, trials: Iterable[Trial]) -> Try | None:
    """The first of the trials that began before any makers were adopted, with those."""
    if not state.space.optional_makers or not (makers := adopted_makers(state)):
        return None
    for trial in trials:
        if not trial.candidate.recipe.makers:
            candidate = state.space.with_makers(trial.candidate, makers)
            is_new = not state.has_tried_point(candidate) and state.may_try(candidate)
            if is_new and allowance.affords(candidate, WITH_FEATURES):
                return Try(candidate, WITH_FEATURES, trial.tuner)
    return None


def _sets_that_tell_apart(state: SearchState, control: Trial) -> list[frozenset[str]]:
    """Each maker left out in turn. If they could not run together, each alone, and then all of those that ran."""
    everything, tests = frozenset(state.space.optional_makers), feature_tests(state)
    together = tests.get(everything)
    if together is None or together.status in ("failed", "pruned"):
        alone = [frozenset([name]) for name in state.space.optional_makers]
        working = [each for each in alone if each in tests and tests[each].status == "complete"]
        return [*alone, frozenset().union(*working)]
    if together.status == "complete" and abs(_standard_errors(state, together, control)) < ADOPT_AT:
        return []
    busy = busy_makers(together)
    return [everything - {name} for name in busy] if len(busy) > 1 else []


def _standard_errors(state: SearchState, trial: Trial, control: Trial) -> float:
    return standard_errors_apart(_first_losses(state, trial), _first_losses(state, control))


def _first_losses(state: SearchState, trial: Trial) -> np.ndarray:
    """From its first round of folds, in which all trials are on a par."""
    return state.archive.row_losses(trial.first_round[1])
