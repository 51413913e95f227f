import numpy as np
import pandas as pd
import pytest

from automl_imb import Cost, InputError, read_table
from automl_imb.reading import parquet
from tests.support import blobs, payments, quick


@pytest.fixture(scope="module")
def costed():
    return quick(Cost(20, "amount"), outer_cv=None).fit(*payments())


def leading(priority, periods, top):
    return priority.index.isin(priority.sort_values(ascending=False).groupby(periods).head(top).index)


@pytest.mark.parametrize("per", [None, "day", "week", "month", "channel"])
def test_each_period_flags_its_likeliest_rows(fitted, per):
    X = payments(900, seed=1)[0]
    calendar = {name: X["day"].dt.to_period(name[0].upper()) for name in ("day", "week", "month")}
    periods = (calendar | {None: X.index * 0, "channel": X["channel"]})[per]
    answers = fitted.predict_frame(X, top=2, per=per)
    expected = leading(answers["probability_fraud"], pd.Series(periods), 2)
    np.testing.assert_array_equal(answers["prediction"] == "fraud", expected)
    np.testing.assert_array_equal(answers["rank"] <= 2, expected)


def test_days_are_those_of_the_models_time_on_its_own_clock():
    X, y = blobs(600)
    times = pd.date_range("2024-03-01", periods=600, freq="h", tz="Asia/Tokyo")
    X = pd.DataFrame(X).add_prefix("v").assign(at=times, born=times[::-1] - pd.Timedelta(days=900, hours=5))
    model = quick(outer_cv=None).fit(X, y, time="at")
    for time, column in ((None, "at"), ("born", "born")):
        flags = model.predict_frame(X, top=1, per="day", time=time)["prediction"]
        assert (flags.groupby(X[column].dt.date).sum() == 1).all()


def test_with_costs_rows_go_by_expected_loss_and_the_savings_are_counted(costed):
    X, y = payments(900, seed=1)
    loss = pd.Series(costed.predict_proba(X)[:, 0]) * X["amount"]
    flagged = leading(loss, X["day"].dt.month, 5)
    answers = costed.predict_frame(X, top=5, per="month")
    np.testing.assert_allclose(answers["expected_loss"], loss)
    np.testing.assert_array_equal(answers["prediction"] == "fraud", flagged)
    table = costed.evaluate(X, y, top=5, per="month", against="amount")
    assert table.loc["precision", "mean"] == pytest.approx((y[flagged] == "fraud").mean())
    for rows, column in ((flagged, "mean"), (leading(X["amount"], X["day"].dt.month, 5), "other")):
        saved = X["amount"][rows & (y == "fraud")].sum() - 20 * (y[rows] == "ok").sum()
        assert table.loc["savings", column] == pytest.approx(saved)
    assert table.loc["savings", "low"] < table.loc["savings", "mean"] < table.loc["savings", "high"]


def test_the_command_ranks_over_the_whole_file(costed, command, monkeypatch):
    monkeypatch.setattr(parquet, "CHUNK_ROWS", 110)
    payments(900, seed=1)[0].assign(rank=range(900)).to_parquet("rows.parquet")
    costed.save("model.zip")
    options = ["--top", "3", "--per", "week", "--id", "rank", "--out", "out.csv"]
    assert command("predict", "model.zip", "rows.parquet", *options).status == 0
    expected = costed.predict_frame(read_table("rows.parquet"), top=3, per="week").reset_index(drop=True)
    pd.testing.assert_frame_equal(
        pd.read_csv("out.csv", index_col="input_rank"), expected, check_names=False, check_index_type=False
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"top": 0}, "1 or more"),
        ({"top": 0.5}, "whole number"),
        ({"per": "day"}, "need --top"),
        ({"top": 1, "per": "day"}, "Name the column of dates"),
        ({"top": 1, "per": "fortnight"}, "fortnight"),
    ],
)
def test_a_capacity_that_makes_no_sense_is_refused(options, words):
    X, y = blobs()
    with pytest.raises(InputError, match=words):
        quick(outer_cv=None).fit(X, y).predict_frame(X, **options)
