import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import ADASYN
from imblearn.utils.estimator_checks import parametrize_with_checks
from scipy.spatial.distance import cdist
from sklearn.svm import SVC
from sklearn.utils import estimator_checks

from automl_imb.contract import DataSummary
from automl_imb.evaluation.building import build
from automl_imb.registry import discover
from automl_imb_plugins import RangeSampler, SlackReplicator
from tests.support import blobs, several

SAMPLERS = [RangeSampler(random_state=0), SlackReplicator(random_state=0)]


@parametrize_with_checks(SAMPLERS)
def test_passes_imbalanced_learn_checks(estimator, check):
    check(estimator)


@estimator_checks.parametrize_with_checks(SAMPLERS)
def test_passes_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(10))
def test_range_fills_each_smaller_class_within_its_own_box(seed):
    rng = np.random.default_rng(seed)
    X, y = several((80, *rng.integers(2, 60, rng.integers(1, 4))), seed)
    new_X, new_y = RangeSampler(random_state=seed).fit_resample(X, y)
    assert set(np.bincount(new_y)) == {80}
    np.testing.assert_array_equal(new_X[: len(X)], X)
    for code in set(y):
        np.testing.assert_array_equal(new_X[new_y == code].min(axis=0), X[y == code].min(axis=0))
        np.testing.assert_array_equal(new_X[new_y == code].max(axis=0), X[y == code].max(axis=0))


def test_range_draws_features_uniformly_and_independently():
    X = np.vstack([np.random.default_rng(0).normal(size=(8000, 2)), [[0, 10], [1, 20]]])
    new = RangeSampler(0.5, random_state=0).fit_resample(X, np.arange(8002) >= 8000)[0][8002:]
    assert len(new) == 3999
    np.testing.assert_allclose(np.quantile(new, [0.25, 0.75], axis=0), [[0.25, 12.5], [0.75, 17.5]], rtol=0.08)
    assert abs(np.corrcoef(new.T)[0, 1]) < 0.05


@pytest.mark.parametrize("seed", range(10))
def test_range_keeps_the_first_of_rows_that_are_equal_in_label_too(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(0, 3, (100, 3))).assign(y=rng.random(100) < 0.3)
    X, y = RangeSampler(0).fit_resample(frame.iloc[:, :3].to_numpy(), frame["y"].to_numpy())
    np.testing.assert_array_equal(np.column_stack([X, y]), frame.drop_duplicates().to_numpy(int))


def test_range_draws_categories_among_the_rare_classes_own():
    X, y = blobs()
    X[:, 1] = np.where(y, np.where(X[:, 1] > 0, 2, 7), 4)
    X[:, 2:] = np.eye(2)[(X[:, 2] > 0).astype(int)]
    new = RangeSampler(categorical_features=[1, (2, 3)], random_state=0).fit_resample(X, y)[0][len(X) :]
    assert set(new[:, 1]) == {2, 7}
    assert set(map(tuple, new[:, 2:])) == {(0, 1), (1, 0)}


@pytest.mark.parametrize("rare", [0, 1])
def test_slack_follows_the_papers_steps(rare):
    X, y = blobs(gap=2)
    rows = np.flatnonzero(y)

    def scaled(values):
        return (values - values.min()) / np.ptp(values)

    overlap = (y[np.argsort(cdist(X[rows], X))[:, 1:6]] == 0).mean(axis=1)
    density = 1 / (1 + np.sort(cdist(X[rows], X[rows]))[:, 1:6].mean(axis=1))
    distance = np.abs(SVC().fit(X, y).decision_function(X[rows]))
    informativeness = (scaled(overlap) + 1 - scaled(density) + 1 - scaled(distance)) / 3
    slack = np.maximum(0, 1 - SVC(C=5, gamma=0.1).fit(X, y).decision_function(X[rows]))
    chosen = (informativeness >= np.median(informativeness)) & (slack > 0)
    times = np.ones(len(y), int)
    times[rows[chosen]] += np.floor(4 * scaled(slack[chosen])).astype(int)

    sampler = SlackReplicator(C=5, gamma=0.1)
    new_X, _ = sampler.fit_resample(X, y if rare else 1 - y)
    np.testing.assert_allclose(sampler.minority_["informativeness"], informativeness, atol=2e-3)
    np.testing.assert_array_equal(np.bincount(sampler.sample_indices_), times)
    np.testing.assert_array_equal(new_X, X[sampler.sample_indices_])


def test_slack_adds_nothing_without_a_candidate_and_the_most_for_a_lone_one():
    X, y = blobs(gap=20)
    assert len(SlackReplicator(slack_band=(0.5, 9)).fit_resample(X, y)[1]) == 300
    X[np.flatnonzero(y)[0], 0] = 0
    assert len(SlackReplicator(slack_band=(0.5, 9)).fit_resample(X, y)[1]) == 304


BUILT_IN = {each.spec.name: each.spec for each in discover().components if each.spec.kind == "sampler"}
NOTHING_TO_DO = {
    "separable": blobs(100, gap=100),
    "balanced": blobs(100, 0.5),
    "constant": (np.zeros((100, 2)), blobs(100)[1]),
    "alternating": (np.arange(40.0)[:, None], np.arange(40) % 2),
    "tiny": blobs(5, 0.4),
}


def resampled(name, X, y):
    return build(BUILT_IN[name], {}, DataSummary(tuple(np.bincount(y)), X.shape[1]), 0).fit_resample(X, y)


@pytest.mark.parametrize("name", sorted(BUILT_IN.keys() - {"none"}))
def test_every_sampler_keeps_each_class_where_it_has_nothing_to_do(name):
    for case, (X, y) in NOTHING_TO_DO.items():
        new_X, new_y = resampled(name, X, y)
        assert set(new_y) == {0, 1}, case
        assert np.isfinite(new_X).all(), case


def test_adasyn_grows_the_classes_that_overlap_and_leaves_the_one_that_stands_apart():
    X, y = several((100, 30, 12))
    X[y == 2] += 100
    expected = ADASYN(sampling_strategy={1: 100}, random_state=0).fit_resample(X, y)
    for ours, theirs in zip(resampled("adasyn", X, y), expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)
