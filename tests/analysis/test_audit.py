import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from scipy.stats import ks_2samp
from sklearn import metrics

from automl_imb import DataWarning, InputError, load
from automl_imb.metrics.bands import ks_statistic, score_bands
from automl_imb.metrics.predictions import Predictions
from tests.support import QUICK, blobs, payments, quick, several

GAINS = ["gain", "gain_low", "gain_high"]


@pytest.fixture(scope="module")
def later():
    return payments(1500, seed=5)


def test_test_rows_are_scored_and_change_nothing_else(later):
    X, y = payments()
    plain, tested = quick().fit(X, y), quick().fit(X, y, test=later)
    assert plain.test_ is None
    np.testing.assert_array_equal(tested.predict_proba(X), plain.predict_proba(X))
    pd.testing.assert_frame_equal(tested.estimate_, plain.estimate_)
    pd.testing.assert_frame_equal(tested.test_, plain.evaluate(*later))
    tested.save("model.zip")
    loaded = load("model.zip")
    pd.testing.assert_frame_equal(loaded.test_, tested.test_)
    loaded.set_objective("f1", prevalence=0.05)
    pd.testing.assert_frame_equal(loaded.test_, loaded.evaluate(*later))
    assert not any("test rows" in note for note in tested.notes_)


def test_faulty_test_rows_are_refused_and_copied_ones_are_named():
    X, y = payments()
    with pytest.raises(InputError, match=r"In the test rows: .*'amount'"):
        quick().fit(X, y, test=(X.drop(columns="amount"), y))
    with pytest.raises(InputError, match="must be a pair"):
        quick().fit(X, y, test=X)
    model = quick(outer_cv=None).fit(X[:300], y[:300], test=(X[200:], y[200:]))
    assert any(note.startswith("50% of the test rows are also training rows") for note in model.notes_)


def test_the_command_takes_a_test_file(command, later):
    for name, (X, y) in {"train.csv": payments(), "test.csv": later}.items():
        X.join(y).to_csv(name, index=False)
    result = command(
        "fit", "train.csv", "--target", "label", "--test", "test.csv", "--out", "run", *QUICK, "--no-tracking"
    )
    assert "On the test rows" in result.out
    evaluated = json.loads(command("evaluate", "run", "test.csv", "--json").out)
    assert json.loads(Path("run/summary.json").read_text())["test"]["f1"] == pytest.approx(evaluated["f1"])
    assert "On the test rows" in Path("run/report.html").read_text()
    assert 'test = "../test.csv"' in Path("run/settings.toml").read_text()


def test_slices_have_rates_and_gaps_from_the_largest(fitted, later):
    X, y = later
    table = fitted.evaluate(X, y, by="channel")
    flagged, actual = pd.Series(fitted.predict(X) == "fraud"), y == "fraud"
    expected = {
        "positive_share": actual.groupby(X["channel"]).mean(),
        "flagged_share": flagged.groupby(X["channel"]).mean(),
        "false_positive_rate": flagged[~actual].groupby(X["channel"]).mean(),
    }
    for name, values in expected.items():
        found = table.xs(name, level="metric")
        assert found["mean"].to_dict() == pytest.approx(values.to_dict())
        assert found["gap"].to_dict() == pytest.approx((values - values[X["channel"].mode()[0]]).to_dict())
    assert table.loc[("Café", "flagged_share"), "gap_high"] < 0


def test_a_gap_that_is_chance_is_covered_nine_times_in_ten():
    model = quick(outer_cv=None).fit(*blobs())
    gaps = [model.evaluate(*blobs(600, seed=seed), by=np.arange(600) < 250).loc["True"] for seed in range(1, 121)]
    covered = pd.concat(gaps).eval("gap_low <= 0 <= gap_high")
    assert 0.83 < covered.mean() < 0.97


def test_numbers_and_dates_are_cut_into_bands_even_if_the_model_dropped_them(later):
    X, y = later
    model = quick(outer_cv=None, drop=["age"]).fit(*payments())
    sizes = model.evaluate(X, y, by=["age", "day"]).xs("recall", level="metric")["rows"]
    assert sizes["age"].pop("") == X["age"].isna().sum()
    bands = sizes["age"].drop("")
    assert len(bands) == 5
    assert all(X["age"].between(*map(float, name.split(" to "))).sum() == rows for name, rows in bands.items())
    assert sizes["day"].to_dict() == X["day"].dt.strftime("%Y-%m").value_counts().to_dict()


def test_the_gain_over_another_model_is_paired(fitted, later):
    other = quick(outer_cv=None, drop=["amount", "memo"]).fit(*payments())
    table = fitted.evaluate(*later, against=other)
    ours, theirs = fitted.evaluate(*later), other.evaluate(*later)
    signs = np.where(table.index.isin(["log_loss", "brier"]), -1, 1)
    np.testing.assert_allclose(table["gain"], signs * (ours["mean"] - theirs["mean"]), atol=1e-12)
    assert table.loc["roc_auc", "gain_low"] > 0
    same = fitted.evaluate(*later, against=fitted).loc["roc_auc"]
    assert same["gain"] == 0
    assert same["gain_high"] - same["gain_low"] < (same["high"] - same["low"]) / 3


