"""Every built-in component, through the search."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from automl_imb import Choice, load
from automl_imb.registry import discover
from automl_imb_plugins import KernelMachineClassifier, MutualInfoSelector
from automl_imb_plugins.classifiers import rbf_svm
from automl_imb_plugins.classifiers.gram import decay
from automl_imb_plugins.classifiers.logistic import LogisticClassifier
from tests.support import blobs, payments, quick, several

SPECS = [each.spec for each in discover().components if each.spec.kind != "tuner" and each.spec.build]


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.name)
def test_learns_mixed_columns_and_several_classes_and_survives_saving(spec):
    model = quick(**{f"{spec.kind}s": [spec.name]}, tuners=["random"], outer_cv=None, inner_cv=2, max_trials=2)
    X, y = payments(seed=1)
    proba = model.fit(*payments()).predict_proba(X)
    assert set(model.leaderboard_["status"]) == {"complete"}
    assert roc_auc_score(y == "fraud", proba[:, 0]) > 0.68
    model.save("model.zip")
    np.testing.assert_allclose(load("model.zip").predict_proba(X), proba, atol=1e-9)

    X, y = several((120, 40, 20), seed=1)
    model.set_params(max_trials=1, selectors=[spec.name] if spec.kind == "selector" else ["none"])
    assert roc_auc_score(y, model.fit(*several((120, 40, 20))).predict_proba(X), multi_class="ovr") > 0.88


@parametrize_with_checks(
    [KernelMachineClassifier(), rbf_svm.RBFSVMClassifier(), MutualInfoSelector(random_state=0)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "The kernel's width ignores the rows' weights."
    },
)
def test_passes_scikit_learn_checks(estimator, check):
    check(estimator)


@parametrize_with_checks([LogisticClassifier()])
def test_logistic_regression_passes_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kernel_rows", [10, 1000])
@pytest.mark.parametrize("gamma", ["scale", 0.03])
def test_rbf_svm_is_scikit_learns(gamma, kernel_rows, monkeypatch):
    monkeypatch.setattr(rbf_svm, "KERNEL_ROWS", kernel_rows)
    X, y = blobs()
    expected = SVC(C=3, gamma=gamma).fit(X, y, sample_weight=1 + y).decision_function(X)
    found = rbf_svm.RBFSVMClassifier(3, gamma).fit(X, y, sample_weight=1 + y).decision_function(X)
    np.testing.assert_allclose(found, expected, atol=3e-3)


@pytest.mark.parametrize("seed", range(12))
def test_rbf_svm_agrees_at_extreme_settings_and_with_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    X, y = blobs(150, rng.uniform(0.05, 0.5), rng.uniform(0, 5), 2, seed)
    X, C, gamma = X.round(seed % 3), 10 ** rng.uniform(-2, 2.5), 10 ** rng.uniform(-3, 1)
    expected = SVC(C=C, gamma=gamma, tol=1e-6).fit(X, y).decision_function(X)
    np.testing.assert_allclose(rbf_svm.RBFSVMClassifier(C, gamma).fit(X, y).decision_function(X), expected, atol=0.02)


@pytest.mark.parametrize("seed", range(10))
def test_logistic_regression_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    X, y = blobs(200, rng.uniform(0.03, 0.5), rng.uniform(0, 8), 2 + seed, seed) if seed else several()
    X, weights, C = np.hstack([X, X[:, :1], 0 * X[:, :1]]), rng.uniform(0, 3, len(y)), 10 ** rng.uniform(-3, 3)
    expected = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-10).fit(X, y, weights).predict_proba(X)
    np.testing.assert_allclose(LogisticClassifier(C).fit(X, y, weights).predict_proba(X), expected, atol=2e-3)


def test_logistic_regression_takes_scikit_learns_other_settings():
    spaces = {"logistic": {"C": Choice([0.02]), "l1_ratio": Choice([1]), "solver": Choice(["liblinear"])}}
    coefficients = quick(spaces=spaces, outer_cv=None).fit(*blobs(600, 0.3)).best_pipeline_["classifier"].coef_
    assert np.flatnonzero(coefficients).tolist() == [0]


def test_the_compiled_kernel_is_the_exponential():
    distances, found = np.append(0, np.geomspace(1e-6, 1e30, 5000)).astype(np.float32), np.empty(5001, np.float32)
    decay(distances, 0.3, found)
    np.testing.assert_allclose(found, np.exp(-0.3 * distances.astype(float)), rtol=1e-5, atol=1e-20)


def test_rbf_svm_agrees_on_rows_far_from_their_centre():
    X, y = blobs(200, 0.3)
    X[::2] += 3000
    expected = SVC(gamma=0.5, tol=1e-6).fit(X, y).decision_function(X)
    np.testing.assert_allclose(rbf_svm.RBFSVMClassifier(1, 0.5).fit(X, y).decision_function(X), expected, atol=3e-3)


def test_the_kernel_machine_and_the_selector_find_the_feature_that_matters():
    X, y = blobs(gap=3, features=10)
    metric = KernelMachineClassifier(rounds=2).fit(X, y).metric_
    assert metric[0] == 1
    assert metric[1:].max() < 0.4
    assert list(MutualInfoSelector(0.1, 0).fit(X, y).get_support(indices=True)) == [0]
