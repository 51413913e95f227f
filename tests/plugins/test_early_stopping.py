"""The boosters and the network, with the context that a search gives them."""

import time

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

from automl_imb import Choice, Context
from automl_imb_plugins import LightGBMClassifier, NetworkClassifier
from automl_imb_plugins.classifiers.boosting.catboost import CatBoostClassifier
from automl_imb_plugins.classifiers.boosting.xgboost import XGBoostClassifier
from automl_imb_plugins.classifiers.networks import layers
from tests.support import blobs, quick, several

BOOSTERS = [LightGBMClassifier, XGBoostClassifier, CatBoostClassifier]
TRAIN, WATCHED, LATER = (blobs(rows, 0.2, gap=1, features=8, seed=rows) for rows in (1500, 600, 4000))


def later_loss(model):
    return log_loss(LATER[1], model.predict_proba(LATER[0]))


@pytest.mark.parametrize("booster", BOOSTERS)
@pytest.mark.parametrize("context", [Context(validation=WATCHED), None])
def test_a_booster_that_stops_early_does_not_overfit(booster, context):
    stopped, full = (
        booster(400, 0.3, patience=patience, random_state=0).fit(*TRAIN, context=context) for patience in (8, None)
    )
    best = log_loss(LATER[1], expit(LATER[0][:, 0] - 0.5 + np.log(0.25)))
    assert later_loss(stopped) < best + 0.05
    assert later_loss(full) > best + 0.1


@pytest.mark.parametrize("booster", BOOSTERS)
def test_with_a_time_a_booster_also_learns_from_the_latest_rows(booster):
    def rise(**more):
        X, y = WATCHED
        marked = X.copy()
        marked[:200, 7] = np.where(y[:200], 9, marked[:200, 7])
        model = booster(100, 0.1, patience=8, random_state=0).fit(
            *TRAIN, context=Context(validation=(marked, y), **more)
        )
        return model.predict_proba(np.eye(8)[7:] * 9)[0, 1]

    assert rise(time=np.arange(1500)) > rise() + 0.2


@pytest.mark.parametrize("booster", BOOSTERS)
def test_a_booster_keeps_what_it_has_at_its_deadline(booster):
    late = booster(100_000, random_state=0).fit(*TRAIN, context=Context(deadline=time.monotonic() - 1))
    assert 0.43 < later_loss(late) < 0.6  # All its rounds would take minutes, and overfit wildly.


@pytest.mark.parametrize("booster", BOOSTERS)
def test_threads_do_not_change_a_booster(booster):
    X, y = blobs(12_000, 0.2)
    one, two = (booster(15, random_state=0).fit(X, y, context=Context(threads=threads)) for threads in (1, 2))
    np.testing.assert_array_equal(one.predict_proba(X), two.predict_proba(X))


@pytest.mark.parametrize("booster", BOOSTERS)
def test_a_few_shallow_trees_tell_many_categories_apart_only_as_categories(booster):
    rng = np.random.default_rng(0)
    risky, codes = rng.random(60) < 0.4, rng.integers(0, 60, 6000)
    X, y = np.column_stack([codes, 1e9 + rng.normal(size=6000)]), risky[codes]
    shallow = {"num_leaves": 2, "colsample_bytree": 1.0} if booster is LightGBMClassifier else {"max_depth": 1}
    native, plain = (booster(5, 0.3, categorical=each, random_state=0, **shallow).fit(X, y) for each in ([0], []))
    assert roc_auc_score(y, native.decision_function(X)) > 0.98
    assert roc_auc_score(y, plain.decision_function(X)) < 0.85
    assert np.isfinite(native.decision_function(np.array([[np.nan, 1e9], [500, 1e9]]))).all()


@pytest.mark.parametrize("outputs", [1, 3])
def test_the_networks_gradients_are_those_of_its_loss(outputs):
    rng = np.random.default_rng(outputs)
    stack = [each.astype(float) for each in layers.initial_layers([4, 6, 5, outputs], np.zeros(outputs), rng)]
    stack = [each + rng.normal(0, 0.1, each.shape) for each in stack]  # A bias of zero lies on a kink.
    X, weights, codes = rng.normal(size=(20, 4)), rng.random(20), rng.integers(0, max(outputs, 2), 20)
    targets = np.eye(max(outputs, 2))[codes][:, -outputs:]

    def loss():
        return log_loss(codes, layers.probabilities(layers.output(stack, X)), sample_weight=weights, normalize=False)

    for layer, slopes in zip(stack, layers.gradients(stack, X, targets, weights, [1.0, 1.0]), strict=True):
        for at in np.ndindex(layer.shape):
            before = loss()
            layer[at] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(slopes[at], abs=1e-4)
            layer[at] -= 1e-7


