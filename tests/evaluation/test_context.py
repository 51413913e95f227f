"""What a plugin's fit is told. The spies record each row's number, which is the first column's value."""

import pickle
import time
import uuid
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import VarianceThreshold
from sklearn.linear_model import LogisticRegression

from automl_imb import ClassifierSpec, SelectorSpec, Start
from automl_imb.contract.specs import VIEWS
from tests.support import payments, quick

ROWS = 900


def spy_on(X, y, fit=(), spec=(), **settings):
    """What each fit of a spying classifier was given, and the rows that it was then asked to score."""

    class Spy(LogisticRegression):
        def fit(self, X, y, sample_weight=None, context=None):
            fields = ("columns", "validation", "validation_weights", "set_aside", "folds", "groups", "time", "threads")
            left = context.deadline and context.deadline - time.monotonic()
            self.seen_ = {name: getattr(context, name) for name in fields}
            self.seen_ |= {"X": X, "y": y, "weights": sample_weight, "left": left}
            return super().fit(np.nan_to_num(X), y)

        def decision_function(self, X):
            Path(f"{uuid.uuid4()}.spy").write_bytes(pickle.dumps(self.seen_ | {"scored": X}))
            return super().decision_function(np.nan_to_num(X))

    spy = ClassifierSpec("spy", Spy, **{"view": "native"} | dict(spec))
    quick(classifiers=[spy], **{"outer_cv": None} | settings).fit(X, y, **dict(fit))
    seen = [SimpleNamespace(**pickle.loads(each.read_bytes())) for each in Path().glob("*.spy")]
    assert seen
    return seen


def numbered(seed=0, share=0.2):
    rng = np.random.default_rng(seed)
    y = (rng.random(ROWS) < share).astype(int)
    return pd.DataFrame({"row": np.arange(ROWS) + 0.25, "x": rng.normal(size=ROWS) + y}), y


def rows(X):
    return X[:, 0].astype(int)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("roles", [(), ("groups",), ("time",), ("groups", "time")])
def test_validation_rows_and_folds_respect_groups_and_time_and_are_never_the_scored_rows(roles, seed):
    X, y = numbered(seed)
    rng = np.random.default_rng(seed)
    given = {"time": rng.permutation(ROWS) // 2}
    given["groups"] = given["time"] // 3 if "time" in roles else rng.integers(0, 150, ROWS)
    seen = spy_on(X, y, {name: given[name] for name in roles}, keep=["row"])
    for fit in (each for each in seen if len(each.scored) < ROWS / 2):
        trained, watched = rows(fit.X), rows(fit.validation[0])
        assert not set(watched) & set(trained)
        assert not set(watched) & set(rows(fit.scored))
        assert 0.05 < len(watched) / len(trained) < 0.25
        np.testing.assert_array_equal(fit.validation[1], y[watched])
        assert set(watched) <= set(rows(fit.set_aside[0])) - set(trained)
        assert len(fit.folds) == 5
        for before, after in [(trained, watched), *((trained[train], trained[held]) for train, held in fit.folds)]:
            assert not set(before) & set(after)
            assert "groups" not in roles or not set(given["groups"][before]) & set(given["groups"][after])
            assert "time" not in roles or given["time"][before].max() < given["time"][after].min()
        assert (fit.groups is None, fit.time is None) == ("groups" not in roles, "time" not in roles)
        if "time" in roles:
            np.testing.assert_array_equal(fit.time, given["time"][trained])


@pytest.mark.parametrize("sampler", ["random_over", "smote"])
def test_validation_rows_are_cut_before_sampling_and_weighted_like_the_sampled_rows(sampler):
    for fit in spy_on(*numbered(share=0.1), {"groups": np.arange(ROWS) // 3}, samplers=[sampler], keep=["row"]):
        X, y = fit.validation
        assert y.mean() < 0.16
        assert np.average(y, weights=fit.validation_weights) == pytest.approx(fit.y.mean())
        assert not set(map(bytes, X)) & set(map(bytes, fit.X))
        assert len(fit.groups) == len(fit.X)
        for train, held in fit.folds:
            assert not set(map(bytes, fit.X[train])) & set(map(bytes, fit.X[held]))
            assert not set(fit.groups[train]) & set(fit.groups[held])


def test_a_spec_that_wants_no_validation_trains_on_every_row():
    seen = spy_on(*numbered(), spec={"validation": False})
    assert {(len(fit.X), fit.validation) for fit in seen} == {(720, None)}


@pytest.mark.parametrize("view", VIEWS)
def test_every_column_of_every_view_has_its_own_name(view):
    X, y = payments()
    X["price"] = X["shop"].str[5:].astype(int) + np.random.default_rng(0).lognormal(0, 1, len(X))
    for fit in spy_on(X, y, spec={"starts": [Start({"view": view})]}):
        assert len(set(fit.columns)) == len(fit.columns) == fit.X.shape[1]
        assert fit.columns[:2] == ("amount", "age")
        named = dict(zip(fit.columns, fit.X.T, strict=True))
        if view == "coded":
            assert set(named["shop"]) <= set(range(40))
            assert len(set(named["shop"])) > 35
        elif view == "native":
            assert set(named["price"]) <= set(X["price"])
            assert "shop: deviation 1 from its usual numbers" in named
        else:
            assert np.average(named["channel is Web"], weights=fit.y == 0) > 0.4
            assert np.average(named["channel is Web"], weights=fit.y == 1) < 0.3
            assert named["age is missing"].mean() == pytest.approx(0.1, abs=0.04)


def test_a_selector_is_told_the_names_and_the_classifier_those_that_were_kept():
    class ByName(VarianceThreshold):
        def fit(self, X, y, context=None):
            return super().fit(X * [name == "x" for name in context.columns])

    for fit in spy_on(*numbered(), selectors=[SelectorSpec("by name", ByName)], keep=["row"]):
        assert fit.columns == ("x",)
        assert fit.validation[0].shape[1] == 1


@pytest.mark.parametrize("budget", [None, 500])
def test_the_deadline_lies_within_the_budget(budget):
    for fit in spy_on(*numbered(), time_budget=budget):
        assert fit.left is None if budget is None else 300 < fit.left < 500
        assert fit.threads == 1
