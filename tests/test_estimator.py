import pickle
import random
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.pipeline import Pipeline
from scipy import sparse
from sklearn import metrics
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from automl_imb import AutoImbClassifier, Choice, Cost, InputError
from tests.support import blobs, payments, quick, several

FOLDS_FOLLOW_ROWS = "Repeating a row changes how rows fall into folds, which a weight does not."


@parametrize_with_checks(
    [quick()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": FOLDS_FOLLOW_ROWS,
        "check_sample_weight_equivalence_on_sparse_data": FOLDS_FOLLOW_ROWS,
    },
)
def test_passes_scikit_learn_checks(estimator, check):
    check(estimator)


def test_learns_from_a_frame_as_it_is(fitted):
    X, y = payments(seed=1)
    assert list(fitted.classes_) == ["fraud", "ok"]
    assert fitted.pos_label_ == "fraud"
    assert metrics.balanced_accuracy_score(y, fitted.predict(X)) > 0.72
    estimate = fitted.estimate_
    assert list(estimate.columns) == ["mean", "low", "high"]
    assert len(estimate) == 12
    assert ((estimate["low"] < estimate["mean"]) & (estimate["mean"] < estimate["high"])).all()


def test_one_rule_serves_predict_score_and_evaluate(fitted):
    X, y = payments(seed=1)
    by_hand = np.where(fitted.predict_proba(X)[:, 0] >= fitted.threshold_, "fraud", "ok")
    assert list(fitted.predict(X)) == list(fitted.predict_frame(X)["prediction"]) == list(by_hand)
    expected = metrics.balanced_accuracy_score(y, by_hand)
    assert fitted.score(X, y) == pytest.approx(expected)
    assert fitted.evaluate(X, y).loc["balanced_accuracy", "mean"] == pytest.approx(expected)
    assert fitted.summary()["threshold"] == fitted.threshold_


def test_a_row_predicts_the_same_alone_as_in_a_batch(fitted):
    X = payments(12, seed=2)[0]
    X.loc[0, ["channel", "shop"]] = "never seen"
    X.loc[1, ["amount", "channel", "day", "memo"]] = None
    alone = np.vstack([fitted.predict_proba(X.iloc[[row]]) for row in range(len(X))])
    np.testing.assert_allclose(alone, fitted.predict_proba(X), atol=1e-6)


def test_a_large_batch_keeps_its_order(fitted):
    X = payments(50, seed=2)[0]
    rows = np.random.default_rng(0).integers(50, size=20_000)
    np.testing.assert_allclose(fitted.predict_proba(X.iloc[rows]), fitted.predict_proba(X)[rows], atol=1e-6)


def test_columns_are_found_by_name(fitted):
    X = payments(20, seed=2)[0]
    moved = X[X.columns[::-1]].assign(extra=1).rename(columns={"amount": " AMOUNT "})
    np.testing.assert_array_equal(fitted.predict_proba(moved), fitted.predict_proba(X))
    with pytest.raises(InputError, match=r"lacks columns.*'age'"):
        fitted.predict(X.drop(columns="age"))


def test_best_pipeline_is_a_plain_pipeline_in_the_users_labels():
    X, y = payments()
    model = quick(samplers=["smote"], selectors=["mutual_info"]).fit(X, y)
    pipeline = model.best_pipeline_
    assert isinstance(pipeline, Pipeline)
    assert list(pipeline.named_steps) == ["features", "selector", "sampler", "classifier"]
    assert set(pipeline.predict(X)) == {"fraud", "ok"}
    np.testing.assert_allclose(clone(pipeline).fit(X, y).predict_proba(X), pipeline.predict_proba(X), atol=1e-4)


def test_works_inside_cross_val_score_and_pickles():
    X, y = blobs()
    assert cross_val_score(quick(outer_cv=None), X, y, cv=3, scoring="roc_auc").mean() > 0.78
    model = quick().fit(X, y)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), model.predict_proba(X))


def test_other_libraries_can_clear_the_feature_names_as_shap_does():
    X, y = blobs()
    model = quick(outer_cv=None).fit(pd.DataFrame(X, columns=list("abcd")), y)
    expected = model.predict_proba(X)
    assert model.feature_names_in_.tolist() == list("abcd")
    model.feature_names_in_ = None
    np.testing.assert_array_equal(model.predict_proba(X), expected)
    assert not hasattr(model.fit(X, y), "feature_names_in_")


def test_takes_polars_sparse_and_nullable_input():
    X, y = blobs()
    X[::7, 1] = np.inf
    frame = pd.DataFrame(X, columns=list("abcd"))
    expected = quick().fit(frame.replace(np.inf, np.nan), y).predict_proba(frame)
    for other in (pl.from_pandas(frame), sparse.csr_matrix(X), X.tolist(), frame.astype("Float64").assign(same=1)):
        np.testing.assert_allclose(quick().fit(other, pl.Series(y)).predict_proba(other), expected, atol=1e-6)