@pytest.mark.parametrize("bins", [0, 8])
def test_the_network_learns_an_interaction_among_columns_of_noise(bins):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 12))
    chance = expit(3 * X[:, 0] * X[:, 1] - 2)
    y = rng.random(6000) < chance
    model = NetworkClassifier(bins=bins, random_state=0).fit(X[:4000], y[:4000])
    assert log_loss(y[4000:], model.predict_proba(X[4000:])) < log_loss(y[4000:], chance[4000:]) + 0.04


def test_the_network_takes_several_classes_and_stops_at_its_deadline():
    X, y = several((600, 200, 100))
    assert NetworkClassifier(random_state=0).fit(X, y).score(X, y) > 0.95
    assert NetworkClassifier().fit(X, y, context=Context(deadline=time.monotonic() - 1)).n_iter_ == 1


def test_our_lightgbm_grows_the_librarys_own_trees_and_prints_nothing(capfd):
    settings = {"n_estimators": 20, "learning_rate": 0.1, "num_leaves": 8, "min_child_samples": 3, "max_bin": 15}
    settings |= {"colsample_bytree": 0.5, "reg_lambda": 1.0, "random_state": 0}
    ours = LightGBMClassifier(**settings).fit(*TRAIN)
    theirs = LGBMClassifier(**settings, subsample=0.8, subsample_freq=1, n_jobs=1, verbosity=-1).fit(*TRAIN)
    np.testing.assert_allclose(ours.predict_proba(LATER[0]), theirs.predict_proba(LATER[0]), atol=1e-6)
    LightGBMClassifier(patience=5, categorical=[7]).fit(np.abs(TRAIN[0]).round(), TRAIN[1])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("booster", BOOSTERS)
def test_a_second_fit_that_the_deadline_cuts_short_does_not_replace_the_first(booster):
    class Counting(Context):
        def out_of_time(self):
            asked.append(1)
            return len(asked) > patience

    def scores(refit):
        asked.clear()
        model = booster(400, 0.03, patience=8, refit=refit, random_state=0)
        return model.fit(*TRAIN, context=Counting(validation=WATCHED)).decision_function(LATER[0])

    asked, patience = [], np.inf
    first = scores(refit=False)
    patience = len(asked) + 3
    np.testing.assert_array_equal(scores(refit=True), first)


@pytest.mark.parametrize("gap", [0, 500])
@pytest.mark.parametrize("name", ["network", "lightgbm"])
def test_with_a_time_the_model_learns_what_only_the_latest_rows_show(name, gap):
    X, y = blobs(8000, 0.15, gap=1)
    # A new channel, which is mostly fraud. With a gap, it lies between the training and the validation rows.
    new = (np.arange(8000) % 3 == 0) & (np.abs(np.arange(8000) - (7100 if gap else 7750)) < 200)
    X, y = np.column_stack([X, new]), np.where(new, np.arange(8000) % 5 > 0, y)
    spaces = {"lightgbm": {"learning_rate": Choice([0.1])}} if name == "lightgbm" else None
    model = quick(classifiers=[name], spaces=spaces, outer_cv=None, time_gap=gap).fit(X, y, time=np.arange(8000))
    assert model.best_pipeline_.predict_proba(X[new])[:, 1].mean() > 0.45


@pytest.mark.parametrize("booster", BOOSTERS)
def test_a_number_beyond_single_precision_is_the_largest_of_its_column(booster):
    X = TRAIN[0].copy()
    X[3, 0] = 1e39
    model = booster(20, random_state=0).fit(X, TRAIN[1])
    assert np.ptp(model.decision_function(np.eye(8)[:1] * [[1e39], [1e140]])) == 0
    assert later_loss(model) < 0.5
