import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from automl_imb_plugins import ASWBoostClassifier
from tests.support import ROOT, blobs, several


@parametrize_with_checks([ASWBoostClassifier(), ASWBoostClassifier(theta=-0.05, balanced=False)])
def test_passes_scikit_learn_checks(estimator, check):
    check(estimator)


def by_the_formulas(X, y, theta, rounds):
    signs, score = 2 * y - 1, np.zeros(len(y))
    weights = 0.5 / np.bincount(y)[y]
    for _ in range(rounds):
        votes = DecisionTreeClassifier(max_depth=1, random_state=0).fit(X, signs, sample_weight=weights).predict(X)
        error = weights[votes != signs].sum()
        alpha = np.log((1 - error) / ((1 + theta) * error)) / (2 + theta)
        weights = weights * np.exp(np.where(votes == signs, -alpha, (1 + theta) * alpha))
        weights, score = weights / weights.sum(), score + alpha * votes
    return score


@pytest.mark.parametrize("theta", [-0.5, -0.08, 0, 0.05, 0.5])
@pytest.mark.parametrize("seed", range(3))
def test_follows_the_papers_formulas(theta, seed):
    X, y = blobs(seed=seed)
    X[:, 1] = X[:, 1].round()
    expected = by_the_formulas(X, y, theta, 25)
    for base in (None, DecisionTreeClassifier(max_depth=1)):
        model = ASWBoostClassifier(theta, 25, estimator=base, random_state=0).fit(X, y)
        np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-8)
        np.testing.assert_allclose(model.predict_proba(X)[:, 1], 1 / (1 + np.exp(-2 * expected)), atol=1e-8)


def best_gain(X, signs, weights):
    """The largest fall in Gini impurity over every cut of every column."""
    gains = []
    for column in X.T:
        for value in np.unique(column)[:-1]:
            gains.append(gain(column <= value, signs, weights))
    return max(gains)


def gain(left, signs, weights):
    return sum((weights @ (signs * side)) ** 2 / (weights @ side) for side in (left, ~left))


@pytest.mark.parametrize("seed", range(8))
def test_every_stump_is_the_best_of_all_cuts_whatever_the_ties_and_weights(seed):
    rng = np.random.default_rng(seed)
    X, y = blobs(int(rng.integers(200, 900)), rng.uniform(0.02, 0.5), rng.uniform(0, 4), seed=seed)
    X = np.column_stack([X[:, 0].round(seed % 3), X[:, 1] > 1, np.zeros(len(y)), -X[:, 2].round(1) * (X[:, 3] > 0)])
    X, signs, theta = X.astype(np.float32), 2 * y - 1, rng.uniform(-0.1, 0.1)
    weights = rng.lognormal(0, seed / 3, len(y))
    model = ASWBoostClassifier(theta, 40, balanced=False).fit(X, y, weights)
    for (column, threshold, left, right), alpha in zip(model.estimators_[0], model.estimator_weights_, strict=True):
        weights, goes_left = weights / weights.sum(), X[:, int(column)] <= threshold
        assert gain(goes_left, signs, weights) == pytest.approx(best_gain(X, signs, weights), abs=1e-10)
        weights = weights * np.exp(np.where(np.where(goes_left, left, right) == signs, -alpha, (1 + theta) * alpha))


def few_valued_column(rng, n_rows):
    """Up to ten values of any frequencies, or one common value among distinct ones, with zeros of both signs."""
    n_values = rng.integers(1, 11)
    column = rng.choice(rng.integers(-4, 9, n_values), n_rows, p=rng.dirichlet(np.full(n_values, 0.3))).astype(float)
    scattered = rng.random(n_rows) < rng.choice([0, 0, 0.01, 0.3])
    column[scattered] = rng.normal(0, 3, scattered.sum()).round(1)
    return np.where(column == 0, rng.choice([-0.0, 0.0], n_rows), column)


