import shutil
import signal
import sqlite3
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from automl_imb import ClassifierSpec, InputError, load
from automl_imb.fitting import facts
from automl_imb.scheduling import run_folder
from tests.support import ROOT, blobs, quick, start

SETTINGS = {"classifiers": ["logistic", "linear_svm"], "samplers": ["none", "random_over"], "outer_cv": 4}
# Forks a fit for each line of input, so that twenty kills cost one round of imports.
KILLED = """
import os, signal, sys, threading
from automl_imb.scheduling.dispatcher import Dispatcher
from tests.support import blobs, quick
from tests.scheduling.test_resuming import SETTINGS

record = Dispatcher.record
for line in sys.stdin:
    folder, fits, delay = line.split()
    if not (pid := os.fork()):
        def counting(self, *result):
            if self.fits_run == int(fits):
                threading.Timer(float(delay), os.kill, (os.getpid(), signal.SIGKILL)).start()
            record(self, *result)
        Dispatcher.record = counting
        quick(**SETTINGS, max_trials=9, run_dir=folder).fit(*blobs())
        signal.pause()
    print(os.waitpid(pid, 0)[1], flush=True)
"""
HELD = """
import os, re, sys
from pathlib import Path
from sklearn.linear_model import LogisticRegression
from automl_imb import ClassifierSpec
from tests.support import blobs, quick

class Stuck(LogisticRegression):
    def fit(self, X, y):
        Path("pid.tmp").write_text(str(os.getpid()))
        Path("pid.tmp").rename("pid")
        re.match("(a+)+b", "a" * 99)  # Never lets another thread run.

model = quick(classifiers=["logistic", ClassifierSpec("stuck", Stuck)], max_trials=2, outer_cv=None)
model.fit(*blobs()).save("model.zip")
"""


def fits(model):
    return model.model_.record.facts["fits"]


def same(one, other):
    pd.testing.assert_frame_equal(one.leaderboard_.drop(columns="seconds"), other.leaderboard_.drop(columns="seconds"))
    pd.testing.assert_frame_equal(one.estimate_, other.estimate_)
    np.testing.assert_array_equal(one.predict_proba(blobs()[0]), other.predict_proba(blobs()[0]))


def script(source, folder, **options):
    (folder / "script.py").write_text(source)
    return start(folder / "script.py", cwd=folder, env={"PYTHONPATH": str(ROOT)}, **options)


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("It never happened.")


def test_after_sigkill_at_twenty_moments_a_resumed_run_equals_an_unbroken_one(tmp_path):
    unbroken, rng = quick(**SETTINGS, max_trials=9).fit(*blobs()), np.random.default_rng(0)
    moments = rng.integers(0, fits(unbroken) - 1, 20)
    lines = "".join(f"run{at} {done} {rng.uniform(0, 0.01)}\n" for at, done in enumerate(moments))
    out, err = script(KILLED, tmp_path, stdin=-1).communicate(lines)
    assert out.split() == ["9"] * 20, err
    shipped = 1 + 5 * len(unbroken.model_.members)
    for at, done in enumerate(moments):
        resumed = quick(**SETTINGS, max_trials=9, run_dir=f"run{at}").fit(*blobs())
        same(resumed, unbroken)
        assert fits(resumed) <= fits(unbroken) - done + shipped


def test_a_finished_run_can_be_extended():
    first = fits(quick(**SETTINGS, max_trials=6, run_dir="run").fit(*blobs()))
    extended, unbroken = (quick(**SETTINGS, max_trials=12, run_dir=each).fit(*blobs()) for each in ("run", None))
    same(extended, unbroken)
    assert fits(extended) < fits(unbroken) - first / 2


def test_a_timed_run_keeps_its_earlier_trials():
    first, second = (
        quick(**SETTINGS, time_budget=seconds, max_trials=trials, run_dir="run")
        .fit(*blobs())
        .leaderboard_.sort_values("trial")
        for seconds, trials in ((100, 14), (200, 16))
    )
    assert second["params"].tolist()[:14] == first["params"].tolist()
    assert len(second) == 16


@pytest.mark.parametrize(
    ("change", "named"), [({"metric": "f1"}, "metric"), ({"random_state": 1}, "random_state"), ({}, "data")]
)
def test_changed_data_or_settings_are_refused(change, named):
    quick(run_dir="run").fit(*blobs())
    with pytest.raises(InputError, match=f"differs from this one in.*'{named}'"):
        quick(run_dir="run", **change).fit(*blobs(gap=1.5 if change else 1.6))


def test_a_plugin_that_was_edited_is_fitted_again():
    def run(shrinkage):
        spec = ClassifierSpec("mine", partial(LinearDiscriminantAnalysis, "lsqr", shrinkage))
        model = quick(classifiers=[spec, "logistic"], max_trials=2, outer_cv=None, run_dir="run").fit(*blobs())
        return model.leaderboard_.set_index("classifier")["log_loss"]

    before, after = run(0.0), run(1.0)
    assert before["mine"] != after["mine"]
    assert before["logistic"] == after["logistic"]


