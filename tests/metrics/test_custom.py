"""A user's metric gets classes or probabilities by what it does with them, whatever its parameters are called."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from automl_imb import InputError
from automl_imb.metrics.custom import as_objective
from automl_imb.metrics.predictions import Predictions
from automl_imb.metrics.standard import Outcome
from automl_imb.schema.labels import Classes
from tests.support import blobs, quick

RNG = np.random.default_rng(1)
ACTUAL = (RNG.random(500) < 0.2).astype(int)
CHANCE = 1 / (1 + np.exp(2 - 2 * ACTUAL - RNG.normal(size=500)))
FLAGGED = (CHANCE > 0.2).astype(int)
AUC = metrics.roc_auc_score(ACTUAL, CHANCE)
BRIER = metrics.brier_score_loss(ACTUAL, CHANCE)
LOG_LOSS = metrics.log_loss(ACTUAL, CHANCE)
F1 = metrics.f1_score(ACTUAL, FLAGGED)
(_, ALARMS), (MISSES, HITS) = metrics.confusion_matrix(ACTUAL, FLAGGED)
# Each is the labels in order, and the position of the positive one.
LABELLINGS = [([0, 1], 1), (["fraud", "ok"], 0), (["no", "yes"], 1), ([False, True], 1)]


def measured(metric, labels, positive):
    """The objective's value on the rows above, and its direction."""
    objective = as_objective(metric, Classes(np.array(labels), positive))
    order = [1 - positive, positive]
    proba = np.column_stack([1 - CHANCE, CHANCE])[:, order]
    known = Predictions(np.take(order, ACTUAL), proba, np.ones(len(ACTUAL)), positive)
    return objective.measure(Outcome.of(known, np.take(order, FLAGGED)))[0], objective.sign


def with_defaults(y_true, y_pred, limit=0.3, *, weights=None):
    return metrics.roc_auc_score(y_true, y_pred, max_fpr=limit, sample_weight=weights)


OF_SCORES = [
    (lambda y, p: metrics.roc_auc_score(y, p), AUC, 1),
    (lambda y_true, y_pred: metrics.roc_auc_score(y_true, y_pred), AUC, 1),
    (lambda *both: 1 - metrics.roc_auc_score(*both), 1 - AUC, -1),
    (lambda y, p: metrics.average_precision_score(y, p), metrics.average_precision_score(ACTUAL, CHANCE), 1),
    (with_defaults, metrics.roc_auc_score(ACTUAL, CHANCE, max_fpr=0.3), 1),
    (partial(with_defaults, limit=0.1), metrics.roc_auc_score(ACTUAL, CHANCE, max_fpr=0.1), 1),
    (lambda y, p: np.mean((y - p) ** 2), BRIER, -1),
    (metrics.mean_squared_error, BRIER, -1),
    (lambda y, p: -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p)), LOG_LOSS, -1),
    (lambda y, y_pred: -metrics.log_loss(y, y_pred), -LOG_LOSS, 1),
    (lambda y, p: y[np.argsort(-p)[:50]].mean(), ACTUAL[np.sort(CHANCE)[-50] <= CHANCE].mean(), 1),
    (lambda y, p: metrics.f1_score(y, p > 0.4), metrics.f1_score(ACTUAL, CHANCE > 0.4), 1),
    (lambda y, p: metrics.roc_auc_score(y, p[:, 1]), AUC, 1),
    (lambda y, y_score: np.abs(y - y_score).mean(), metrics.mean_absolute_error(ACTUAL, CHANCE), -1),
]
OF_DECISIONS = [
    (lambda y, p: metrics.f1_score(y, p), F1, 1),
    (partial(metrics.fbeta_score, beta=2), metrics.fbeta_score(ACTUAL, FLAGGED, beta=2), 1),
    (lambda y, p: 2 * (y * p).sum() / (y.sum() + p.sum()), F1, 1),
    (lambda y, p: (10 * y * p - p).sum(), 9 * HITS - ALARMS, 1),
    (lambda y, p: (20 * y * (1 - p) + (1 - y) * p).sum(), 20 * MISSES + ALARMS, -1),
    (lambda y, p: (y != p).sum(), MISSES + ALARMS, -1),
    (lambda y, p: np.trace(pd.crosstab(y, p)), len(ACTUAL) - MISSES - ALARMS, 1),
    (lambda y, y_pred: np.abs(y - y_pred).mean(), 1 - metrics.accuracy_score(ACTUAL, FLAGGED), -1),
    (lambda y, y_pred: np.corrcoef(y, y_pred)[0, 1], metrics.matthews_corrcoef(ACTUAL, FLAGGED), 1),
    (lambda y, y_pred: metrics.f1_score(y, y_pred > 0.5), F1, 1),
]


