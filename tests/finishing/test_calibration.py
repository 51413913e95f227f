import numpy as np
import pytest
from scipy.special import log_expit, softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.svm import LinearSVC

from automl_imb.finishing.calibration import calibrate
from automl_imb.finishing.ensemble import ensemble_weights, pool, sharpened, sharpening
from tests.support import blobs


@pytest.mark.parametrize("gap", [1, 10])
def test_two_classes_match_scikit_learns_sigmoid(gap):
    X, y = blobs(gap=gap)
    svm = LinearSVC().fit(X, y)
    scores = svm.decision_function(X)[:, None]
    expected = CalibratedClassifierCV(FrozenEstimator(svm)).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(np.exp(calibrate(scores, y, np.ones(300)).log_proba(scores)).T, expected, atol=3e-3)


def test_several_classes_recover_a_distortion():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(20_000, 3)) * 1.5 + [2, 0, -2]
    y, scores = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1), 3 * logits + [-5, 0, 5]
    found = np.exp(calibrate(scores, y, np.ones(len(y))).log_proba(scores)).T
    assert np.abs(found - softmax(logits, axis=1)).mean() < 0.005


@pytest.mark.parametrize("scores", [np.zeros(300), -blobs()[0][:, 0]])
def test_constant_or_reversed_scores_give_the_prior(scores):
    found = np.exp(calibrate(scores[:, None], blobs()[1], np.ones(300)).log_proba(scores[:, None]))[1]
    np.testing.assert_allclose(found, 0.12, atol=0.015)


def weights_for(rows, noises, seed):
    X, y = blobs(rows, 0.1, 2, len(noises) + 1, seed)
    odds = 2 * (X[:, 0] + X[:, 1:].T * np.array(noises)[:, None]) - 4.2
    return ensemble_weights(
        np.stack([log_expit(-odds), log_expit(odds)], axis=1), y, np.ones(rows), np.ones(len(noises))
    )


def test_many_positives_pick_the_best_member_and_fifteen_spread_over_equals():
    assert weights_for(15_000, [0, 1, 1, 1], 0)[0] > 0.8
    assert max(weights_for(150, [0.5] * 6, seed).max() for seed in range(10)) < 0.5


@pytest.mark.parametrize("shares", [[0.95, 0.05], [0.7, 0.25, 0.05]])
def test_sharpening_undoes_timidity_and_leaves_the_cut_at_the_prior(shares):
    rng = np.random.default_rng(0)
    y = rng.choice(len(shares), 20_000, p=shares)
    evidence, prior = 1.5 * (rng.normal(size=(len(y), len(shares))) + 1.5 * np.eye(len(shares))[y]), np.bincount(y)
    right, timid = (softmax(power * evidence + np.log(prior), axis=1) for power in (1, 0.7))
    found = sharpened(timid, sharpening(timid, y, np.ones(len(y))))
    assert np.abs(found - right).mean() < 0.2 * np.abs(timid - right).mean()
    assert np.mean((found / prior).argmax(axis=1) == (timid / prior).argmax(axis=1)) > 0.995


def test_members_that_disagree_keep_their_mean_probability_when_their_log_odds_are_pooled():
    rng = np.random.default_rng(0)
    y = (rng.random(20_000) < 0.05).astype(int)
    # Each member sees the same signal through noise of its own, and is calibrated.
    signal = 1.5 * y + rng.normal(size=len(y))
    log_odds = [0.75 * (signal + rng.normal(size=len(y)) - 0.75) + np.log(0.05 / 0.95) for _ in range(4)]
    pooled = pool((0.25, -np.logaddexp(0, [each, -each])) for each in log_odds)
    assert pooled[:, 1].mean() < 0.045
    found = sharpened(pooled, sharpening(pooled, y, np.ones(len(y)), np.array([0.95, 0.05])))
    assert found[:, 1].mean() == pytest.approx(y.mean(), abs=0.0025)
