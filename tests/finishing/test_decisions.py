"""Decisions as users state them. On these normal classes the true probabilities, and so the best rules, are known."""

import copy

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn import metrics

from automl_imb import Cost, InputError, RecallAtFPR, RecallAtPrecision, TopK, load
from tests.support import blobs, quick, several

# Plain logistic regression is the right model for these classes.
EXACT = {"logistic": {}}
LATER_X, LATER_Y = blobs(40_000, 0.1, 2, 2, seed=1)
TRUE = expit(2 * LATER_X[:, 0] - 2 + logit(0.1))


@pytest.fixture(scope="module")
def original():
    return quick(spaces=EXACT).fit(*blobs(6000, 0.1, 2, 2))


@pytest.fixture
def model(original):
    return copy.copy(original)


def test_probabilities_are_the_true_ones(model):
    assert np.abs(model.predict_proba(LATER_X)[:, 1] - TRUE).mean() < 0.008


def test_fixed_costs(model):
    assert model.set_objective(Cost(false_positive=1, false_negative=20)).threshold_ == pytest.approx(1 / 21)
    flagged = model.predict(LATER_X)
    cost = np.mean((flagged > LATER_Y) + 20 * (flagged < LATER_Y))
    assert model.score(LATER_X, LATER_Y) == pytest.approx(-cost)
    assert model.estimate_.loc["cost", "mean"] == pytest.approx(cost, rel=0.1)


def test_costs_by_row():
    def table(X, seed):
        return pd.DataFrame({"x": X[:, 0], "Amount": np.random.default_rng(seed).lognormal(2, 2, len(X))})

    X, y = blobs(3000, 0.1, 2)
    quick(Cost(5, "amount"), drop=["Amount"], spaces=EXACT).fit(table(X, 0), y).save("model.zip")
    model, later = load("model.zip"), table(LATER_X, 1)
    assert model.threshold_ is None
    assert np.mean(model.predict(later) == (TRUE * later["Amount"] > (1 - TRUE) * 5)) > 0.99
    flagged = model.predict(later)
    cost = np.mean(5 * (flagged > LATER_Y) + later["Amount"] * (flagged < LATER_Y))
    assert model.evaluate(later, LATER_Y).loc["cost", "mean"] == pytest.approx(cost)
    assert model.estimate_.loc["cost", "mean"] == pytest.approx(cost, rel=0.25)
    with pytest.raises(InputError, match="cost of zero or more, but column 'Amount', row 0"):
        model.predict(later.assign(Amount=np.nan))


@pytest.mark.parametrize(
    ("objective", "spelt", "bound", "expected", "rows"),
    [
        (RecallAtPrecision(0.8), "recall@precision=0.8", metrics.precision_score, 0.8, 300),
        (RecallAtFPR(0.02), "recall@fpr=2%", lambda y, flagged: flagged[y == 0].mean(), 0.02, 5400),
        (TopK(0.05), "top=5%", lambda y, flagged: flagged.mean(), 0.05, 6000),
    ],
)
def test_bounds_hold_on_later_rows(model, objective, spelt, bound, expected, rows):
    assert model.set_objective(spelt).threshold_ == model.set_objective(objective).threshold_
    error = np.sqrt(expected * (1 - expected) / rows)  # Of a share that was measured on this many training rows.
    assert bound(LATER_Y, model.predict(LATER_X)) == pytest.approx(expected, abs=2.5 * error)
    assert model.estimate_.iloc[-1].tolist() == model.estimate_.loc["recall"].tolist()


def test_a_bound_that_cannot_be_met_is_reported():
    model = quick(RecallAtPrecision(0.95)).fit(*blobs(gap=0.3))
    assert "No threshold meets RecallAtPrecision(precision=0.95)" in model.notes_[-1]