def test_scores_of_any_scale_are_compared_at_the_same_number_of_flags(fitted, later):
    X, y = later
    proba = fitted.predict_proba(X)
    for own in (proba, proba[:, 0], fitted.predict_frame(X)):
        np.testing.assert_allclose(fitted.evaluate(X, y, against=own)["gain"], 0, atol=1e-9)
    points = fitted.evaluate(X.assign(points=600 + 20 * logit(proba[:, 0])), y, against="points")
    assert points.loc[["log_loss", "brier"], GAINS].isna().all(axis=None)
    np.testing.assert_allclose(points["gain"].dropna(), 0, atol=1e-9)
    by_amount = fitted.evaluate(X, y, against="amount").loc["average_precision", "other"]
    assert by_amount == pytest.approx(metrics.average_precision_score(y == "fraud", X["amount"]))
    with pytest.warns(DataWarning, match="negate them"):
        fitted.evaluate(X, y, against=-X["amount"])


def test_a_rival_that_cannot_be_compared_is_refused(fitted, later):
    with pytest.raises(InputError, match="Every row needs a score"):
        fitted.evaluate(*later, against="age")
    with pytest.raises(InputError, match="same positive"):
        fitted.evaluate(*later, against=quick(outer_cv=None, pos_label="ok").fit(*payments()))
    X, y = several()
    with pytest.raises(InputError, match="a probability for each class"):
        quick(outer_cv=None).fit(X, y).evaluate(X, y, against=X[:, 0])


@pytest.mark.parametrize("seed", range(5))
def test_bands_and_ks_agree_with_plain_counts(seed):
    rng = np.random.default_rng(seed)
    chance = rng.beta(1, 8, 2000).round(2 + seed)
    y = (rng.random(2000) < chance).astype(int)
    predictions = Predictions(y, np.c_[1 - chance, chance], np.ones(2000), 1)
    assert ks_statistic(predictions) == pytest.approx(ks_2samp(chance[y == 1], chance[y == 0]).statistic)
    bands = score_bands(predictions)
    assert bands["rows"].sum() == 2000
    for band in bands.itertuples():
        within = (chance >= band.least) & (chance <= band.most)
        assert (band.rows, band.observed, band.expected) == pytest.approx(
            (within.sum(), y[within].sum(), chance[within].sum())
        )
        assert band.caught == pytest.approx(y[chance >= band.least].sum() / y.sum())


def test_the_command_writes_a_page_in_which_users_text_stays_text(fitted, later, command):
    X, y = later
    X.assign(region=np.where(X["new"], "<script>a</script>", "north")).join(y).to_csv("later.csv", index=False)
    fitted.save("model.zip")
    options = ["--by", "Region", "--by", "age", "--against", "model.zip", "--report", "page.html"]
    result = command("evaluate", "model.zip", "later.csv", *options)
    assert "and their gap from 'north'" in result.out
    page = Path("page.html").read_text()
    headings = ["Results", "Against the other model", "Score bands", "By region", "By age", "The model"]
    assert re.findall("<h2>(.*)</h2>", page) == headings
    assert "<script>" not in page
    assert not re.search(r"\bnan\b", re.sub(r'src="[^"]*"', "", page))
    assert set(json.loads(command("evaluate", "model.zip", "later.csv", *options, "--json").out)) == {"region", "age"}
    assert "neither a model nor a column" in command("evaluate", "model.zip", "later.csv", "--against", "old").err


def test_a_page_can_be_written_for_rows_without_positives(fitted, later):
    X, y = later
    fitted.evaluate(X[y == "ok"], y[y == "ok"], by="new", report="page.html")
    assert not re.search(r"\bnan\b", Path("page.html").read_text())


@pytest.mark.parametrize("top", [None, 200])
def test_a_rivals_ties_are_shared_whatever_the_order_of_the_rows(fitted, later, top):
    X, y = later
    rule = (X["amount"] > 60).astype(float)
    for order in (y.sort_values().index, y.sort_values(ascending=False).index):
        table = fitted.evaluate(X.loc[order], y[order], against=rule[order], top=top)
        assert table.loc["precision", "other"] == pytest.approx((y[rule == 1] == "fraud").mean(), abs=0.06)


def test_rows_without_a_label_take_up_a_rivals_capacity_too(fitted, later):
    X, y = later
    with pytest.warns(DataWarning, match="no label"):
        table = fitted.evaluate(X, y.mask(y.index % 2 == 0), against=fitted.predict_proba(X)[:, 0], top=40)
    np.testing.assert_allclose(table["gain"].dropna(), 0, atol=1e-9)


def test_a_rivals_columns_go_by_their_classes():
    X, y = several()
    model = quick(outer_cv=None).fit(X, y)
    table = model.evaluate(X, y, against=pd.DataFrame(model.predict_proba(X)).iloc[:, ::-1])
    assert table.loc["roc_auc", "gain"] == pytest.approx(0)


def test_no_row_is_lost_between_slices(fitted, later):
    sizes = fitted.evaluate(*later, by=1.7e15 + np.arange(1500)).xs("recall", level="metric")["rows"]
    assert sizes.tolist() == [300] * 5
    with pytest.raises(InputError, match="names of columns"):
        fitted.evaluate(*later, by=[later[0]["new"], later[0]["age"]])


def test_test_rows_need_their_entities_before_the_search_begins():
    X, y = payments()
    with pytest.raises(InputError, match=r"In the test rows: .*'shop'"):
        quick(entities=["shop"]).fit(X, y, time="day", test=(X.drop(columns="shop"), y))
