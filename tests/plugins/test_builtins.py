"""Every built-in component, through the search."""

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from automl_imb import load
from automl_imb.registry import discover
from automl_imb_plugins import KernelMachineClassifier, MutualInfoSelector
from automl_imb_plugins.classifiers import forests, rbf_svm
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


@pytest.mark.parametrize("name", ["ExtraTreesClassifier", "RandomForestClassifier"])
def test_the_forests_are_scikit_learns(name):
    X, y = several()
    ours, theirs = (
        getattr(each, name)(9, min_samples_leaf=3, random_state=0).fit(X, y, 1 + y) for each in (forests, ensemble)
    )
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


def test_the_kernel_machine_and_the_selector_find_the_feature_that_matters():
    X, y = blobs(gap=3, features=10)
    metric = KernelMachineClassifier(rounds=2).fit(X, y).metric_
    assert metric[0] == 1
    assert metric[1:].max() < 0.4
    assert list(MutualInfoSelector(0.1, 0).fit(X, y).get_support(indices=True)) == [0]
