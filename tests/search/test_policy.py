"""The policy, driven by hand: no workers and no clock."""

import math
import pickle
from collections import Counter
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pytest

from automl_imb import Choice, Float, Start, Tuner, TunerSpec
from automl_imb.evaluation.candidate import Task
from automl_imb.evaluation.evaluator import Evaluator
from automl_imb.search.policy import next_step, why_stopped_early
from automl_imb.search.state import SearchState
from automl_imb.search.steps import Try, Tune
from automl_imb.search.studies import Studies
from tests.search.support import centroids, problem_of
from tests.support import blobs

TABLE = blobs(8000, 0.1, features=12)


@dataclass(frozen=True)
class Purse:
    """An allowance in which a trial costs a second for each thousand rows and unit of effort."""

    total: float = math.inf
    left: float = math.inf

    def cost(self, candidate):
        return (candidate.rows or 6400) / 1000 * candidate.params.get("effort", 1)

    def affords(self, candidate, origin):
        return self.cost(candidate) <= self.left

    def opening_size(self, candidate, place):
        return candidate


def harder(params, data):
    return {**params, "effort": 2 * params.get("effort", 1)} if params.get("effort", 1) < 4 else None


def climber(name="a", **more):
    return centroids(name, **{"starts": [Start({"blur": 1.0}, rows=500)], "stronger": harder, "reseed": True} | more)


def search(classifiers, purse=None, **settings):
    """The state, and the allowance, once the policy has no more steps."""
    purse = purse or Purse()
    problem = problem_of(*TABLE, classifiers, outer_cv=None, **settings)
    state = SearchState(problem, problem.plan.scopes[0])
    specs = [spec for kind, each in problem.components.specs.items() if kind != "tuner" for spec in each]
    evaluate, studies = Evaluator(problem.data, problem.plan, specs, 0, False), Studies(state, {})
    while step := next_step(state, purse):
        assert next_step(state, purse) == step
        if isinstance(step, Tune):
            if not purse.affords(candidate := studies.propose(step), "tuner"):
                state.refuse_point(step, purse.left)
                continue
            step = Try(candidate, "tuner", step.tuner, step.opened)
        running = state.start(step)
        while not running.done:
            state.receive(running, [evaluate(Task(running.trial.candidate, split)) for split in running.wanted])
        state.settle(running)
        purse = replace(purse, left=purse.left - purse.cost(running.trial.candidate))
    return state, purse


def test_asking_changes_nothing():
    state, _ = search([climber()], Purse(40, 40))

    def seen():
        return pickle.dumps((state.trials, state.opened, state.rounds_started, state.exhausted, len(state.running)))

    before = seen()
    assert next_step(state, Purse()) is not None
    assert seen() == before


def test_the_ladder_goes_from_rows_to_stronger_settings_to_seeds_and_then_the_search_says_that_it_is_done():
    state, purse = search([climber()], Purse(1e4, 1e4), tuners=[])
    assert [origin for origin, _ in groupby(trial.origin for trial in state.trials)][:4] == [
        "start",
        "more rows",
        "stronger",
        "new seed",
    ]
    assert {trial.candidate.params.get("effort", 1) for trial in state.trials} == {1, 2, 4}
    assert why_stopped_early(state, purse) == "it had nothing left to try"


def test_a_plateau_ends_tuning_only_after_the_other_rungs_and_later_with_more_time():
    (short, _), (long, purse) = (search([climber()], each) for each in (Purse(), Purse(1e5, 1e5)))
    assert {"stronger", "new seed", "tuner"} <= {trial.origin for trial in short.trials}
    assert 20 <= short.tuned_since_gain < 100 <= long.tuned_since_gain
    assert why_stopped_early(long, purse) == "further trials could not be told from noise"


def test_after_its_first_turns_a_tuner_works_at_full_size():
    state, _ = search([climber()])
    tuned = [trial.candidate.rows for trial in state.trials if trial.origin == "tuner"]
    assert len(tuned) >= 20
    assert set(tuned[1:]) == {None}


@pytest.mark.parametrize("max_trials", [1, 2, 3, 4, 7, None])
@pytest.mark.parametrize("single", [False, True])
def test_with_no_time_limit_no_member_is_thinned_and_the_number_of_trials_holds(max_trials, single):
    state, _ = search([climber("a"), climber("b"), climber("c")], max_trials=max_trials, single=single)
    assert {trial.candidate.rows for _, trial in state.archive.members} == {None}
    assert state.archive.best.candidate.rows is None
    assert {trial for _, trial in state.archive.members} <= set(state.trials)
    assert [trial.number for trial in state.trials] == list(range(max_trials or len(state.trials)))


