import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from automl_imb import DataWarning, InputError, load, read_table
from automl_imb.reading import parquet
from tests.support import ROOT, blobs, payments, quick


def drifted(model, X):
    table = model.drift(X)
    return set(table.index[table["drifted"]])


@pytest.mark.parametrize("rows", [1, 10, 200, 5000])
def test_rows_like_the_training_rows_seldom_raise_an_alarm(fitted, rows):
    X = payments(20_000, seed=1)[0]
    assert sum(bool(drifted(fitted, X.sample(rows, random_state=seed))) for seed in range(20)) <= 1


def test_ids_that_are_mostly_new_are_no_drift():
    rng = np.random.default_rng(0)
    X, y = blobs(4000)
    X = pd.DataFrame(X).add_prefix("v").assign(shop=[f"s{each}" for each in rng.zipf(1.3, 4000)])
    table = quick(outer_cv=None).fit(X[:2000], y[:2000]).drift(X[2000:])
    assert not table["drifted"].any()
    assert table.loc["shop", "unknown_now"] > 0.1


@pytest.mark.parametrize(
    ("column", "spoil", "words"),
    [
        ("age", lambda cells: cells * np.nan, "is missing in 100% of the rows"),
        ("memo", lambda cells: cells.str[:0], "is missing in 100% of the rows"),
        ("amount", lambda cells: cells * 100, "is above"),
        ("amount", lambda cells: cells / 100, "is above"),
        ("channel", lambda cells: cells.mask(cells.index < 30, "App"), "has a new value in 10% of the rows"),
        ("channel", lambda cells: cells.mask(cells.index < 200, "Café"), "is 'Café'"),
        ("day", lambda cells: cells + pd.Timedelta(days=400), "is after 2024-12"),
    ],
)
def test_a_changed_column_leads_the_table(fitted, column, spoil, words):
    X = payments(300, seed=2)[0]
    table = fitted.drift(X.assign(**{column: spoil(X[column])}))
    assert set(table.index[table["drifted"]]) - {"prediction"} == {column} == {table.index[0]}
    assert words in table.loc[column, "change"]


def test_changes_are_ranked_by_how_much_the_model_depends_on_them():
    X, y = blobs(1000)
    table = quick(outer_cv=None).fit(X[:, ::-1], y).drift(blobs(1000, seed=1)[0][:, ::-1] + [3, 0, 0, 1])
    assert list(table.index[table["drifted"]]) == ["x3", "x0", "prediction"]


def test_scores_can_drift_while_every_column_stays():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 2))
    model = quick(outer_cv=None).fit(X, X.sum(axis=1) + rng.normal(size=3000) > 2)
    assert drifted(model, X[:, [0, 0]] * [1, -1]) == {"prediction"}


@pytest.mark.parametrize("share", [0.02, 0.1, 0.3])
def test_the_new_prevalence_is_found_without_labels(share):
    model = quick(outer_cv=None).fit(*blobs(5000, 0.1, gap=2.5))
    X = blobs(5000, share, gap=2.5, seed=1)[0]
    totals = model.drift(X).attrs
    assert totals["prevalence_now"] == pytest.approx(share, abs=0.012)
    assert totals["prevalence_low"] < totals["prevalence_now"] < totals["prevalence_high"]
    assert totals["flagged_now"] == pytest.approx(model.predict(X).mean())


def test_a_model_of_sampled_rows_expects_the_prevalence_in_use():
    model = quick(outer_cv=None, pos_label=1, prevalence=0.02).fit(*blobs(3000, 0.4, gap=2))
    assert not drifted(model, blobs(3000, 0.02, gap=2, seed=1)[0])
    assert drifted(model, blobs(3000, 0.4, gap=2, seed=1)[0]) == {"x0", "prediction"}


def test_time_moving_on_is_no_drift():
    X, y = blobs(2000)
    X = pd.DataFrame(X).add_prefix("v").assign(at=pd.date_range("2024-01-01", periods=2000, freq="h"))
    assert not drifted(quick(outer_cv=None).fit(X[:1900], y[:1900], time="at"), X[1900:])


@pytest.mark.filterwarnings("ignore:.*saved under")
def test_a_released_model_needs_the_training_rows():
    folder = ROOT / "tests" / "stored" / "model-format-3"
    model, X = load(folder / "model.zip"), read_table(folder / "rows.csv")
    with pytest.raises(InputError, match=r"--training \(training=\)"):
        model.drift(X)
    with pytest.warns(DataWarning, match="share flagged is unknown"):  # Its costs are in that column.
        assert model.drift(X.assign(amount=""), training=X[:12]).loc["amount", "drifted"]


def test_the_command_streams_and_its_status_says_whether_anything_drifted(fitted, command, monkeypatch):
    monkeypatch.setattr(parquet, "CHUNK_ROWS", 110)
    X = payments(500, seed=3)[0]
    X.to_csv("same.csv", index=False)
    X.assign(channel="<b>App</b>").to_parquet("changed.parquet")
    fitted.save("model.zip")
    assert command("drift", "model.zip", "same.csv").status == 0
    result = command("drift", "model.zip", "changed.parquet", "--json", "--report", "drift.html")
    assert result.status == 1
    sizes = {name: row["size"] for name, row in json.loads(result.out)["columns"].items()}
    assert sizes == pytest.approx(fitted.drift(read_table("changed.parquet"))["size"].to_dict())
    assert "1 of 7 columns drifted" in Path("drift.html").read_text()
    assert command("drift", "model.zip", "same.csv", "--report", "same.csv").status == 2


def test_the_training_rows_have_not_drifted_from_themselves():
    X, y = blobs(1200)
    X = pd.DataFrame(X).add_prefix("v").assign(shop=[f"s{each}" for each in np.random.default_rng(0).zipf(1.3, 1200)])
    assert not drifted(quick(outer_cv=None).fit(X, y), X) - {"prediction"}


def test_groups_count_only_where_their_rows_are_alike():
    def rows(seed):
        X, y = blobs(1200, seed=seed)
        X[:, 3] += 3 * np.random.default_rng(seed).normal(size=8).repeat(150)
        return X, y

    model = quick(outer_cv=None).fit(*rows(0), groups=np.arange(1200) // 150)
    assert drifted(model, rows(1)[0] + [0, np.nan, 9, 0]) - {"prediction"} == {"x1", "x2"}
    assert sum("x3" in drifted(model, rows(seed)[0]) for seed in range(2, 12)) <= 1


@pytest.mark.parametrize("weight", [1, 10])
def test_the_prevalences_interval_covers_the_truth_whatever_the_training_weights(weight):
    covered = 0
    for seed in range(20):
        X, y = blobs(800, 0.15, seed=seed)
        model = quick(outer_cv=None).fit(X, y, sample_weight=np.where(y, 1, weight))
        totals = model.drift(blobs(5000, 0.08, seed=100 + seed)[0]).attrs
        covered += totals["prevalence_low"] <= 0.08 <= totals["prevalence_high"]
    assert covered >= 15
