import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from automl_imb_plugins import (
    AIHSVMClassifier,
    AnnealedSVMClassifier,
    ASWBoostClassifier,
    ASWBoostCV,
    BalancedBoostClassifier,
    SlackReplicator,
)
from tests.support import blobs


@parametrize_with_checks(
    [
        AIHSVMClassifier(cv=2, surrogate_iterations=20),
        AnnealedSVMClassifier(4),
        ASWBoostCV((-0.1, 0.1)),
        BalancedBoostClassifier(n_estimators=5),
    ]
)
def test_passes_scikit_learn_checks(estimator, check):
    check(estimator)


def test_aih_svm_shows_each_stage():
    X, y = blobs(gap=3, features=6)
    X[:3, 1], X[-1], y[-1] = np.nan, X[-2], y[-2]
    model = AIHSVMClassifier(surrogate_iterations=200, random_state=0).fit(X, y)
    assert model.report_ == {"missing": 3, "duplicates": 1, "imbalance_ratio": (y == 0).sum() / y.sum()}
    assert model.features_[0] == 0
    assert model.surface_.shape == (41, 41)
    assert model.surface_.stack().idxmax() == (model.C_, model.gamma_)
    assert model.minority_.index.tolist() == np.flatnonzero(y).tolist()
    assert list(model.minority_) == ["overlap", "density", "distance", "informativeness", "slack", "copies"]
    assert model.minority_["copies"].max() == 4
    X, y = blobs(2000, gap=3, features=6, seed=1)
    assert balanced_accuracy_score(y, model.predict(X)) > 0.85


def test_aih_svm_keeps_every_feature_when_the_plain_svm_finds_no_positive():
    assert len(AIHSVMClassifier("baseline", random_state=0).fit(*blobs(share=0.05, gap=0.3)).features_) == 4


def test_the_ablations_leave_out_their_stages():
    X, y = blobs(gap=2)
    scaled = StandardScaler().fit_transform(X)
    expected = SVC().fit(*SlackReplicator(quantile=0).fit_resample(scaled, y)).decision_function(scaled)
    np.testing.assert_allclose(AIHSVMClassifier("asbo").fit(X, y).decision_function(X), expected, atol=5e-3)
    table = AIHSVMClassifier("adaptive", surrogate_iterations=20, random_state=0).fit(X, y).minority_
    assert table.sort_values("informativeness")["copies"].is_monotonic_increasing
    baseline = AIHSVMClassifier("baseline", random_state=0).fit(X, y)
    chosen = scaled[:, baseline.features_]
    np.testing.assert_allclose(baseline.decision_function(X), SVC().fit(chosen, y).decision_function(chosen), atol=5e-3)


def test_annealed_svm_returns_the_best_point_of_its_trace():
    trace = (model := AnnealedSVMClassifier(30, random_state=0).fit(*blobs(gap=2))).trace_
    assert len(trace) == 31
    assert trace.loc[trace["score"].idxmax(), "C"] == model.C_
    np.testing.assert_allclose(trace["temperature"][1:], 1.5 * 0.8 ** np.arange(30))
    X, y = blobs(2000, gap=2, seed=1)
    assert balanced_accuracy_score(y, model.predict(X)) > 0.78


def test_the_papers_protocol_is_a_grid_search():
    X, y = blobs()
    folds, grid = StratifiedKFold(3, shuffle=True, random_state=0), {"theta": np.linspace(-0.99, 0.99, 20)}
    expected = GridSearchCV(ASWBoostClassifier(), grid, scoring="balanced_accuracy", cv=folds).fit(X, y)
    model = ASWBoostCV(random_state=0).fit(X, y)
    np.testing.assert_allclose(model.scores_, expected.cv_results_["mean_test_score"])
    np.testing.assert_array_equal(model.predict(X), expected.predict(X))


@pytest.mark.parametrize("method", ["smote", "undersample", "cost"])
def test_the_baselines_do_not_stall_and_rank_about_as_well_as_adaboost(method):
    X, y = make_classification(3000, 20, n_informative=12, weights=[0.9], class_sep=1.5, random_state=0)
    model, plain = BalancedBoostClassifier(method, random_state=0), AdaBoostClassifier()
    found, expected = (
        roc_auc_score(y[800:], each.fit(X[:800], y[:800]).decision_function(X[800:])) for each in (model, plain)
    )
    assert len(model.model_.estimator_weights_) == 50
    assert found > expected - 0.07