@pytest.mark.parametrize("seconds", [3, 8, 20, 50, 120])
def test_a_search_keeps_to_its_allowance_and_a_member_stays_thinned_only_for_want_of_time(seconds):
    state, purse = search([climber("a"), climber("b")], Purse(seconds, seconds))
    assert 0 <= purse.left < 6.4
    for _, trial in state.archive.members:
        assert trial.candidate.rows is None or 1.4 * math.sqrt(2) * purse.cost(trial.candidate) > purse.left
    if seconds >= 50:
        assert {trial.candidate.rows for _, trial in state.archive.members} == {None}


def test_a_component_is_not_given_more_rows_than_it_takes():
    state, _ = search([climber(max_rows=1000)], max_trials=6)
    assert max(sum(trial.fits[0].before) for trial in state.trials) == 1000


def test_a_single_model_is_never_the_luckiest_of_several_seeds():
    state, _ = search([climber()], single=True)
    assert "new seed" not in {trial.origin for trial in state.trials}


def test_a_recipe_that_is_too_dear_to_tune_leaves_the_turns_to_the_others():
    dear = replace(climber("dear", stronger=None, reseed=False), space={"effort": Choice([500, 600, 700])})
    state, purse = search([dear, climber("cheap", stronger=None, reseed=False)], Purse(100, 100))
    assert purse.left < 6.4
    tuned = [trial for trial in state.trials if trial.origin == "tuner"]
    assert {trial.candidate.recipe.classifier for trial in tuned} == {"cheap"}


@pytest.mark.parametrize(
    "stronger", [lambda params, _: {**params, "effort": params.get("effort", 1) + 1}, lambda *_: 3]
)
def test_a_stronger_that_never_ends_or_gives_no_point_does_not_hold_the_search_up(stronger):
    state, _ = search([climber(stronger=stronger, reseed=False)], tuners=[])
    assert sum(trial.origin == "stronger" for trial in state.trials) in (0, 12)


def test_a_tuned_point_is_not_raced_against_stronger_ones_and_a_find_is_made_stronger_in_its_turn():
    def much_harder(params, data):
        return None if "effort" in params else {**params, "effort": 5}

    spec = climber(starts=[Start({"blur": blur}) for blur in (1.0, 1.1, 1.2)], stronger=much_harder, reseed=False)
    state, _ = search([replace(spec, space={"blur": Float(0.4, 2)})], max_trials=30)
    finds = [trial for trial in state.scored if trial.origin == "tuner" and trial.candidate.params["blur"] < 0.8]
    assert finds
    assert state.archive.best.origin == "stronger"
    assert state.archive.best.candidate.params["blur"] < 0.8
    # What a tuner hears of a point that was dropped early still tells a poor one from a worse one.
    dropped = [
        (trial.candidate.params["blur"], trial.likely_loss) for trial in state.trials if trial.status == "pruned"
    ]
    assert np.corrcoef(np.transpose(dropped))[0, 1] > 0.8


class Lucky(Tuner):
    """Its first point is the best there is, and the rest are poor."""

    turns = 0

    def propose(self, history, rng):
        self.turns += 1
        return np.array([0.0 if self.turns == 1 else rng.uniform(0.9, 1)])


class Steady(Tuner):
    """Its points are all good, and none is the best."""

    def propose(self, history, rng):
        return np.array([rng.uniform(0.5, 0.7)])


def test_turns_go_to_the_tuner_whose_points_are_good_and_not_to_one_that_was_lucky_once():
    tuners = [TunerSpec("lucky", Lucky), TunerSpec("steady", Steady)]
    state, _ = search([centroids("a", starts=[{"blur": 0.8}])], tuners=tuners, max_trials=31)
    turns = Counter(trial.tuner for trial in state.trials)
    assert turns["steady"] > 2 * turns["lucky"] > 2


def test_a_tuner_hears_of_the_best_start_last():
    heard = []

    class Listener(Steady):
        def propose(self, history, rng):
            heard.append(history.scores.tolist())
            return super().propose(history, rng)

    starts = [{"blur": blur} for blur in (0.05, 2.0, 0.5)]
    search([centroids("a", starts=starts)], tuners=[TunerSpec("listener", Listener)], max_trials=4)
    assert len(heard[0]) == 3
    assert heard[0] == sorted(heard[0])


def test_a_point_that_is_still_running_does_not_count_against_its_tuner():
    state, purse = search(
        [centroids("a", starts=[{"blur": 0.8}])], tuners=[TunerSpec(each, Steady) for each in "ab"], max_trials=3
    )
    state.problem = replace(state.problem, max_trials=10)
    start, *tuned = state.trials
    for trial in tuned:
        trial.loss = start.loss / 2 if trial.tuner == "a" else 2 * start.loss
    state.start(Try(replace(start.candidate, params={"blur": 0.3}), "tuner", "a"))
    assert next_step(state, purse).tuner == "a"


def test_once_tuning_has_stalled_seeds_do_not_wait_for_its_end():
    state, _ = search([climber()], Purse(1e5, 1e5))
    origins = [trial.origin for trial in state.trials]
    assert 20 <= origins[: origins.index("new seed")].count("tuner") < 60
