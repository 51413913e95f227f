"""Whole runs against a fake clock."""

import math
import zlib
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone

from automl_imb import Start
from tests.scheduling.simulation import FakeWorkers, simulate
from tests.search.support import centroids, problem_of
from tests.support import blobs

SMALL = blobs(400, 0.3, features=6)
LARGE = blobs(8000, 0.1, features=3)
BUDGET = 60


def jittered(seconds):
    """Fits that take what ``seconds`` says of their task, give or take a fifth."""

    def duration(task):
        if task.candidate.recipe.classifier == "(baseline)":
            return 0.01
        return seconds(task) * (0.8 + 0.4 * zlib.crc32(repr(task.key).encode()) / 2**32)

    return duration


def usual_fit(workers):
    """So long that a run has a few dozen trials, however many workers it has."""
    return min(0.15 * workers, 4.0)


def run_with(troubled, workers, first=False, seconds=None, warm_up=0, **spec):
    fit = usual_fit(workers)
    specs = [centroids(name, fit, starts=[Start({"blur": 0.5}, rank)]) for rank, name in enumerate("ab", 1)]
    specs.append(centroids(troubled, fit, starts=[Start({"blur": 0.01}, 0 if first else 1.5)], **spec))
    problem = problem_of(*SMALL, specs, max_trials=10_000)

    def duration(task):
        is_troubled = seconds and task.candidate.recipe.classifier == troubled
        return seconds(task, fit, problem) if is_troubled else fit

    return simulate(problem, BUDGET, FakeWorkers(workers, jittered(duration), {troubled: warm_up}))


@pytest.mark.parametrize("workers", [1, 2, 7, 64])
def test_a_run_fills_its_budget_and_its_workers(workers):
    run = run_with("c", workers)
    assert 0.85 * BUDGET < run.elapsed <= BUDGET
    assert len(run.finished.outer) == 5
    # From when the first results are in until the last trials that could end in time have begun.
    start, end = 2.5 * usual_fit(workers), BUDGET - 5 * max(usual_fit(workers), 1)
    busy = sum(max(min(each.ends, end) - max(each.begins, start), 0) for each in run.log)
    assert busy / (workers * (end - start)) > 0.99


TROUBLES = {
    "slow": {"seconds": lambda task, fit, problem: 6 * fit},
    "hung": {"seconds": lambda *_: math.inf},
    "cold": {"warm_up": 12},
    "frozen": {"warm_up": 1000},
    "slow_to_refit": {
        "refit": True,
        "seconds": lambda task, fit, problem: 40 if task.split == problem.plan.scopes[0].refit_split else fit,
    },
}
TROUBLES["slow_on_all_rows"] = TROUBLES["slow_to_refit"] | {"refit": False}


@pytest.mark.parametrize("workers", [1, 3, 64])
@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_troublesome_plugin_costs_neither_the_budget_nor_the_model_nor_the_estimate(trouble, first, workers):
    run = run_with(trouble, workers, first, **TROUBLES[trouble])
    assert run.elapsed <= 1.03 * BUDGET
    assert run.finished.shipped.members
    assert len(run.finished.outer) == 5
    final = run.finished.final
    assert [each.status for each in final.trials if each.log_proba is not None and not each.failure] == [
        "complete"
    ] * len(final.scored)


@pytest.mark.parametrize("workers", [1, 2])
def test_workers_that_are_still_compiling_at_the_end_are_replaced_in_time_for_the_last_fits(workers):
    specs = [
        centroids(name, 0.01, starts=[Start({"blur": blur}, rank)], refit=rank == 1)
        for rank, (name, blur) in enumerate([("good", 0.01), ("fair", 0.3), ("compiling", 1.0)], 1)
    ]
    problem = problem_of(*SMALL, specs, outer_cv=None, tuners=[])
    run = simulate(problem, 12, FakeWorkers(workers, lambda _: 0.01, {"compiling": 14}, restart=1.6))
    assert "good" in [trial.candidate.recipe.classifier for _, trial, _ in run.finished.shipped.members]
    assert run.notes == []
    assert run.elapsed <= 12


def test_a_last_fit_that_its_deadline_stopped_at_once_does_not_ship():
    class Stopping(FakeWorkers):
        def collect(self, timeout):
            return [
                (task, replace(fit, cut_short=True, seconds=0.01) if is_stopped(task) else fit)
                for task, fit in super().collect(timeout)
            ]

    def is_stopped(task):
        return task.candidate.recipe.classifier == "good" and task.split == problem.plan.scopes[0].refit_split

    specs = [centroids(name, starts=[{"blur": blur}], refit=True) for name, blur in (("good", 0.01), ("fair", 0.3))]
    problem = problem_of(*SMALL, specs, outer_cv=None, max_trials=2)
    run = simulate(problem, BUDGET, Stopping(1, lambda _: 1))
    assert [trial.candidate.recipe.classifier for _, trial, _ in run.finished.shipped.members] == ["fair"]
    assert run.notes == ["Left good out of the model: there was no time for a fit on all the rows."]


