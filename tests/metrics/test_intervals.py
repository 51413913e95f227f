from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from automl_imb import InputError
from automl_imb.metrics.intervals import gain_interval, metric_table
from automl_imb.metrics.objectives import Standard
from automl_imb.metrics.predictions import Predictions, Rule
from automl_imb.metrics.standard import Outcome
from tests.support import blobs, quick

Y = np.repeat([1, 0], [40, 400])


def known(y, chance, clusters=None):
    return Predictions(y, np.column_stack([1 - chance, chance]), np.ones(len(y)), 1, clusters=clusters)


@pytest.mark.parametrize("folds", [(), (np.arange(0, 440, 2), np.arange(1, 440, 2))])
@pytest.mark.parametrize("decided", [Y, 1 - Y, 0 * Y, 0 * Y + 1])
def test_no_interval_has_zero_width(decided, folds):
    table = metric_table(None, known(Y, decided.astype(float)), decided, folds)
    assert (table["high"] > table["low"]).all()


def test_on_rows_of_one_class_an_interval_has_width_or_is_undefined():
    y = np.zeros(50, int)
    table = metric_table(None, known(y, np.full(50, 0.1)), y)
    assert table.loc["accuracy", "low"] < 0.995
    assert not (table["high"] == table["low"]).any()


@pytest.mark.parametrize("groups", [5, 8])
def test_with_few_groups_the_interval_still_covers_the_rate_in_new_groups(groups):
    rng, covered = np.random.default_rng(0), []
    y, clusters = np.tile([0, 1], 20 * groups), np.repeat(np.arange(groups), 40)
    for _ in range(60):
        decided = y * (rng.random(len(y)) < rng.uniform(0.2, 0.8, groups)[clusters])
        low, high = metric_table(None, known(y, 0.1 + 0.8 * decided, clusters), decided).loc["recall", ["low", "high"]]
        covered.append(low < 0.5 < high)
    assert np.mean(covered) >= 0.87


def test_the_interval_reaches_what_the_shipped_threshold_gives_where_the_folds_chose_another():
    chance = np.where(Y, np.linspace(0.01, 0.99, 440)[np.arange(440) * 11 % 440], 0.001)
    strict, loose = (Rule(1, np.ones(2), threshold) for threshold in (0.7, 0.3))
    arguments = None, known(Y, chance), (chance >= 0.3).astype(int), [np.arange(440)]
    agreed, differing = (metric_table(*arguments, [shipped, loose, loose]) for shipped in (loose, strict))
    assert differing.loc["recall", "low"] < np.mean(chance[Y == 1] >= 0.7) < agreed.loc["recall", "low"]
    assert differing.loc["roc_auc"].tolist() == agreed.loc["roc_auc"].tolist()


def test_evaluate_refuses_two_groups_and_points_to_by():
    X, y = blobs()
    with pytest.raises(InputError, match=r"only 2 groups.*--by \(by=\)"):
        quick().fit(X, y).evaluate(X, y, groups=np.arange(300) % 2)


@pytest.mark.parametrize("crowded", ["rows", "positives"])
def test_one_group_that_holds_nearly_everything_gives_a_wide_interval(crowded):
    X, y = blobs(2000, 0.2)
    alone = np.arange(2000) % 50 == 0 if crowded == "rows" else (y == 0) | (np.arange(2000) % 50 == 0)
    model = quick().fit(*blobs(seed=1))
    plain, grouped = (model.evaluate(X, y, groups=each) for each in (None, np.where(alone, np.arange(2000), -1)))
    assert np.ptp(grouped.loc["recall"]) > 3 * np.ptp(plain.loc["recall"])


def test_one_row_that_holds_nearly_all_the_weight_gives_a_wide_interval():
    decided = Y * (np.arange(440) < 30)
    heavy = replace(known(Y, 0.1 + 0.8 * decided), weights=np.where(np.arange(440), 1.0, 300))
    assert metric_table(None, heavy, decided).loc["recall", "low"] < 0.5


def test_few_groups_at_fit_give_wide_intervals_and_a_note():
    X, y = blobs(2000, 0.2)
    plain, grouped = (quick().fit(X, y, groups=each) for each in (None, np.arange(2000) % 5))
    assert (np.ptp(grouped.estimate_, axis=1) > 1.2 * np.ptp(plain.estimate_, axis=1)).all()
    assert "they count as 5 groups of equal size" in grouped.notes_[-1]


def test_the_interval_on_a_gain_is_near_the_paired_t_interval():
    rng, y = np.random.default_rng(0), np.tile([0, 1], 1000)
    theirs = np.where(rng.random(2000) < 0.3, 1 - y, y)
    ours = np.where(rng.random(2000) < 0.1, y, theirs)
    outcomes = [Outcome.of(known(y, 0.1 + 0.8 * each), each) for each in (ours, theirs)]
    expected = stats.ttest_rel(1.0 * (ours == y), 1.0 * (theirs == y)).confidence_interval(0.9)
    np.testing.assert_allclose(gain_interval(Standard("accuracy"), *outcomes), expected, atol=0.002)
