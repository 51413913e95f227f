"""The plugins' estimators on their own, where no view has standardised the columns and the user's settings hold."""

import warnings

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

import automl_imb_plugins as plugins
from automl_imb_plugins.classifiers.boosting.catboost import CatBoostClassifier
from automl_imb_plugins.classifiers.boosting.xgboost import XGBoostClassifier
from automl_imb_plugins.classifiers.forests.estimators import ExtraTreesClassifier, RandomForestClassifier
from automl_imb_plugins.classifiers.linear.logistic import LogisticClassifier

OFFSET = np.array([4_000_000_000, 0])
CLASSIFIERS = [
    plugins.ASWBoostClassifier(n_estimators=10),
    plugins.ASWBoostCV([0, 0.1], 10, random_state=0),
    plugins.BalancedBoostClassifier("smote", 5, 0),
    plugins.BalancedBoostClassifier("undersample", 5, 0),
    plugins.BalancedBoostClassifier("cost", 5),
    plugins.AIHSVMClassifier("baseline", random_state=0),
    plugins.AnnealedSVMClassifier(2, random_state=0),
    plugins.KernelMachineClassifier(),
    plugins.LightGBMClassifier(20, random_state=0),
    plugins.RBFSVMClassifier(gamma=0.01),
    LogisticClassifier(),
    XGBoostClassifier(20),
    CatBoostClassifier(20, random_state=0),
    ExtraTreesClassifier(10, random_state=0),
    RandomForestClassifier(10, random_state=0),
]


def rows(seed):
    """Whole numbers, of which the first column's top fifth holds most of the positives."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 100, (300, 2))
    return X, (rng.random(300) < np.where(X[:, 0] >= 80, 0.8, 0.03)).astype(int)


def scores(classifier, train, y, test):
    fitted = clone(classifier).fit(train, y)
    return fitted.decision_function(test) if hasattr(fitted, "decision_function") else fitted.predict_proba(test)[:, 1]


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=lambda each: type(each).__name__)
@pytest.mark.parametrize("dtype", [np.int64, np.float64])
def test_a_large_offset_costs_nothing(classifier, dtype):
    (X, y), (later, truth) = rows(0), rows(1)
    near = roc_auc_score(truth, scores(classifier, X, y, later))
    far = roc_auc_score(truth, scores(classifier, (X + OFFSET).astype(dtype), y, (later + OFFSET).astype(dtype)))
    assert near > 0.8
    assert far == pytest.approx(near, abs=0.02)


def test_an_offset_is_found_among_zeros_and_gaps():
    X, y = rows(0)
    X = (X + OFFSET).astype(float)
    X[::7, 0] = 0
    X[1::7, 0] = np.nan
    known = X[:, 0] > 0
    assert roc_auc_score(y[known], scores(XGBoostClassifier(20), X, y, X[known])) > 0.9


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=lambda each: type(each).__name__)
def test_the_users_settings_change_no_answer(classifier):
    X, y = rows(0)
    expected = scores(classifier, X, y, X)
    with (
        config_context(transform_output="pandas", enable_metadata_routing=True),
        warnings.catch_warnings(action="error"),
    ):
        np.testing.assert_allclose(scores(classifier, X, y, X), expected)