def test_if_the_best_trial_cannot_be_refitted_in_time_a_folds_model_answers_in_the_users_labels():
    X, y = SMALL
    problem = problem_of(X, np.array(["no", "yes"])[y], [centroids("a", 1)], outer_cv=None, max_trials=1)
    refit_split = problem.plan.scopes[0].refit_split
    run = simulate(problem, 10, FakeWorkers(1, lambda task: 7 if task.split == refit_split else 1))
    model = run.finished.shipped.best_model
    assert run.elapsed <= 10.3
    assert run.notes == ["There was no time to fit best_pipeline_ on all the rows, so it is that of one fold."]
    for classifier in (model.classifier, clone(model.classifier).fit(X, np.array(["no", "yes"])[y])):
        assert np.mean((classifier.predict(model.view.transform(X)) == "yes") == y) > 0.6


@pytest.mark.parametrize("workers", [1, 4])
@pytest.mark.parametrize("fold", [1, 3])
def test_in_a_timed_run_an_outer_folds_labels_cannot_change_what_its_search_tries(workers, fold):
    specs = [centroids(name, usual_fit(workers), starts=[{"blur": 1.0}], reseed=True) for name in "abc"]
    problem = problem_of(*SMALL, specs)
    test, changed = problem.plan.scopes[fold + 1].test, problem.data.y.copy()
    changed[test] = np.random.default_rng(0).random(len(test)) < 0.4
    # A fit's time depends on its settings, so that searches which choose otherwise also load the workers otherwise.
    duration = jittered(lambda task: usual_fit(workers) * (0.7 + task.candidate.params["blur"] / 3))
    before, after = (
        simulate(each, 2 * BUDGET, FakeWorkers(workers, duration)).finished.outer
        for each in (problem, replace(problem, data=replace(problem.data, y=changed)))
    )

    def tried(search):
        return [(trial.candidate, trial.status, trial.loss) for trial in search.trials]

    assert len(before[fold].trials) > 8
    assert tried(before[fold]) == tried(after[fold])
    assert [each.candidate for each in before[0].trials] != [each.candidate for each in after[0].trials]


def by_rows(problem, seconds_a_row):
    def duration(task):
        return seconds_a_row * min(task.candidate.rows or math.inf, len(problem.plan.splits[task.split].train))

    return jittered(duration)


@pytest.mark.parametrize("workers", [1, 8])
def test_on_a_large_table_the_estimate_takes_at_most_half_of_the_run(workers):
    a_row = 5e-5 * workers
    specs = [centroids(name, seconds=lambda _, data: a_row * data.n_rows, starts=[{"blur": 1.0}]) for name in "abc"]
    problem = problem_of(*LARGE, specs, max_trials=10_000)
    run = simulate(problem, BUDGET, FakeWorkers(workers, by_rows(problem, a_row)))
    final = problem.plan.scopes[0]
    own = {final.refit_split, *(fold.split for fold in final.repeats[0])}
    nesting = sum(each.ends - each.begins for each in run.log if each.task.split not in own or not each.task.is_fit)
    assert 0.25 < nesting / (workers * run.elapsed) <= 0.5
    assert {trial.candidate.rows for _, trial, _ in run.finished.shipped.members} == {None}


@pytest.mark.parametrize("threads", [True, False])
def test_idle_cores_become_threads_for_a_classifier_that_can_use_them(threads):
    problem = problem_of(*SMALL, [centroids("a", 2, threads=threads)], outer_cv=None, max_trials=1)
    run = simulate(problem, BUDGET, FakeWorkers(16, lambda _: 2))
    assert sorted(each.task.threads for each in run.log) == ([3, 3, 3, 3, 4, 16] if threads else [1] * 6)


def test_no_core_is_given_twice():
    specs = [centroids(name, 2, threads=True) for name in "ab"]
    run = simulate(problem_of(*SMALL, specs, outer_cv=None), BUDGET, FakeWorkers(16, jittered(lambda _: 2)))
    in_use = [sum(each.task.threads for each in run.log if each.begins <= at.begins < each.ends) for at in run.log]
    assert max(each.task.threads for each in run.log) > 1
    assert max(in_use) == 16
