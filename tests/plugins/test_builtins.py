"""Every built-in component, through the search."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.feature_selection import mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from automl_imb import Choice, load
from automl_imb.registry import discover
from automl_imb_plugins import KernelMachineClassifier, MutualInfoSelector
from automl_imb_plugins.classifiers.kernels import rbf_svm
from automl_imb_plugins.classifiers.kernels.matrices import decayed, distance_matrix, kernel_sums
from automl_imb_plugins.classifiers.linear.logistic import LogisticClassifier
from tests.support import blobs, payments, quick, several

SPECS = [each.spec for each in discover().components if each.spec.kind != "tuner" and each.spec.build]


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.name)
def test_learns_mixed_columns_and_several_classes_and_survives_saving(spec):
    model = quick(**{f"{spec.kind}s": [spec.name]}, tuners=["random"], outer_cv=None, inner_cv=2, max_trials=2)
    X, y = payments(seed=1)
    proba = model.fit(*payments(), time="day" if spec.name == "recency" else None).predict_proba(X)
    assert set(model.leaderboard_["status"]) == {"complete"}
    assert roc_auc_score(y == "fraud", proba[:, 0]) > 0.68
    model.save("model.zip")
    np.testing.assert_allclose(load("model.zip").predict_proba(X), proba, atol=1e-9)

    if spec.kind == "feature":  # The checks of the contract give it three classes, with columns that it can use.
        return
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
    distances = np.append(0, np.geomspace(1e-6, 1e30, 5000)).astype(np.float32)
    np.testing.assert_allclose(decayed(distances, 0.3), np.exp(-0.3 * distances.astype(float)), rtol=1e-5, atol=1e-12)


@pytest.mark.parametrize("root", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_kernel_sums_are_scipys_and_the_same_in_any_batch(seed, root):
    rng = np.random.default_rng(seed)
    X, centres = (rng.normal(size=(rng.integers(1, 700), 1 + 2 * seed)) for _ in range(2))
    coefficients, metric = rng.normal(size=(1 + seed % 3, len(centres))), "euclidean" if root else "sqeuclidean"
    np.testing.assert_allclose(distance_matrix(X, root), cdist(X, X, metric), rtol=1e-5, atol=1e-6)
    sums = kernel_sums(X, centres, coefficients, 0.2, root)
    np.testing.assert_allclose(sums, np.exp(-0.2 * cdist(X, centres, metric)) @ coefficients.T, atol=2e-5)
    np.testing.assert_array_equal(kernel_sums(X[-1:], centres, coefficients, 0.2, root), sums[-1:])


def test_rbf_svm_agrees_at_the_most_rows_that_its_own_solver_takes():
    X, y = blobs(rbf_svm.KERNEL_ROWS, gap=3)
    ours, theirs = (each(C=1.0).fit(X, y).decision_function(X[:200]) for each in (rbf_svm.RBFSVMClassifier, SVC))
    np.testing.assert_allclose(ours, theirs, atol=5e-3)


def test_rbf_svm_agrees_where_its_own_solver_runs_out_of_steps():
    X, y = blobs(120, share=0.3, gap=1, features=2)
    ours, theirs = (each(C=1e5, gamma=0.3).fit(X, y).decision_function(X) for each in (rbf_svm.RBFSVMClassifier, SVC))
    np.testing.assert_allclose(ours, theirs, rtol=0.05, atol=0.3)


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


@pytest.mark.parametrize("counts", [(300, 40), (200, 60, 9, 1)])
@pytest.mark.parametrize("seed", range(3))
def test_mutual_information_is_scikit_learns(seed, counts):
    X, y = several(counts, seed)
    X = np.column_stack([X * 1e4, X > 1, X.round() * 2, np.exp(X), np.zeros(len(y))])
    flags = [set(column) <= {0, 1} for column in X.T]
    expected = mutual_info_classif(X, y, discrete_features=flags, random_state=seed)
    np.testing.assert_allclose(MutualInfoSelector(random_state=seed).fit(X, y).scores_, expected, atol=5e-4)
