"""The part of the policy that works through the agenda, so that every component gets a fair trial."""

from dataclasses import replace
from statistics import median

from automl_imb.evaluation.candidate import Candidate, Recipe
from automl_imb.search.agenda import ComparisonItem, MakersItem, StartItem
from automl_imb.search.makers import adopted_makers, next_feature_test, sets_size_of
from automl_imb.search.state import SearchState
from automl_imb.search.steps import Allowance, Step, Try
from automl_imb.search.trial import COMPARISON, START
from automl_imb.search.tuning import tuning_turn


def next_opening(state: SearchState, allowance: Allowance) -> Step | None:
    """The agenda's next item that is new and that there is time for."""
    for opened, item in enumerate(state.agenda[state.opened :], state.opened + 1):
        step: Step | None
        if isinstance(item, StartItem):
            step = _start(state, allowance, item, opened)
        elif state.running and not state.scored:  # The other items build on a result, and one is on its way.
            return None
        elif isinstance(item, MakersItem):
            test = next_feature_test(state, allowance, item.together)
            step = test and replace(test, opened=opened - 1)  # The item may have further tests.
        elif isinstance(item, ComparisonItem):
            step = _comparison(state, allowance, item, opened)
        else:
            turn = tuning_turn(state, allowance, item.recipe, item.tuner)
            step = turn and replace(turn, opened=opened)
        if step:
            return step
    return None


def _start(state: SearchState, allowance: Allowance, item: StartItem, opened: int) -> Try | None:
    candidate = Candidate(item.recipe, state.space.point(item.recipe, classifier=item.start.params))
    candidate = state.space.with_makers(candidate, adopted_makers(state))
    if state.has_tried_point(candidate) or not state.may_try(candidate):
        return None
    candidate = state.space.on_rows(candidate, item.start.rows)
    sized = sets_size_of(state, allowance, candidate) if item.before_makers else candidate
    candidate = state.space.on_rows(candidate, allowance.opening_size(sized, place=opened).rows)
    if state.problem.is_large:
        candidate = state.space.rounded_up(candidate)
    if state.scored and not allowance.affords(candidate, START):
        return None
    return Try(candidate, START, opened=opened)


def _comparison(state: SearchState, allowance: Allowance, item: ComparisonItem, opened: int) -> Try | None:
    if not (control := _control(state, allowance)):
        return None
    kind = item.spec.kind
    recipe = Recipe.of(control.recipe.fields() | {kind: item.spec.name})
    params = state.space.point(recipe, classifier=control.params_of("classifier"), **{kind: item.start.params})
    candidate = state.space.on_rows(Candidate(recipe, params), control.rows)
    if not state.may_try(candidate) or not allowance.affords(candidate, COMPARISON):
        return None
    control = replace(control, rows=candidate.rows)
    if state.may_try(control):  # The component takes fewer rows, so its control is run on those first.
        return Try(control, COMPARISON, opened=opened - 1)
    return Try(candidate, COMPARISON, opened=opened)


def _control(state: SearchState, allowance: Allowance) -> Candidate | None:
    """What samplers and selectors are added to: the best of the cheaper half of the starts that have neither."""
    base = state.space.base("selector"), state.space.base("sampler")
    first_comparison = next((each.number for each in state.trials if each.origin == COMPARISON), len(state.trials))
    plain = [each for each in state.scored if each.origin == START and each.candidate.recipe[:2] == base]
    plain = [each for each in plain if each.number < first_comparison] or plain
    if not plain:
        return None
    usual = median(allowance.cost(each.candidate) for each in plain)
    return min(plain, key=lambda each: (allowance.cost(each.candidate) > usual, each.loss)).candidate
