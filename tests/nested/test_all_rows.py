"""On a large table candidates are compared on a sample, but the rule and the estimate see every row."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, precision_score, recall_score
from sklearn.model_selection import KFold

from automl_imb import ClassifierSpec, RecallAtPrecision, load
from automl_imb.finishing.compaction import compact_weights
from automl_imb.scheduling import costs, model_store, reserve
from tests.support import blobs, quick

ROWS = 60_000
X, Y = blobs(ROWS, 0.002, gap=4, features=2)
FOLDS = list(KFold(2).split(X))
# Each member scores by the first feature, so a flagged row is one above some value of it.
TWO_MEMBERS = {"classifiers": ["logistic", "linear_discriminant"], "max_trials": 2}


def highest_negatives(known, count=200):
    negatives = np.flatnonzero(known.y == 0)
    return negatives[np.argsort(-known.proba[negatives, 1])[:count]]


@pytest.mark.parametrize("settings", [TWO_MEMBERS, {"ensemble": False}, {"threshold": "native"}])
def test_the_estimate_equals_that_of_scoring_every_test_row(settings):
    train, test = FOLDS[0]
    settings = {"inner_cv": KFold(3), **settings}
    model = quick(RecallAtPrecision(0.8), outer_cv=[FOLDS[0]], **settings).fit(X, Y)
    alone = quick(RecallAtPrecision(0.8), outer_cv=None, **settings).fit(X[train], Y[train])
    ((_, tested),) = model.model_.evidence.outer
    flagged, chance, estimate = alone.predict(X[test]), alone.predict_proba(X[test])[:, 1], model.estimate_["mean"]
    assert len(tested.y) < 0.75 * len(test)
    assert set(tested.clusters[highest_negatives(tested, 50)]) <= set(test[np.argsort(-chance)[:200]])
    # The two runs weigh an ensemble on different samples of the negatives, which can move one row across the cut.
    one_row = 1 / flagged.sum() if "classifiers" in settings else 1e-9
    assert estimate["precision"] == pytest.approx(precision_score(Y[test], flagged), abs=one_row)
    assert estimate["recall"] == pytest.approx(recall_score(Y[test], flagged), abs=one_row)
    assert estimate["average_precision"] == pytest.approx(average_precision_score(Y[test], chance), abs=0.002)


def test_a_loaded_model_sets_a_strict_threshold_from_every_high_scoring_row():
    quick().fit(X, Y).save("model.zip")
    model = load("model.zip").set_objective(RecallAtPrecision(0.8))
    known = model.model_.evidence.final
    np.testing.assert_array_equal(known.weights[highest_negatives(known, 5000)], 1)
    np.testing.assert_allclose(np.bincount(known.y, known.weights), np.bincount(Y))
    assert precision_score(Y, model.predict(X)) == pytest.approx(0.8, abs=0.04)
    assert model.notes_[-1].startswith("Candidates were compared on 15,000 of 60,000 held-out rows. The model then")


def test_members_that_there_is_no_time_for_score_the_rows_that_the_leader_ranks_highest(monkeypatch):
    everything = quick(RecallAtPrecision(0.8), **TWO_MEMBERS).fit(X, Y)
    monkeypatch.setattr(reserve, "UNTIMED_SCORING_SECONDS", 0)
    screened = quick(RecallAtPrecision(0.8), **TWO_MEMBERS).fit(X, Y)
    assert "of the weight then scored them all" in screened.notes_[-1]
    np.testing.assert_allclose(screened.estimate_["mean"], everything.estimate_["mean"], atol=0.002)


def test_with_no_time_to_score_every_row_the_run_says_so(monkeypatch):
    monkeypatch.setattr(costs.Costs, "scoring_a_row", lambda *_: 1.0)
    model = quick(time_budget=300).fit(X, Y)
    assert len(model.model_.evidence.final.y) == 15_000
    assert "There was no time to score the others" in model.notes_[-1]


def test_kept_models_score_the_rows_and_a_resumed_run_fits_them_again_to_the_same_effect(monkeypatch, tmp_path):
    class Counted(LogisticRegression):
        def fit(self, X, y):
            with (tmp_path / "fits").open("a") as file:
                file.write(".")
            return super().fit(X, y)

    monkeypatch.setattr(model_store, "LARGEST_IN_MEMORY", 0)
    model = quick(classifiers=[ClassifierSpec("counted", Counted)], run_dir="run")
    first = model.fit(X, Y).estimate_
    # Four folds, six pairs of folds, and the fit on all rows.
    assert len((tmp_path / "fits").read_text()) == 4 + 6 + 1
    np.testing.assert_array_equal(model.fit(X, Y).estimate_, first)


def test_row_weights_and_every_class_total_survive_compaction():
    rng = np.random.default_rng(0)
    y, weights = rng.integers(0, 3, 1000), rng.uniform(0.5, 2, 1000)
    exact, sampled = rng.random(1000) < 0.1, (rng.random(1000) < 0.2) & (y != 2)
    kept = compact_weights(y, weights, exact, sampled)
    np.testing.assert_allclose(np.bincount(y, kept), np.bincount(y, weights))
    np.testing.assert_array_equal(kept[exact], weights[exact])
    np.testing.assert_array_equal(kept > 0, exact | sampled | (y == 2))