@pytest.mark.parametrize(("metric", "value", "sign"), OF_SCORES + OF_DECISIONS)
def test_a_metric_of_two_classes_gets_what_it_is_written_for(metric, value, sign):
    for labels, positive in LABELLINGS:
        assert measured(metric, labels, positive) == (pytest.approx(value), sign), labels


@pytest.mark.parametrize(("metric", "value", "sign"), OF_SCORES)
def test_scores_are_of_the_positive_class_among_any_numbers(metric, value, sign):
    for labels, positive in [([0, 1], 0), ([1, 2], 1), ([-1, 1], 1)]:
        assert measured(metric, labels, positive) == (pytest.approx(value), sign), labels


@pytest.mark.parametrize(
    ("metric", "value", "sign"),
    [
        (lambda y, p: metrics.roc_auc_score(y == "fraud", p), AUC, 1),
        (lambda y, p: np.mean(((y == "fraud") - p) ** 2), BRIER, -1),
        (partial(metrics.brier_score_loss, pos_label="fraud"), BRIER, -1),
        (partial(metrics.f1_score, pos_label="fraud"), F1, 1),
        (lambda y, p: (10 * ((p == "fraud") & (y == "fraud")) - (p == "fraud")).sum(), 9 * HITS - ALARMS, 1),
        (metrics.get_scorer("roc_auc"), AUC, 1),
        (lambda model, X, y=None: metrics.f1_score(y, model.predict(X), pos_label="fraud"), F1, 1),
    ],
)
def test_a_metric_may_name_the_labels(metric, value, sign):
    assert measured(metric, ["fraud", "ok"], 0) == (pytest.approx(value), sign)


@pytest.mark.parametrize("labels", [[0, 1, 2], ["a", "b", "c"]])
@pytest.mark.parametrize(
    ("metric", "on_scores", "sign"),
    [
        (lambda y, p: metrics.roc_auc_score(y, p, multi_class="ovr"), True, 1),
        (lambda y, y_pred: metrics.log_loss(y, y_pred), True, -1),
        (lambda y, p: metrics.f1_score(y, p, average="macro"), False, 1),
        (lambda y, p: np.mean(y != p), False, -1),
    ],
)
def test_several_classes(metric, on_scores, sign, labels):
    rng, labels = np.random.default_rng(0), np.array(labels)
    y, proba = rng.integers(3, size=90), rng.dirichlet([1, 1, 1], 90)
    objective = as_objective(metric, Classes(labels, 0))
    value = objective.measure(Outcome.of(Predictions(y, proba, np.ones(90), 0), proba.argmax(axis=1)))[0]
    assert value == pytest.approx(metric(labels[y], proba if on_scores else labels[proba.argmax(axis=1)]))
    assert objective.sign == sign


@pytest.mark.parametrize(
    ("metric", "sign"),
    [
        (lambda y, p: -metrics.recall_score(y, p) * (metrics.precision_score(y, p) > 0.99), -1),
        (lambda y, p: -y[np.argsort(-p)[:5000]].mean(), -1),
        (lambda y, p: np.abs(np.bincount((p * 10).astype(int), y - p)).sum(), -1),
        (lambda y, p: metrics.confusion_matrix(y, p)[1, 0], -1),
    ],
)
def test_the_direction_of_a_metric_that_is_hard_to_move(metric, sign):
    assert measured(metric, [0, 1], 1)[1] == sign


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (lambda y, p: np.abs(y - p).mean(), "ambiguous.*y_pred for classes, or y_score for probabilities"),
        (lambda y, p: p[y == 1].mean() - p[y == 0].mean(), "ambiguous"),
        (lambda y, p: np.mean((y == "Fraud") & (p == "Fraud")), "0.0 for both good and random predictions"),
        (lambda y: 1.0, "raised TypeError"),
    ],
)
def test_a_metric_that_cannot_be_understood_is_refused(metric, message):
    with pytest.raises(InputError, match=message):
        measured(metric, ["fraud", "ok"], 0)


def test_a_lambda_around_roc_auc_searches_and_scores_as_roc_auc_does():
    custom = quick(lambda y, p: metrics.roc_auc_score(y, p), outer_cv=None).fit(*blobs())
    named = quick("roc_auc", outer_cv=None).fit(*blobs())
    assert custom.leaderboard_.loc[0, "score"] == pytest.approx(named.leaderboard_.loc[0, "score"])
    X, y = blobs(seed=1)
    assert custom.score(X, y) == pytest.approx(metrics.roc_auc_score(y, custom.predict_proba(X)[:, 1]))