def test_a_plugin_that_changed_without_an_edit_is_fitted_again():
    def build():
        column = int(Path("column").read_text())
        return make_pipeline(FunctionTransformer(np.take, kw_args={"indices": [column], "axis": 1}), GaussianNB())

    def run(folder):
        return quick(classifiers=[ClassifierSpec("mine", build, trusted=[np.take])], run_dir=folder).fit(*blobs())

    Path("column").write_text("0")
    run("run")
    assert run("run").notes_[0].startswith("Resumed")
    Path("column").write_text("1")
    resumed = run("run")
    assert "The run folder's fits of mine no longer repeat, so they were run again." in resumed.notes_
    same(resumed, run(None))


def test_fits_that_were_made_under_other_versions_are_not_used(monkeypatch):
    first = quick(run_dir="run").fit(*blobs())
    newer = facts.versions() | {"scipy": "99"}
    monkeypatch.setattr(facts, "versions", lambda: newer)
    second = quick(run_dir="run").fit(*blobs())
    assert second.notes_ == ["The run folder was made with another 'scipy', so it was run again."]
    assert fits(second) == fits(first)


def test_a_database_of_the_users_is_not_taken_for_a_run_folders():
    with closing(sqlite3.connect("trials.db")) as database:
        database.execute("CREATE TABLE trials (patient TEXT)")
    before = Path("trials.db").read_bytes()
    with pytest.raises(InputError, match="not written by automl-imb"):
        quick(run_dir=".").fit(*blobs())
    assert Path("trials.db").read_bytes() == before


@pytest.mark.parametrize("number", range(1, run_folder.FORMAT + 1))
def test_the_stored_run_folder_still_resumes(number):
    shutil.copytree(ROOT / "tests" / "stored" / f"run-format-{number}", "run")
    model = quick(run_dir="run", max_trials=3, outer_cv=None).fit(*blobs())
    assert "Resumed from the run folder, which held 16 finished fits." in model.notes_
    assert set(model.leaderboard_["status"]) == {"complete"}


def test_a_folder_that_is_busy_newer_damaged_or_unwritable_is_refused_at_once():
    quick(run_dir="run").fit(*blobs())
    with run_folder.open_run_folder("busy", {}, []), pytest.raises(InputError, match="Another run is using busy"):
        quick(run_dir="busy").fit(*blobs())
    with closing(sqlite3.connect("run/trials.db")) as database:
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(InputError, match=r"format 3.*Upgrade"):
        quick(run_dir="run").fit(*blobs())
    Path("run/trials.db").write_text("not a database" * 100)
    with pytest.raises(InputError, match="cannot be used as a run folder"):
        quick(run_dir="run").fit(*blobs())
    with pytest.raises(InputError, match="cannot be written"):
        quick(run_dir="run/trials.db/below").fit(*blobs())


def test_a_full_disk_costs_the_journal_and_not_the_model(monkeypatch):
    claim = run_folder._claim

    def claim_and_fill(database, *rest):
        claim(database, *rest)
        database.execute("PRAGMA max_page_count = 14")

    with monkeypatch.context() as patch:
        patch.setattr(run_folder, "_claim", claim_and_fill)
        model = quick(**SETTINGS, max_trials=6, run_dir="run").fit(*blobs())
    assert any("disk is full" in note for note in model.notes_)
    same(model, quick(**SETTINGS, max_trials=6, run_dir="run").fit(*blobs()))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_gives_the_best_model_so_far_and_no_worker_outlives_its_driver(tmp_path, how):
    driver = script(HELD, tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler))
    wait_for(Path("pid").exists)
    worker = psutil.Process(int(Path("pid").read_text()))
    driver.send_signal(how)
    err = driver.communicate(timeout=120)[1]
    wait_for(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    if how == signal.SIGINT:
        assert driver.returncode == 0, err
        model = load("model.zip")
        assert "The search was interrupted; this is the best model that it had found." in model.notes_
        assert model.score(*blobs(seed=1)) > 0.65


def test_a_captured_value_that_only_some_points_use_makes_the_stored_fits_stale():
    X, y = blobs(300, 0.2)

    def fitted(C, **settings):
        def build(tuned):
            return LogisticRegression(C=C if tuned else 1)

        spec = ClassifierSpec("captures", build, starts=[{"tuned": True}, {"tuned": False}])
        return quick(classifiers=[spec], max_trials=2, outer_cv=None, **settings).fit(X, y)

    fitted(1e-4, run_dir="run")
    resumed = fitted(100, run_dir="run")
    assert "The code of 'captures' has changed, so its trials were run again." in resumed.notes_
    np.testing.assert_allclose(resumed.predict_proba(X), fitted(100).predict_proba(X))
