import numpy as np
import pytest
from imblearn.metrics import geometric_mean_score
from scipy import stats
from sklearn import metrics

from automl_imb.metrics.intervals import metric_table
from automl_imb.metrics.predictions import Predictions


def predictions(seed, classes=2, rows=200):
    rng = np.random.default_rng(seed)
    y = rng.choice(classes, rows, p=np.arange(classes, 0, -1) / sum(range(classes + 1)))
    proba = np.exp((rng.normal(size=(rows, classes)) + np.eye(classes)[y]).round(seed % 2))  # Rounding makes ties.
    weights = rng.uniform(0.2, 3, rows) if seed % 3 else np.ones(rows)
    return Predictions(y, proba / proba.sum(axis=1, keepdims=True), weights, seed % classes)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("seed", range(6))
def test_every_metric_agrees_with_scikit_learn(seed, classes):
    known = predictions(seed, classes)
    y, proba, decided, weighted = known.y, known.proba, known.proba.argmax(axis=1), {"sample_weight": known.weights}
    positive = {"labels": [known.positive], "average": "macro", **weighted}
    ranked = [(y == code, proba[:, code]) for code in ([known.positive] if classes == 2 else range(classes))]
    expected = {
        "balanced_accuracy": metrics.balanced_accuracy_score(y, decided, **weighted),
        "g_mean": geometric_mean_score(y, decided, **weighted),
        "macro_f1": metrics.f1_score(y, decided, average="macro", **weighted),
        "f1": metrics.f1_score(y, decided, **positive),
        "mcc": metrics.matthews_corrcoef(y, decided, **weighted),
        "precision": metrics.precision_score(y, decided, **positive),
        "recall": metrics.recall_score(y, decided, **positive),
        "accuracy": metrics.accuracy_score(y, decided, **weighted),
        "roc_auc": np.mean([metrics.roc_auc_score(*pair, **weighted) for pair in ranked]),
        "average_precision": np.mean([metrics.average_precision_score(*pair, **weighted) for pair in ranked]),
        "log_loss": metrics.log_loss(y, proba, **weighted),
        "brier": metrics.brier_score_loss(y, proba, **weighted),
    }
    assert metric_table(None, known, decided)["mean"].to_dict() == pytest.approx(expected)


def recall_interval(found, positives, clusters=None):
    y = np.repeat([1, 0], [positives, 500])
    decided = (np.arange(len(y)) < found).astype(int)
    known = Predictions(y, np.eye(2)[decided] * 0.8 + 0.1, np.ones(len(y)), 1, clusters=clusters)
    return metric_table(None, known, decided).loc["recall", ["low", "high"]].to_numpy()


def test_the_interval_of_a_proportion_is_near_the_exact_one():
    np.testing.assert_allclose(
        recall_interval(70, 100), stats.binomtest(70, 100).proportion_ci(0.9, "wilson"), atol=0.025
    )


def test_a_perfect_score_on_few_rows_still_has_an_interval():
    low, high = recall_interval(10, 10)
    assert 0.7 < low < 0.93
    assert high == 1


def test_groups_widen_the_interval():
    assert np.ptp(recall_interval(70, 100, np.arange(600) // 10)) > 2.2 * np.ptp(recall_interval(70, 100))


def test_a_metric_that_the_rows_cannot_give_is_nan():
    known = Predictions(np.zeros(9, int), np.full((9, 2), 0.5), np.ones(9), 1)
    table = metric_table(None, known, known.y)["mean"]
    assert table[["average_precision", "roc_auc", "recall"]].isna().all()
    assert table["accuracy"] == 1


def test_over_folds_auc_is_their_mean_and_average_precision_lies_halfway_to_the_pooled_one():
    known, folds = predictions(3), [np.arange(0, 120), np.arange(120, 200)]
    table, hit, chance = metric_table(None, known, known.y, folds)["mean"], known.y == 1, known.proba[:, 1]
    assert table["roc_auc"] == pytest.approx(np.mean([metrics.roc_auc_score(hit[at], chance[at]) for at in folds]))
    within = np.mean([metrics.average_precision_score(hit[at], chance[at]) for at in folds])
    assert table["average_precision"] == pytest.approx((within + metrics.average_precision_score(hit, chance)) / 2)
