"""The probabilities, the rule and the estimate are those of the rows that the model will meet."""

import os
import signal

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import RandomOverSampler
from sklearn import metrics
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import GroupKFold

from automl_imb import ClassifierSpec, Cost, InputError, RecallAtFPR, SamplerSpec, TopK, load
from automl_imb.folds.plan import make_plan
from automl_imb.nested.finish import Finisher
from automl_imb.schema.preparing import prepare
from tests.support import blobs, quick

LATER = blobs(20_000, 0.1, seed=1)


def cells(rows, seed):
    """Twelve different rows, with risks from 1% to 30%."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.choice(list("abcd"), rows), "b": rng.choice(list("xyz"), rows)})
    risk = X["a"].map({"a": 0.01, "b": 0.03, "c": 0.06, "d": 0.1}) * X["b"].map({"x": 1, "y": 2, "z": 3})
    return X, (rng.random(rows) < risk).astype(int), risk


def test_an_oversampled_table_gives_the_original_rate():
    model = quick("f1").fit(*RandomOverSampler(random_state=0).fit_resample(*blobs(1500, 0.1)))
    assert model.predict_proba(LATER[0])[:, 1].mean() == pytest.approx(0.1, abs=0.015)
    assert model.estimate_.loc["f1", "mean"] == pytest.approx(model.score(*LATER), abs=0.06)


@pytest.mark.parametrize("seed", range(4))
def test_copies_of_every_class_leave_the_class_shares_alone(seed):
    rng = np.random.default_rng(seed)
    X = rng.zipf(1.7, (1500, 4 + seed)) % 12
    y = rng.random(1500) < 0.1
    rows = np.arange(1500).repeat(rng.integers(2 - seed % 2, 3 + seed % 2, 1500))
    assert prepare(X[rows], y[rows], []).original_shares is None


def test_in_a_case_control_table_the_positive_class_is_the_one_that_is_rare_in_use():
    X, y = blobs(1000, 0.6)
    assert quick().fit(X, y, sample_weight=np.where(y, 1, 20.5)).pos_label_ == 1
    with pytest.raises(InputError, match="pos_label"):
        quick(prevalence=0.1).fit(X, y)


def test_a_table_of_counts_gives_the_probabilities_of_its_rows():
    X, y, risk = cells(20_000, 0)
    table = X.assign(y=y).value_counts().reset_index()
    model = quick(classifiers=["lightgbm"], outer_cv=None).fit(
        table[["a", "b"]], table["y"], sample_weight=table["count"]
    )
    assert np.abs(model.predict_proba(X)[:, 1] - risk).max() < 0.03


@pytest.mark.parametrize("seed", range(3))
def test_a_bound_is_kept_and_the_estimate_holds_where_many_rows_are_equal(seed):
    model = quick(ensemble=False).fit(*cells(3000, seed)[:2])
    X, y, _ = cells(20_000, 9)
    for objective, bounded in ((TopK(0.12), slice(None)), (RecallAtFPR(0.1), y == 0)):
        flagged = model.set_objective(objective).predict(X)
        assert 0 < flagged[bounded].mean() <= next(iter(vars(objective).values()))
        assert model.estimate_.loc["recall", "mean"] == pytest.approx(flagged[y == 1].mean(), abs=0.06)


@pytest.mark.parametrize("drop", [None, ["loss"]])
def test_a_cost_that_gives_the_label_away_is_refused(drop):
    X, y = blobs(1000)
    with pytest.raises(InputError, match="The cost 'loss' cannot be known"):
        quick(Cost(5, "loss"), drop=drop).fit(pd.DataFrame(X).assign(loss=y * np.exp(X[:, 1])), y)


@pytest.mark.parametrize(
    "again",
    [
        lambda X, rng: X.astype(np.float32).astype(float),
        lambda X, rng: X.round(4),
        lambda X, rng: X.assign(item=rng.integers(50, size=len(X)), quantity=rng.integers(9, size=len(X))),
    ],
)
def test_copies_that_were_rounded_or_joined_to_other_rows_share_a_fold(again):
    X, y = blobs(500)
    X = pd.DataFrame(X).assign(item=np.arange(500) % 50, quantity=np.arange(500) % 9)
    groups = prepare(pd.concat([X, again(X, np.random.default_rng(0))]), np.tile(y, 2), []).groups
    np.testing.assert_array_equal(groups[:500], groups[500:])


def test_scikit_learns_metrics_are_of_the_positive_class_or_are_refused():
    X, y = blobs(600)
    model = quick(metrics.f1_score).fit(X, 1 - y)
    assert model.score(X, 1 - y) == pytest.approx(metrics.f1_score(1 - y, model.predict(X), pos_label=0))
    with pytest.raises(InputError, match="pos_label=0 in make_scorer"):
        quick(metrics.get_scorer("f1")).fit(X, 1 - y)
    assert quick(metrics.make_scorer(metrics.f1_score, pos_label=0)).fit(X, 1 - y).threshold_ == model.threshold_
    model.save("model.zip")
    with pytest.raises(InputError, match="not in its file"):
        load("model.zip").score(X, 1 - y)


def test_inner_folds_keep_together_what_listed_outer_folds_do():
    X, y = blobs(600)
    groups = np.arange(600) % 40
    plan = make_plan(prepare(X, y, []), list(GroupKFold(3).split(X, y, groups)), "auto", 0, 0, [])
    assert len(plan.scopes) == 4
    assert not any(set(groups[split.train]) & set(groups[split.held_out]) for split in plan.splits)


def test_a_builder_that_returns_one_object_carries_nothing_between_folds():
    forest = ExtraTreesClassifier(20, warm_start=True)
    model = quick(classifiers=[ClassifierSpec("same", lambda: forest)]).fit(*blobs(400, 0.3, gap=0))
    assert model.estimate_.loc["roc_auc", "mean"] < 0.6


def test_a_step_whose_code_cannot_be_written_does_not_cost_the_model():
    class Hiding(BaseEstimator):
        def __init__(self, ratio=0.5):
            self._ratio = ratio

        def fit_resample(self, X, y):
            return X, y

    assert quick(samplers=[SamplerSpec("hiding", Hiding)]).fit(*blobs()).score(*LATER) > 0.7


def test_one_ctrl_c_while_the_model_is_being_finished_does_not_lose_it(monkeypatch):
    assess = Finisher.assess

    def interrupted(*arguments):
        os.kill(os.getpid(), signal.SIGINT)
        return assess(*arguments)

    monkeypatch.setattr(Finisher, "assess", interrupted)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert quick().fit(*blobs()).score(*LATER) > 0.7
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, earlier)