def test_a_very_wide_sparse_matrix_is_never_made_dense():
    y = blobs()[1]
    X = sparse.random(300, 500_000, density=2e-5, rng=0, format="lil")
    X[np.flatnonzero(y), 17] = 3
    model = quick().fit(X.tocsr(), y)
    assert model.estimate_.loc["roc_auc", "mean"] > 0.95
    assert (model.predict(X.tocsr()) == y).mean() > 0.95


def test_no_class_is_dropped_however_rare():
    X, y = several()
    labels = np.array(["e", "d", "c", "b", "a"])[y]
    model = quick(classifiers=["logistic", "aswboost"], max_trials=2).fit(X, labels)
    assert list(model.classes_) == list("abcde")
    assert model.threshold_ is None
    X, y = several(seed=1)
    for code in range(5):
        assert metrics.roc_auc_score(y == code, model.predict_proba(X)[:, 4 - code]) > 0.9
    assert model.score(X, np.array(list("edcba"))[y]) > 0.8


def test_probabilities_are_at_the_natural_ratio_after_undersampling():
    X, y = blobs(3000, 0.02)
    spaces = {"random_under": {"ratio": Choice([1.0])}}
    for ensemble in (True, False):
        model = quick(samplers=["random_under"], spaces=spaces, ensemble=ensemble, outer_cv=None).fit(X, y)
        assert model.leaderboard_.loc[0, "counts_before"] == [2352, 48]
        assert model.leaderboard_.loc[0, "counts_after"] == [48, 48]
        assert model.predict_proba(blobs(20_000, 0.02, seed=1)[0])[:, 1].mean() == pytest.approx(0.02, abs=0.005)


def test_a_ranking_metric_cuts_at_the_prior():
    assert quick("average_precision", outer_cv=None).fit(*blobs()).threshold_ == pytest.approx(0.12)


def test_native_threshold_is_the_classifiers_own_rule():
    X, y = blobs()
    model = quick(threshold="native", classifiers=["rbf_svm"], spaces={"rbf_svm": {}}).fit(X, y)
    np.testing.assert_array_equal(model.predict(X), model.best_pipeline_.predict(X))
    assert model.threshold_ is None
    assert model.estimate_.loc["recall", "mean"] < 0.4 < model.set_objective("recall").estimate_.loc["recall", "mean"]


def test_weights_count_in_the_fit_and_in_the_estimate():
    X, y = blobs(600)
    model = quick(classifiers=["logistic", "knn"], samplers=["random_over", "smote"])
    model.fit(X, y, sample_weight=np.where(y, 3.0, 1.0))
    assert model.threshold_ == pytest.approx(3 * 0.12 / (3 * 0.12 + 0.88))
    assert "Left out the sampler 'smote': it cannot carry row weights." in model.notes_
    assert "Left out the classifier 'knn': it takes no row weights." in model.notes_


def test_fit_writes_nothing_and_leaves_its_input_and_the_global_generators_alone():
    X, y = payments()
    before = X.copy(), np.random.get_state()[1].copy(), random.getstate()  # noqa: NPY002
    quick(classifiers=["mlp"], samplers=["smote"], outer_cv=None, max_trials=3).fit(X, y)
    pd.testing.assert_frame_equal(X, before[0])
    np.testing.assert_array_equal(np.random.get_state()[1], before[1])  # noqa: NPY002
    assert random.getstate() == before[2]
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"metric": "balanced_acuracy"}, "Did you mean 'balanced_accuracy'"),
        ({"metric": "top=5"}, "share between 0 and 1"),
        ({"metric": Cost(1, "price")}, "no column 'price'"),
        ({"classifiers": ["svm"]}, "no classifier 'svm'.*rbf_svm"),
        ({"samplers": []}, "list of samplers is empty"),
        ({"spaces": {"svm": {}}}, "no component in this search named 'svm'"),
        ({"spaces": {"logistic": {"C": [1, 2]}}}, "Float, Int or Choice"),
        ({"time_budget": -1}, "time_budget must be a positive"),
        ({"threshold": 2}, "threshold must be"),
        ({"outer_cv": 1}, "outer_cv must be"),
        ({"pos_label": "maybe"}, "no class 'maybe'"),
        ({"prevalence": 2}, "between 0 and 1"),
        ({"drop": ["nothing"]}, "no column 'nothing'"),
    ],
)
def test_bad_settings_name_the_cause(params, message):
    with pytest.raises(InputError, match=message):
        AutoImbClassifier(**params).fit(*blobs())


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.zeros(300, int), "only one class"),
        (np.linspace(0, 1, 300), "is continuous"),
        (np.arange(300), "limit is 100 classes"),
        (np.arange(299) % 2, "300 rows but y has 299"),
        (["rare"] + ["usual"] * 299, "class 'rare' has only 1 row"),
    ],
)
def test_bad_targets_name_the_cause(y, message):
    with pytest.raises(InputError, match=message):
        quick().fit(blobs()[0], y)
