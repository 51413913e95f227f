from itertools import product
from math import factorial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import logit

from automl_imb import InputError, load, read_table
from tests.support import ROOT, blobs, payments, quick, several

RELEASED = ROOT / "tests" / "stored" / "model-format-3"


def exact_shapley(model, rows, background):
    """By enumerating every set of columns, through `predict_proba` alone."""
    names, worth = list(rows.columns), {}
    own, other = rows.loc[rows.index.repeat(len(background))], pd.concat([background] * len(rows))
    for taken in product([False, True], repeat=len(names)):
        mix = pd.DataFrame(
            {name: (own if each else other)[name].array for name, each in zip(names, taken, strict=True)}
        )
        worth[taken] = logit(model.predict_proba(mix)[:, 1]).reshape(len(rows), -1).mean(axis=1)
    values = np.zeros(rows.shape)
    for taken, at in product(worth, range(len(names))):
        if not taken[at]:
            share = factorial(sum(taken)) * factorial(len(names) - sum(taken) - 1) / factorial(len(names))
            values[:, at] += share * (worth[(*taken[:at], True, *taken[at + 1 :])] - worth[taken])
    return values


@pytest.mark.parametrize("seed", range(2))
def test_values_agree_with_exact_enumeration(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.lognormal(size=(1500, 4)), columns=list("abcd")).assign(e=rng.choice(list("xyz"), 1500))
    X["b"] = X["a"] * X["b"] ** 0.1
    risk = 25 * np.log(X["a"] / X["b"]) + 2 * (X["e"] == "x") * np.log(X["c"]) - 4
    y = (rng.logistic(size=1500) < risk).astype(int)
    model = quick(classifiers=["lightgbm", "extra_trees"], features=["arithmetic"], max_trials=2, outer_cv=None)
    model.fit(X, y)
    assert len(model.made_columns_)
    exact = exact_shapley(model, X[:15], X.sample(200, random_state=seed))
    values = model.explain(X[:15]).drop(columns="base").to_numpy()
    assert np.corrcoef(values.ravel(), exact.ravel())[0, 1] > 0.98


def test_a_row_adds_up_to_its_log_odds_and_is_the_same_alone_and_after_loading(fitted):
    X = payments(30, seed=1)[0].set_axis(range(100, 130))
    values = fitted.explain(X)
    assert list(values.columns) == [*X.columns, "base"]
    assert values.index.equals(X.index)
    np.testing.assert_allclose(values.sum(axis=1), logit(fitted.predict_proba(X)[:, 0]), atol=1e-5)
    pd.testing.assert_frame_equal(fitted.explain(X[7:8]), values[7:8], atol=1e-5)
    fitted.save("model.zip")
    pd.testing.assert_frame_equal(load("model.zip").explain(X), values, atol=1e-5)


def test_the_user_picks_among_several_classes():
    X, y = several()
    model = quick(outer_cv=None).fit(X, y)
    for label in (0, 2):
        values = model.explain(X[y == label][:10], label=label)
        np.testing.assert_allclose(
            values.sum(axis=1), logit(model.predict_proba(X[y == label][:10])[:, label]), atol=1e-4
        )
        assert label == 0 or values.drop(columns="base").mean().idxmax() == f"x{label}"
    with pytest.raises(InputError, match="class"):
        model.explain(X, label="other")


def test_an_unused_column_gets_nothing_and_one_named_base_is_kept_apart():
    X, y = blobs()
    X = pd.DataFrame(X, columns=["base", "b", "c", "d"])
    model = quick(outer_cv=None, drop=["d"]).fit(X, y)
    values = model.explain(X[:20].drop(columns="d"))
    assert list(values.columns) == ["input_base", "b", "c", "d", "base"]
    assert (values["d"] == 0).all()
    assert values["base"].nunique() == 1


def test_history_counts_for_its_entity():
    model = load(ROOT / "tests" / "stored" / "model-format-4" / "timed.zip")
    X = read_table(ROOT / "tests" / "stored" / "model-format-4" / "timed-rows.csv")
    values = model.explain(X)
    assert list(values.columns) == [*X.columns, "base"]
    assert values["card"].abs().min() > 0
    chance = model.predict_frame(X)[f"probability_{model.pos_label_}"]
    np.testing.assert_allclose(values.sum(axis=1), logit(chance), atol=1e-4)


@pytest.mark.filterwarnings("ignore:.*saved under")
def test_a_released_model_needs_the_training_rows():
    model, X = load(RELEASED / "model.zip"), read_table(RELEASED / "rows.csv")
    with pytest.raises(InputError, match=r"--training \(training=\)"):
        model.explain(X)
    values = model.explain(X[:2], training=X[:8])
    np.testing.assert_allclose(values.sum(axis=1), logit(model.predict_proba(X[:2])[:, 0]), atol=1e-4)


def test_a_wide_sparse_model_says_that_it_cannot():
    X = sparse.random(100, 2500, 0.02, "csr", random_state=0)
    with pytest.raises(InputError, match="wide sparse matrix"):
        quick(outer_cv=None).fit(X, np.arange(100) % 5 == 0).explain(X)


def test_the_command_writes_the_leading_reasons_with_their_cells(fitted, command):
    X = payments(40, seed=2)[0]
    X.to_csv("rows.csv", index=False)
    fitted.save("model.zip")
    assert command("predict", "model.zip", "rows.csv", "--reasons", "2", "--out", "out.csv").status == 0
    written, cells = pd.read_csv("out.csv", dtype=str, keep_default_na=False), read_table("rows.csv").fillna("")
    for at, (_, values) in enumerate(fitted.explain(X).drop(columns="base").iterrows()):
        for rank, (name, effect) in enumerate(values.nlargest(2).items(), 1):
            found = written.loc[at, [f"reason_{rank}", f"reason_{rank}_value"]].tolist()
            assert found == ([name, cells[name].iloc[at]] if effect > 0 else ["", ""])
            assert effect <= 0 or float(written.loc[at, f"reason_{rank}_effect"]) == pytest.approx(effect, abs=1e-5)
    assert "1 or more" in command("predict", "model.zip", "rows.csv", "--reasons", "0").err
