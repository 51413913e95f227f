import numpy as np
import optuna
import pandas as pd
import pytest
from imblearn import FunctionSampler
from sklearn.linear_model import LogisticRegression

from automl_imb import AutoImbClassifier, Choice, ClassifierSpec, Float, SamplerSpec, Start, TunerSpec
from automl_imb_plugins import GridTuner
from tests.support import blobs, quick


def test_the_default_search_tries_every_paper_plugin_and_stops_by_itself():
    model = AutoImbClassifier(time_budget=None, outer_cv=None, inner_cv=2, n_jobs=1).fit(*blobs(120, 0.2))
    board = model.leaderboard_
    assert {"range", "slack"} <= set(board["sampler"])
    assert {"rbf_svm", "aswboost"} <= set(board["classifier"])
    assert {"grid", "annealing", "mlp_surrogate", "tpe"} <= set(board.query("origin == 'tuner'")["tuner"])
    assert "The search stopped early: further trials could not be told from noise." in model.notes_
    assert len(model.resampling_) >= 8
    assert board["weight"].sum() == pytest.approx(1)


def test_one_seed_gives_one_model_with_any_number_of_workers():
    X, y = blobs()
    settings = {"classifiers": ["logistic", "rbf_svm", "aswboost"], "samplers": ["none", "range"], "max_trials": 22}
    one, two, other = (quick(**settings, **more).fit(X, y) for more in ({}, {"n_jobs": 2}, {"random_state": 1}))
    assert len(one.leaderboard_) == 22
    pd.testing.assert_frame_equal(one.leaderboard_.drop(columns="seconds"), two.leaderboard_.drop(columns="seconds"))
    pd.testing.assert_frame_equal(one.estimate_, two.estimate_)
    np.testing.assert_array_equal(one.predict_proba(X), two.predict_proba(X))
    assert not np.array_equal(one.predict_proba(X), other.predict_proba(X))


def test_a_second_fit_remembers_nothing_of_the_first():
    model = quick(max_trials=8, tuners=["tpe"])
    fresh = model.fit(*blobs()).leaderboard_["params"].tolist()
    model.fit(*blobs(seed=1))
    assert model.fit(*blobs()).leaderboard_["params"].tolist() == fresh


@pytest.mark.parametrize("tuner", ["grid", TunerSpec("brute", optuna.samplers.BruteForceSampler, exhaustive=True)])
@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_with_no_limit_a_finite_space_is_scored_once_in_full(tuner):
    spaces = {"rbf_svm": {"C": Choice([1, 10, 100]), "gamma": Choice(["scale", 0.1])}}
    board = quick(classifiers=["rbf_svm"], tuners=[tuner], spaces=spaces, max_trials=None, time_budget=None)
    board = board.fit(*blobs()).leaderboard_
    assert sorted((each["C"], str(each["gamma"])) for each in board["params"]) == [
        (C, gamma) for C in (1, 10, 100) for gamma in ("0.1", "scale")
    ]
    assert set(board["status"]) == {"complete"}


def test_an_exhaustive_tuner_is_listed_once_and_every_search_gets_all_its_points():
    built = []
    counted = TunerSpec("counted", lambda space: built.append(1) or GridTuner(0, space), exhaustive=True)
    spaces = {"logistic": {"C": Choice([1e-4, 1, 100])}}
    model = quick(tuners=[counted], spaces=spaces, max_trials=None, time_budget=None).fit(*blobs(300, 0.4))
    assert len(built) == 1
    # Three points on 15 shared splits, the baseline on 10, and the best point's refit.
    assert model.model_.record.facts["fits"] == 3 * 15 + 10 + 1


def test_every_named_combination_comes_first():
    named = {"samplers": ["range", "slack"], "classifiers": ["linear_svm", "aswboost"], "tuners": ["grid", "annealing"]}
    board = quick(**named, max_trials=12, outer_cv=None).fit(*blobs()).leaderboard_
    assert len(board.query("origin == 'tuner'").groupby(["sampler", "classifier", "tuner"])) == 8


def test_two_plugins_may_name_a_parameter_alike():
    spaces = {"slack": {"C": Choice([7.0])}, "logistic": {"C": Choice([0.5])}}
    pipeline = quick(samplers=["slack"], spaces=spaces, outer_cv=None).fit(*blobs()).best_pipeline_
    assert (pipeline["sampler"].C, pipeline["classifier"].C) == (7.0, 0.5)


def test_weak_points_are_dropped_after_a_few_folds():
    spec = ClassifierSpec(
        "sparse", lambda C: LogisticRegression(C=C, l1_ratio=1, solver="liblinear"), {"C": Float(1e-6, 1, log=True)}
    )
    board = (
        quick(classifiers=[spec], tuners=["random"], max_trials=25, outer_cv=None).fit(*blobs(800, 0.2)).leaderboard_
    )
    pruned = board.query("status == 'pruned'")
    assert len(pruned) >= 3
    assert set(pruned["folds"]) == {2}
    assert max(each["C"] for each in pruned["params"]) < board.loc[0, "params"]["C"]


def test_folds_are_repeated_only_when_positives_are_few():
    model = quick(spaces={"logistic": {}}, max_trials=None, time_budget=None, outer_cv=None)
    assert model.fit(*blobs(300, 0.1)).leaderboard_["folds"].tolist() == [15]
    assert len(model.model_.members[0].models) == 5
    assert model.fit(*blobs(300, 0.4)).leaderboard_["folds"].tolist() == [5]


def test_a_member_that_started_on_few_rows_is_given_more_and_keeps_every_rare_one():
    spec = ClassifierSpec("plain", LogisticRegression, starts=[Start({}, rows=500)])
    board = quick(classifiers=[spec], max_trials=5, outer_cv=None).fit(*blobs(5000, 0.02)).leaderboard_
    assert board.sort_values("trial")["counts_before"].tolist() == [[420, 80], [1420, 80], [3920, 80]]


def test_balancing_a_large_table_is_capped_first():
    board = (
        quick(samplers=["random_over"], outer_cv=None, inner_cv=2).fit(*blobs(270_000, 0.001, features=1)).leaderboard_
    )
    assert board.loc[0, "counts_before"][1] == 135
    assert sum(board.loc[0, "counts_after"]) <= 60_000


def test_resampling_is_judged_against_none_on_the_same_folds():
    harmful = SamplerSpec("shuffle", lambda: FunctionSampler(func=lambda X, y: (X, np.roll(y, 1))))
    model = quick(samplers=["none", "random_over", harmful], max_trials=3, outer_cv=None).fit(*blobs(600, gap=2.5))
    verdicts = model.resampling_.set_index("sampler")
    assert verdicts["verdict"].to_dict() == {"random_over": "no clear effect", "shuffle": "hurt"}
    assert set(verdicts["score_without"]) == set(model.leaderboard_.query("sampler == 'none'")["score"])