@pytest.mark.parametrize(
    ("name", "metric"),
    [("f1", metrics.f1_score), ("mcc", metrics.matthews_corrcoef), ("accuracy", metrics.accuracy_score)],
)
def test_thresholds_are_near_the_best_possible(model, name, metric):
    best = max(metric(LATER_Y, cut < TRUE) for cut in np.linspace(0.2, 0.6, 9))
    assert model.set_objective(name).score(LATER_X, LATER_Y) > best - 0.01


def test_with_few_positives_the_threshold_is_steadier_than_a_plain_sweep():
    ours, plain = [], []
    for seed in range(25):
        model = quick("f1", outer_cv=None).fit(*blobs(150, 0.1, 2, 2, seed))
        known = model.model_.evidence.final
        precision, recall, cuts = metrics.precision_recall_curve(known.y, known.proba[:, 1])
        ours.append(model.threshold_)
        plain.append(cuts[np.argmax((precision * recall / (precision + recall + 1e-12))[:-1])])
    assert np.std(ours) < 0.8 * np.std(plain)


def test_a_case_control_sample_is_moved_to_the_prevalence_in_use():
    X, y = blobs(3000, 0.5, 2, 2)
    for model in (quick("f1", prevalence=0.1).fit(X, y), quick().fit(X, y).set_objective("f1", prevalence=0.1)):
        assert np.abs(model.predict_proba(LATER_X)[:, 1] - TRUE).mean() < 0.01
        later = model.evaluate(LATER_X, LATER_Y)["mean"]
        np.testing.assert_allclose(model.estimate_["mean"], later, atol=0.04)
    assert model.set_objective(prevalence=None).predict_proba(X)[:, 1].mean() == pytest.approx(0.5, abs=0.01)


def test_several_classes_get_weights_that_suit_the_metric():
    def sample(counts, seed):
        X, y = several(counts, seed)
        return X - 1.8 * np.eye(3)[y], y

    model, later = quick().fit(*sample((1500, 200, 60), 0)), sample((15_000, 2000, 600), 1)
    names = ["balanced_accuracy", "macro_f1", "accuracy"]
    table = pd.DataFrame({name: model.set_objective(name).evaluate(*later)["mean"][names] for name in names})
    assert table.idxmax(axis=1).tolist() == names
    shares = (
        model.set_objective(prevalence={1: 0.3, 2: 0.3}).predict_proba(sample((4000, 3000, 3000), 2)[0]).mean(axis=0)
    )
    np.testing.assert_allclose(shares, [0.4, 0.3, 0.3], atol=0.03)


def test_a_lambda_is_optimised_and_the_saved_model_does_not_need_it():
    X, y = blobs(6000, 0.1, 2, 2)
    model = quick(lambda y, flagged: np.mean(17.2 * (y & flagged) - (flagged > y))).fit(X, y)
    assert model.threshold_ == pytest.approx(0.055, abs=0.025)
    model.save("model.zip")
    loaded = load("model.zip")
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    assert "custom" in loaded.estimate_.index
    assert loaded.set_objective("accuracy").threshold_ == 0.5


@pytest.mark.parametrize(
    ("custom", "name", "sign"),
    [
        (metrics.get_scorer("neg_log_loss"), "log_loss", -1),
        (metrics.log_loss, "log_loss", 1),
        (metrics.average_precision_score, "average_precision", 1),
        (metrics.make_scorer(metrics.f1_score, pos_label=1), "f1", 1),
    ],
)
def test_scorers_and_functions_of_scores_agree_with_our_own_metrics(custom, name, sign):
    model = quick(custom, max_trials=3, outer_cv=None).fit(*blobs())
    later = model.evaluate(*blobs(seed=1))["mean"]
    assert sign * later.iloc[-1] == pytest.approx(later[name])
    assert (sign * model.leaderboard_["score"]).is_monotonic_increasing or name != "log_loss"


@pytest.mark.parametrize(
    ("metric", "message"), [(lambda y, _: 1 / 0, "raised ZeroDivision"), (lambda y, _: np.nan, "nan")]
)
def test_a_broken_metric_is_refused_before_the_search(metric, message):
    with pytest.raises(InputError, match=message):
        quick(metric).fit(*blobs())
