"""Nothing is fitted, sampled or chosen on the rows that assess it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier

from automl_imb import ClassifierSpec
from automl_imb.fitting import run
from automl_imb.folds.plan import make_plan
from tests.support import blobs, quick

ADAPTIVE = {"classifiers": ["logistic", "rbf_svm"], "tuners": ["annealing", "tpe", "mlp_surrogate"], "max_trials": 22}


def picks(model):
    return model.model_.record.facts["outer_recipes"]


def test_on_noise_the_estimate_is_chance_although_the_best_inner_score_is_not():
    model = quick(classifiers=["logistic", "aswboost", "rbf_svm"], samplers=["none", "range"], max_trials=10)
    runs = [
        (model.fit(*blobs(gap=0, features=8, seed=seed)).estimate_.iloc[0, 0], model.leaderboard_["score"].max())
        for seed in range(8)
    ]
    estimate, inner = np.mean(runs, axis=0)
    assert estimate == pytest.approx(0.5, abs=0.04)
    assert inner > estimate + 0.02


def test_an_outer_folds_labels_cannot_change_what_its_search_picks():
    X, y = blobs(200, 0.25)
    folds = list(KFold(3).split(X))
    changed = y.copy()
    changed[folds[0][1]] = np.random.default_rng(0).random(len(folds[0][1])) < 0.4
    before, after = (picks(quick(**ADAPTIVE, outer_cv=folds, inner_cv=3).fit(X, each)) for each in (y, changed))
    assert before[0] == after[0]
    assert before[1] != after[1]


def test_nor_can_they_when_the_searches_share_fits(monkeypatch):
    X, y = blobs(320, 0.3)
    plans = []

    def first_plan(*arguments):
        plans.append(make_plan(*arguments))
        return plans[0]

    monkeypatch.setattr(run, "make_plan", first_plan)
    before = picks(quick(**ADAPTIVE, outer_cv=4).fit(X, y))
    assert len({fold.split for scope in plans[0].scopes for fold in scope.repeats[0]}) == 10
    test, changed = plans[0].scopes[1].test, y.copy()
    changed[test] = np.random.default_rng(0).random(len(test)) < 0.45
    after = picks(quick(**ADAPTIVE, outer_cv=4).fit(X, changed))
    assert before[0] == after[0]
    assert before[1] != after[1]


def test_the_estimate_is_of_what_ships_whether_refits_or_fold_models():
    X, y = blobs(400, 0.3)
    settings = {"classifiers": ["logistic", "linear_discriminant"], "max_trials": 2, "inner_cv": KFold(3)}
    folds = list(KFold(2).split(X))
    model = quick(**settings, outer_cv=folds).fit(X, y).model_
    assert sorted(len(member.models) for member in model.members) == [1, 3]
    for (train, test), (_, tested) in zip(folds, model.evidence.outer, strict=True):
        alone = quick(**settings, outer_cv=None).fit(X[train], y[train])
        np.testing.assert_allclose(tested.proba, alone.predict_proba(X[test]), atol=1e-5)


def test_a_memoriser_gains_nothing_from_an_oversampler():
    X, y = blobs(120, 17 / 120, gap=0)
    memoriser = ClassifierSpec("memoriser", lambda: KNeighborsClassifier(1))
    model = quick(classifiers=[memoriser], samplers=["random_over"]).fit(X, y)
    assert np.bincount(model.model_.evidence.final.y).tolist() == [103, 17]
    assert sum(len(test.y) for _, test in model.model_.evidence.outer) == 120
    assert model.estimate_.loc["roc_auc", "mean"] < 0.7


def test_a_memoriser_gains_nothing_from_copies_or_groups():
    X, y = blobs(200, 0.2, gap=0)
    model = quick(classifiers=[ClassifierSpec("memoriser", lambda: KNeighborsClassifier(1))])
    rows = np.concatenate([np.arange(200), np.repeat(np.flatnonzero(y), 3)])
    assert model.fit(X[rows], y[rows]).estimate_.loc["roc_auc", "mean"] < 0.65
    assert "120 rows are copies of others; copies share a fold." in model.notes_
    listed = clone(model).set_params(outer_cv=KFold(2, shuffle=True, random_state=0))
    assert listed.fit(X[rows], y[rows]).estimate_.loc["roc_auc", "mean"] < 0.65
    near = X[rows] + np.random.default_rng(0).normal(0, 1e-3, (320, 4))
    assert model.fit(near, y[rows], groups=rows).estimate_.loc["roc_auc", "mean"] < 0.65
    assert model.fit(near, y[rows]).estimate_.loc["roc_auc", "mean"] > 0.8


def test_a_wide_category_of_noise_gains_nothing_from_target_encoding():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop": rng.integers(0, 300, 1000).astype(str), "x": rng.normal(size=1000)}).astype(
        {"shop": "category"}
    )
    assert quick().fit(X, rng.random(1000) < 0.2).estimate_.loc["roc_auc", "mean"] < 0.56


def test_with_time_the_estimate_shows_a_change_and_the_model_includes_the_latest_rows():
    X, y = blobs(900, 0.3, gap=3)
    late = np.arange(900) >= 450
    X[late, :2] = X[late, 1::-1]  # The signal moves to another column.
    shuffled, forward = quick().fit(X, y), quick().fit(X, y, time=np.arange(900))
    assert forward.estimate_.loc["log_loss", "mean"] > shuffled.estimate_.loc["log_loss", "mean"] + 0.05
    ranks = [np.argsort(each) for each in (forward.predict_proba(X)[:, 1], forward.best_pipeline_.decision_function(X))]
    assert np.mean(ranks[0] == ranks[1]) > 0.99
