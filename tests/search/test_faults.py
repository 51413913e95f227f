"""A plugin that misbehaves costs its trial. These specs are defined here, as they would be in a notebook."""

import os
import signal
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from imblearn.over_sampling import ADASYN
from sklearn.linear_model import LogisticRegression

from automl_imb import ClassifierSpec, Float, SamplerSpec, SearchError, Tuner, TunerSpec
from automl_imb.search.studies import PointList
from tests.support import blobs, quick


def doing(act, name="bad"):
    class Misbehaving(LogisticRegression):
        def fit(self, X, y):
            act(X)
            return super().fit(X, y)

    return ClassifierSpec(name, Misbehaving, {"C": Float(0.1, 10)})


def eat_memory(X):
    eaten = []
    while len(eaten) < 100:
        eaten.append(np.ones(4_000_000))
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("act", "cause", "tries"),
    [
        (lambda X: 1 / 0, "ZeroDivisionError", 3),
        (lambda X: exit(4), "SystemExit", 3),
        (lambda X: os._exit(3), "crashed its worker", 2),
        (lambda X: os.kill(os.getpid(), signal.SIGSEGV), "crashed its worker", 2),
        (lambda X: time.sleep(1000), "stopped after", 1),
        (eat_memory, "GB of memory", 1),
    ],
)
def test_the_search_goes_on_and_the_plugin_is_retired(act, cause, tries, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=500e6))
    monkeypatch.setattr("automl_imb.scheduling.budget.UNTIMED_LIMIT", 3 if "stopped" in cause else 60)
    model = quick(classifiers=[doing(act), "logistic"], max_trials=12, outer_cv=2).fit(*blobs())
    bad = model.leaderboard_.query("classifier == 'bad'")
    assert set(bad["status"]) == {"failed"}
    assert tries <= len(bad) <= tries + 2  # A few may already be in flight.
    assert any(note.startswith("Retired the classifier 'bad'") and cause in note for note in model.notes_)
    assert model.estimate_.loc["roc_auc", "mean"] > 0.75


def test_a_hang_is_stopped_under_a_time_budget():
    model = quick(classifiers=[doing(lambda X: time.sleep(1000)), "logistic"], time_budget=16, max_trials=3)
    board = model.fit(*blobs()).leaderboard_
    assert "stopped after 2 s" in board.query("classifier == 'bad'")["cause"].iloc[0]
    assert board.loc[0, "classifier"] == "logistic"


def test_when_every_trial_fails_the_error_gives_the_causes():
    with pytest.raises(SearchError, match=r"(?s)Every trial failed.*bad: ZeroDivisionError.*worse: KeyError"):
        quick(classifiers=[doing(lambda X: 1 / 0), doing(lambda X: {}[1], "worse")], max_trials=9).fit(*blobs())


def test_a_trial_that_lacks_folds_cannot_win_and_the_error_says_how_long_is_needed():
    with pytest.raises(SearchError, match=r"No trial finished in time. It needs a time budget of \w+ \d+ s"):
        quick(classifiers=[doing(lambda X: time.sleep(0.8))], time_budget=1, max_trials=None).fit(*blobs())


def test_a_sampler_that_cannot_work_fails_its_trial_with_the_cause():
    strict = SamplerSpec("strict", ADASYN)
    board = quick(samplers=[strict, "none"], max_trials=2).fit(*blobs(gap=100, features=1)).leaderboard_
    assert board["status"].tolist() == ["complete", "failed"]
    assert "ADASYN is not suited" in board.loc[1, "cause"]


def test_adasyn_passes_separable_rows_through():
    X, y = blobs(gap=100, features=1)
    model = quick(classifiers=["linear_svm"], samplers=["adasyn"]).fit(X, y)
    assert model.leaderboard_.loc[0, "counts_after"] == model.leaderboard_.loc[0, "counts_before"]
    np.testing.assert_array_equal(model.predict(X), y)


def test_smote_follows_the_smallest_fold():
    board = quick(samplers=["smote"], max_trials=6).fit(*blobs(100, 0.06, gap=3)).leaderboard_
    assert "failed" not in set(board["status"])
    assert max(each.get("sampler__neighbors", 0) for each in board["params"]) in (1, 2, 3)


def test_a_broken_tuner_is_retired():
    class Broken(Tuner):
        def propose(self, history, rng):
            raise OverflowError("too far")

    model = quick(tuners=[TunerSpec("broken", Broken), "grid"], max_trials=8, outer_cv=None).fit(*blobs())
    assert "Retired the tuner 'broken': OverflowError: too far." in model.notes_
    assert len(model.leaderboard_) == 8


def test_a_plugin_that_prints_or_alters_its_input_harms_no_other():
    X, y = blobs()
    vandal = doing(lambda X: (print("noise"), os.write(1, b"noise"), X.fill(0)))
    scores = [
        quick(classifiers=each, max_trials=len(each)).fit(X, y).leaderboard_.query("classifier == 'logistic'")["score"]
        for each in (["logistic"], [vandal, "logistic"])
    ]
    assert scores[0].item() == scores[1].item()


def test_workers_also_start_as_new_programs_beside_other_threads(monkeypatch):
    monkeypatch.setattr("automl_imb.execution.process._warm", [])
    waiting = threading.Timer(60, int)
    waiting.start()
    try:
        spy = doing(lambda X: Path("command").write_text(" ".join(psutil.Process().cmdline())))
        assert quick(classifiers=[spy]).fit(*blobs()).estimate_.loc["roc_auc", "mean"] > 0.75
    finally:
        waiting.cancel()
    assert "automl_imb.execution.worker" in Path("command").read_text()


def test_an_exhaustive_tuners_error_reaches_every_search_that_shares_its_points():
    def points():
        yield {"C": 1}
        raise OverflowError("too far")

    shared = PointList(SimpleNamespace(unscored_points=points))
    for listed in (iter(shared), iter(shared)):
        assert next(listed) == {"C": 1}
        with pytest.raises(OverflowError, match="too far"):
            next(listed)