def first_best_cut(X, signs, weights):
    """The column and threshold with the largest fall in Gini impurity, and the first of equals."""
    cuts, gains = [], []
    for number, column in enumerate(X.T):
        values, codes = np.unique(column, return_inverse=True)
        weight, balance = (np.bincount(codes, each) for each in (weights, weights * signs))
        left = balance.cumsum()[:-1] ** 2 / weight.cumsum()[:-1]
        right = balance[::-1].cumsum()[:-1] ** 2 / weight[::-1].cumsum()[:-1]
        gains.extend(left + right[::-1])
        cuts.extend((number, threshold) for threshold in (values[:-1] + values[1:]) / 2)
    return cuts[np.argmax(np.array(gains) > max(gains) - 1e-13)]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("n_rows", "n_columns"), [(12, 9), (150, 30), (700, 350), (6000, 12)])
def test_stumps_on_few_valued_columns_are_the_first_best_cuts(n_rows, n_columns, seed):
    rng = np.random.default_rng([seed, n_rows])
    X = np.column_stack([few_valued_column(rng, n_rows) for _ in range(n_columns)])
    X = np.column_stack([X, -X[:, :3]]).astype(np.float32).astype(float)
    risk = X @ rng.normal(size=X.shape[1])
    risk += rng.normal(0, risk.std(), n_rows)
    signs = np.where(risk > np.quantile(risk, 0.8), 1, -1)
    weights = rng.lognormal(0, seed / 2, n_rows)
    model = ASWBoostClassifier(n_estimators=12, balanced=False).fit(X, signs, weights)
    for (column, threshold, left, right), alpha in zip(model.estimators_[0], model.estimator_weights_, strict=True):
        weights = weights / weights.sum()
        assert (column, threshold) == first_best_cut(X, signs, weights)
        votes = np.where(X[:, int(column)] <= threshold, left, right)
        weights = weights * np.exp(-alpha * votes * signs)


def test_matches_the_authors_code():
    X = pd.read_csv(ROOT / "examples" / "data" / "pima.csv")
    y = X.pop("target")
    y = y == y.value_counts().idxmin()
    for theta, expected in json.loads(Path(__file__).with_name("aswboost-pima.json").read_text())["theta"].items():
        model = ASWBoostClassifier(float(theta)).fit(X, y)
        np.testing.assert_allclose(model.estimator_weights_[:5], expected["first_alphas"], atol=1e-5)
        np.testing.assert_allclose(model.decision_function(X[:5]), expected["first_scores"], atol=1e-5)
        accuracy = balanced_accuracy_score(y, model.predict(X))
        assert accuracy == pytest.approx(expected["training_balanced_accuracy"], abs=1e-5)


def test_is_adaboost_at_theta_zero():
    X, y = blobs(500)
    ours, theirs = ASWBoostClassifier(balanced=False).fit(X, y), AdaBoostClassifier(random_state=0).fit(X, y)
    np.testing.assert_allclose(2 * ours.estimator_weights_, theirs.estimator_weights_)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


def test_stops_once_alpha_is_zero():
    model = ASWBoostClassifier(theta=0.5, n_estimators=500).fit(*blobs())
    assert len(model.estimator_weights_) < 200
    assert model.estimator_errors_[-1] == pytest.approx(1 / 2.5)


def test_boosts_each_of_several_classes_against_the_rest():
    X, y = several()
    scores = ASWBoostClassifier(-0.05).fit(X, y).decision_function(X)
    np.testing.assert_allclose(scores[:, 2], ASWBoostClassifier(-0.05).fit(X, y == 2).decision_function(X))


def test_boosts_any_weighted_estimator_and_refuses_others():
    X, y = blobs(gap=3)
    assert ASWBoostClassifier(n_estimators=5, estimator=LogisticRegression()).fit(X, y).score(X, y) > 0.9
    with pytest.raises(ValueError, match="takes no sample_weight"):
        ASWBoostClassifier(estimator=KNeighborsClassifier()).fit(X, y)
