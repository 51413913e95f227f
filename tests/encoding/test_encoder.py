import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import config_context
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

from automl_imb.encoding.encoder import Encoder
from automl_imb.schema.table import Table
from tests.support import payments, quick


def wide(rows=500, classes=2):
    rng = np.random.default_rng(0)
    return Table(np.empty((rows, 0)), rng.integers(40, size=(rows, 1))), rng.integers(classes, size=rows)


@pytest.mark.parametrize("classes", [2, 3])
def test_class_shares_are_those_of_scikit_learn(classes):
    table, y = wide(classes=classes)
    ours, theirs = Encoder(7), TargetEncoder(smooth=20.0, cv=KFold(5, shuffle=True, random_state=7))
    np.testing.assert_allclose(ours.fit_transform(table, y)[:, :-1], theirs.fit_transform(table.codes, y))
    np.testing.assert_allclose(ours.transform(table)[:, :-1], theirs.transform(table.codes))


@pytest.mark.parametrize("kinds", [["groups"], ["time"], ["groups", "time"]])
def test_no_row_is_encoded_from_labels_of_its_own_group_or_of_its_future(kinds):
    table, y = wide()
    rng = np.random.default_rng(1)
    roles = {kind: rng.integers(30, size=500) for kind in kinds}
    before = Encoder().fit_transform(table, y, **roles, gap=3)
    for row in range(10):
        unseen = np.zeros(500, bool)
        if "groups" in roles:
            unseen |= roles["groups"] == roles["groups"][row]
        if "time" in roles:
            unseen |= roles["time"] >= roles["time"][row] - 3
        changed = y.copy()
        changed[unseen] = rng.permutation(y[unseen])  # The table's own rate, which all rows share, stays.
        np.testing.assert_allclose(Encoder().fit_transform(table, changed, **roles, gap=3)[row], before[row])


def test_with_time_a_category_whose_risk_passes_is_not_trusted_and_the_rate_stays_true():
    def visits(days, seed):
        rng = np.random.default_rng(seed)
        day = np.sort(rng.integers(*days, 3000))
        batch = 10 * day + rng.integers(10, size=3000)  # It is seen on one day only.
        x = rng.normal(size=3000)
        risk = expit(1.5 * x - 2.5 + np.random.default_rng(7).normal(0, 1.5, 2000)[batch])
        return pd.DataFrame({"x": x, "batch": pd.Categorical(batch)}), rng.random(3000) < risk, day

    (X, y, day), (later, truth, _) = visits((0, 30), 0), visits((30, 60), 1)
    with pytest.warns(match="'batch' is unknown"):
        proba = quick(classifiers=["lightgbm"], outer_cv=None).fit(X, y, time=day).predict_proba(later)[:, 1]
    assert roc_auc_score(truth, proba) > roc_auc_score(truth, later["x"]) - 0.03
    assert proba.mean() == pytest.approx(truth.mean(), abs=0.03)


def test_a_category_of_noise_that_is_constant_within_groups_costs_nothing():
    def patients(seed):
        rng = np.random.default_rng(seed)
        ill = rng.random(200) < 0.25
        patient = np.arange(200).repeat(rng.integers(4, 16, 200))
        X = pd.DataFrame({"x": 1.5 * ill[patient] + rng.normal(size=len(patient)), "ward": patient // 2 + 1000 * seed})
        return X.astype({"ward": "category"}), ill[patient], patient

    (X, y, groups), (later, truth, _) = patients(0), patients(1)
    with pytest.warns(match="'ward' is unknown"):
        areas = [
            roc_auc_score(truth, model.fit(X, y, groups=groups).predict_proba(later)[:, 1])
            for model in (quick(classifiers=["lightgbm"], outer_cv=None, drop=drop) for drop in (None, "ward"))
        ]
    assert areas[0] > areas[1] - 0.03


@pytest.mark.parametrize("classifier", ["xgboost", "catboost", "lightgbm", "random_forest"])
def test_a_signal_far_from_zero_survives_single_precision(classifier):
    rng = np.random.default_rng(0)
    step = rng.integers(100, size=400)
    y = (step > 80) ^ (rng.random(400) < 0.03)
    X = pd.DataFrame({"reading": 4_000_000_000 + step})
    model = quick(classifiers=[classifier], outer_cv=None, inner_cv=2).fit(X, y)
    assert np.mean(model.predict(X) == (step > 80)) > 0.85


@pytest.mark.parametrize("setting", [{"enable_metadata_routing": True}, {"transform_output": "pandas"}])
def test_scikit_learns_global_settings_change_nothing(setting):
    X, y = payments()
    expected = quick(outer_cv=None).fit(X, y).predict_proba(X)
    with config_context(**setting):
        model = quick(outer_cv=None).fit(X, y)
        np.testing.assert_allclose(model.predict_proba(X), expected)
        assert model.best_pipeline_.fit(X, y).score(X, y) > 0.8
