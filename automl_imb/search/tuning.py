"""The part of the policy that gives each turn of tuning to a recipe and a tuner."""

import math
from bisect import bisect_right, insort
from collections import Counter, defaultdict

from automl_imb.evaluation.candidate import Recipe
from automl_imb.search.ladder import more_rows
from automl_imb.search.state import SearchState
from automl_imb.search.steps import Allowance, Try, Tune
from automl_imb.search.trial import MORE_ROWS, TUNER, Trial

# A recipe gets no turn after so many points in a row that there was no time for, until there is this much more time.
MOST_REFUSED = 2
MORE_TIME = 1.3
# A recipe's claim on a turn falls by this factor for a sampler, and again for a selector, since those seldom help.
EXTRA_STAGE = 4.0
# The claim of a recipe that is far behind and not in the ensemble.
LEAST_PROMISE = 1e-3
# What the search's own work on a trial is taken to cost, in seconds, so that free recipes do not get every turn.
TRIAL_SECONDS = 0.05
# The share of earlier points that a point is taken to beat while nothing is known of it.
MIDDLING = 0.5


def next_tuning(state: SearchState, allowance: Allowance) -> Try | Tune | None:
    """A turn for the most promising recipe. It is tuned at full size, so it first gets the rows that it lacks."""
    if state.running and not state.scored:
        return None
    growing = {each.trial.candidate.recipe for each in state.running if each.origin == MORE_ROWS}
    trials = [trial for trial in state.trials if trial.candidate.recipe not in growing]
    turn = _turn_among(state, allowance, trials, None)
    if turn is None or state.space.is_exhaustive:
        return turn
    own = [trial for trial in state.archive.trials if trial.candidate.recipe == turn.recipe]
    leader = sorted(own, key=_size_then_loss)[:1]
    return more_rows(state, allowance, leader) or turn


def tuning_turn(state: SearchState, allowance: Allowance, recipe: Recipe | None, tuner: str | None) -> Tune | None:
    """A turn that the agenda asks for. Whatever is not given is chosen by its results so far."""
    return _turn_among(
        state, allowance, [each for each in state.trials if recipe in (None, each.candidate.recipe)], tuner
    )


def _turn_among(state: SearchState, allowance: Allowance, trials: list[Trial], tuner: str | None) -> Tune | None:
    """A turn for one of these trials' recipes, on as many rows as it has had."""
    by_recipe: dict[Recipe, list[Trial]] = {}
    for trial in trials:
        by_recipe.setdefault(trial.candidate.recipe, []).append(trial)
    options = {each: _open_tuners(state, each, tuner) for each in by_recipe if _has_time(state, allowance, each)}
    by_recipe = {each: by_recipe[each] for each, tuners in options.items() if tuners}
    if not by_recipe:
        return None
    recipe = _most_promising(state, allowance, by_recipe)
    standing = [trial for trial in by_recipe[recipe] if trial.status == "complete"] or by_recipe[recipe]
    return Tune(recipe, _best_tuner(state, options[recipe]), min(standing, key=_size_then_loss).candidate.rows)


def _has_time(state: SearchState, allowance: Allowance, recipe: Recipe) -> bool:
    refusals = state.refusals.get(recipe, [])[-MOST_REFUSED:]
    return len(refusals) < MOST_REFUSED or allowance.left > MORE_TIME * max(*refusals, TRIAL_SECONDS)


def _size_then_loss(trial: Trial) -> tuple[float, float]:
    return -(trial.candidate.rows or math.inf), trial.loss


def _open_tuners(state: SearchState, recipe: Recipe, only: str | None) -> list[str]:
    """The tuners that may still have a point for a recipe."""
    if not state.retirement.allows(recipe) or not state.space.parameters(recipe):
        return []
    names = [name for name in state.space.specs["tuner"] if only in (None, name)]
    retired = state.retirement.causes
    return [name for name in names if ("tuner", name) not in retired and (recipe, name) not in state.exhausted]


def _most_promising(state: SearchState, allowance: Allowance, by_recipe: dict[Recipe, list[Trial]]) -> Recipe:
    """The recipe that is nearest the best, or weighs most in the ensemble, for the time spent on tuning it."""
    if len(by_recipe) == 1:
        return next(iter(by_recipe))
    best = min((trial.loss for trial in state.scored), default=None)
    weights = Counter[Recipe]()
    for weight, trial in state.archive.members:
        weights[trial.candidate.recipe] += weight  # type: ignore[assignment]

    def claim(recipe: Recipe) -> float:
        trials = by_recipe[recipe]
        # A summed log loss varies by about its square root between samples.
        nearness = 0 if best is None else math.exp(2 * (best - min(each.loss for each in trials)) / math.sqrt(best + 1))
        stages = len(state.space.active(recipe)) - len(recipe.makers)
        promise = (weights[recipe] + nearness + LEAST_PROMISE) / EXTRA_STAGE**stages
        paid = [trials[0], *(each for each in trials if each.origin == TUNER)]
        return promise / sum(allowance.cost(each.candidate) + TRIAL_SECONDS for each in paid)

    return max(by_recipe, key=claim)


def _best_tuner(state: SearchState, tuners: list[str]) -> str:
    """Turns go by the square of the mean share of a recipe's earlier points that a tuner's points have beaten.

    No tuner gets them all, since small moves from the best point rank high while adding little to an ensemble.
    """
    if len(tuners) == 1:
        return tuners[0]
    shares_beaten, turns = defaultdict[str, float](float), Counter[str]()
    losses = defaultdict[tuple[Recipe, int | None], list[float]](list)
    for trial in state.trials:
        earlier = losses[trial.candidate.recipe, trial.candidate.rows]
        loss = trial.likely_loss or trial.loss
        if trial.origin == TUNER:
            is_judged = loss < math.inf or trial.failure
            beaten = len(earlier) - bisect_right(earlier, loss)
            shares_beaten[trial.tuner] += (beaten + MIDDLING) / (len(earlier) + 1) if is_judged else MIDDLING
            turns[trial.tuner] += 1
        if loss < math.inf and not trial.is_refined:
            insort(earlier, loss)

    def claim(name: str) -> float:
        count = turns[name] + 1  # Each tuner begins with one middling turn.
        mean_share = (shares_beaten[name] + MIDDLING) / count
        return mean_share**2 / count

    return max(tuners, key=claim)
