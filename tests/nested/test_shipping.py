"""The estimate and the probabilities are those of the model that ships."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from automl_imb import ClassifierSpec, Cost, load
from automl_imb.report.summary import describe_baseline
from tests.support import blobs, quick, several

LATER_X, LATER_Y = blobs(20_000, 0.07, seed=9)


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("build", [LinearSVC, partial(LogisticRegression, class_weight="balanced")])
def test_a_thinned_refit_gives_the_true_rate(build, timed):
    model = quick(classifiers=[ClassifierSpec("thinned", build, max_rows=1000)], ensemble=timed)
    model.fit(*blobs(6000, 0.07), time=np.arange(6000) if timed else None)
    assert model.predict_proba(LATER_X)[:, 1].mean() == pytest.approx(0.07, abs=0.007)
    tested = np.concatenate([test.proba[:, 1] for _, test in model.model_.evidence.outer])
    assert tested.mean() == pytest.approx(0.07, abs=0.01)


def test_a_thinned_refit_gives_the_true_rates_of_several_classes():
    model = quick(classifiers=[ClassifierSpec("thinned", RidgeClassifier, max_rows=1200)], outer_cv=None)
    (X, y), (later, labels) = several((5000, 400, 200)), several((10_000, 800, 400), 1)
    model.fit(X - 1.5 * np.eye(3)[y], y, time=np.arange(len(y)))
    shares = model.predict_proba(later - 1.5 * np.eye(3)[labels]).mean(axis=0)
    np.testing.assert_allclose(shares, np.bincount(y) / len(y), rtol=0.12)


def test_a_refit_whose_scores_grow_with_its_rows_gives_the_true_probabilities():
    class Summing(RidgeClassifier):
        def fit(self, X, y):
            self.rows_ = len(y)
            return super().fit(X, y)

        def decision_function(self, X):
            return super().decision_function(X) * self.rows_ / 3000

    model = quick(classifiers=[ClassifierSpec("summing", Summing)], ensemble=False, outer_cv=None, inner_cv=2)
    chance = model.fit(*blobs(3000, 0.07)).predict_proba(LATER_X)[:, 1]
    assert chance.mean() == pytest.approx(0.07, abs=0.007)
    assert log_loss(LATER_Y, chance) < 0.2


def test_a_refit_that_memorises_its_rows_is_not_judged_by_them():
    memoriser = ClassifierSpec("memoriser", partial(KNeighborsClassifier, 30, weights="distance"))
    model = quick(classifiers=[memoriser], ensemble=False, outer_cv=None).fit(*blobs(2000, 0.07))
    assert model.predict_proba(LATER_X)[:, 1].mean() == pytest.approx(0.07, abs=0.01)


def failing(when):
    class Failing(LogisticRegression):
        def fit(self, X, y):
            if when(len(y)):
                raise MemoryError("too many rows")
            return super().fit(X, y)

    return ClassifierSpec("strong", Failing, refit=True)


def weak():
    class Weak(LogisticRegression):
        def fit(self, X, y):
            return super().fit(X * [0, 1, 1, 1], y)

    return ClassifierSpec("weak", Weak)


def table(rows):
    X, y = blobs(rows, 0.2, gap=2)
    X[:, 1] += 0.7 * y
    return X, y


@pytest.mark.parametrize("ensemble", [True, False])
def test_a_member_whose_last_refit_fails_is_in_neither_the_model_nor_the_estimate(ensemble):
    model = quick(classifiers=[failing(lambda rows: rows == 1000), weak()], max_trials=2, ensemble=ensemble)
    X, y = table(1000)
    shipped = roc_auc_score(y, model.fit(X, y).predict_proba(X)[:, 1])
    assert shipped < 0.8
    assert model.estimate_.loc["roc_auc", "mean"] == pytest.approx(shipped, abs=0.02)
    assert {each["classifier"] for fold in model.model_.record.facts["outer_recipes"] for each in fold} == {"weak"}
    assert any(note.startswith("Left strong out of the model") and "MemoryError" in note for note in model.notes_)
    assert model.leaderboard_.set_index("classifier")["status"].to_dict() == {"weak": "complete", "strong": "failed"}


def test_what_fails_on_the_final_searchs_larger_folds_is_not_in_the_estimate():
    strong = replace(failing(lambda rows: rows >= 800), refit=False)
    X, y = table(1000)
    model = quick(classifiers=[strong, weak()], max_trials=2).fit(X, y)
    shipped = roc_auc_score(y, model.predict_proba(X)[:, 1])
    assert shipped < 0.8
    assert model.estimate_.loc["roc_auc", "mean"] == pytest.approx(shipped, abs=0.02)


def test_an_outer_folds_failed_refit_is_reported():
    model = quick(classifiers=[failing(lambda rows: rows == 500), weak()], max_trials=2, outer_cv=KFold(2))
    assert model.fit(*table(1000)).summary()["recipes"][0]["classifier"] == "strong"
    assert [note[:42] for note in model.notes_] == ["An outer fold's model goes without strong,"]


@pytest.mark.parametrize("inner_cv", ["auto", KFold(3), list(KFold(3, shuffle=True, random_state=0).split(range(400)))])
def test_one_outer_fold_is_never_learnt_from_by_the_estimate_and_the_run_says_that_it_is_by_the_model(inner_cv):
    X, y = blobs(400, 0.3)
    changed = np.where(np.arange(400) >= 300, 1 - y, y)
    model = quick(classifiers=["logistic", "linear_discriminant"], max_trials=2, pos_label=1)
    model.set_params(outer_cv=[(range(300), range(300, 400))], inner_cv=inner_cv)
    before, after = (model.fit(X, each).model_.evidence.outer[0][1].proba for each in (changed, y))
    np.testing.assert_array_equal(before, after)
    assert model.notes_[0].startswith(f"The estimate is from 100 of 400 rows, with {y[300:].sum()} of 120 positives")
    assert "the model that ships is chosen and fitted on all rows, those included" in model.notes_[1]


def test_the_baseline_is_as_good_as_logistic_regression_on_all_rows():
    X, y = blobs(30_000, 0.3, gap=0, features=40)
    X += 0.04 * y[:, None]
    train, test = np.split(np.arange(30_000), [20_000])
    model = quick("roc_auc", outer_cv=[(train, test)], inner_cv=3).fit(X, y)
    expected = roc_auc_score(y[test], LogisticRegression().fit(X[train], y[train]).decision_function(X[test]))
    assert model.summary()["baseline"]["estimate"] == pytest.approx(expected, abs=0.003)


def test_a_baseline_that_time_cut_short_is_reported(monkeypatch):
    monkeypatch.setattr("automl_imb.scheduling.timetable.BASELINE_SHARE", 1e-9)
    assert "To save time the baseline was fitted on only" in quick(time_budget=600).fit(*blobs(6000)).notes_[-1]


def test_the_gain_over_the_baseline_has_a_paired_interval_that_is_saved():
    X, y = blobs(2000, 0.2)
    model = quick("roc_auc").fit(X, y)
    same = model.summary()["baseline"]
    assert same["gain_low"] < 0 < same["gain_high"]
    assert same["gain_high"] - same["gain_low"] < 0.3 * np.ptp(model.estimate_.loc["roc_auc"])
    assert describe_baseline(model.summary()).endswith("which may be chance.")

    X[:, 0] *= np.where(np.arange(2000) % 2, 1, -1)
    quick(Cost(1, 3), classifiers=["quadratic_discriminant"]).fit(X, y).save("model.zip")
    summary = load("model.zip").summary()
    better = summary["baseline"]
    assert 0 < better["gain_low"] < better["gain"] < better["gain_high"]
    assert f"(90% interval {better['gain_low']:.3f} to {better['gain_high']:.3f})." in describe_baseline(summary)
