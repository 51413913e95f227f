import errno
import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from automl_imb import load
from automl_imb.scheduling.run_folder import lock_folder
from tests.support import QUICK, payments

FIT = ["fit", "train.csv", "--target", "Label", "--out", "run", "--no-tracking", *QUICK]


@pytest.fixture(autouse=True)
def _tables():
    for name, seed in (("train.csv", 0), ("later.csv", 1)):
        table = pd.concat(payments(200, seed), axis=1).drop(columns="memo")
        table.assign(ref=[f"00{row}" for row in range(200)]).to_csv(name, index=False)


def test_fit_predict_and_evaluate(command):
    fit = command(*FIT, "--json")
    summary = json.loads(fit.out)
    assert summary == json.loads(Path("run/summary.json").read_text())
    assert set(summary["estimate"]["roc_auc"]) == {"mean", "low", "high"}
    assert len(pd.read_csv("run/leaderboard.csv")) == 2

    later = pd.read_csv("later.csv", keep_default_na=False, dtype=str)
    assert command("predict", "run/model.zip", "later.csv", "--out", "out.csv", "--id", "ref").status == 0
    out = pd.read_csv("out.csv", dtype={"ref": str})
    assert list(out.columns) == ["ref", "prediction", "probability_fraud", "probability_ok"]
    assert out["ref"].tolist() == later["ref"].tolist()
    np.testing.assert_allclose(out.iloc[:, 2:], load("run/model.zip").predict_proba(payments(200, 1)[0]))
    assert ((out["prediction"] == "fraud") == (out["probability_fraud"] >= summary["threshold"])).all()

    table = json.loads(command("evaluate", "run", "later.csv", "--json").out)
    assert table["accuracy"]["mean"] == pytest.approx((out["prediction"] == later["label"]).mean())


def test_the_printed_summary_and_the_report_keep_users_text_as_text(command):
    table = pd.read_csv("train.csv").replace({"fraud": "=<script>alert(1)</script>"})
    table.assign(**{"<b>\x1b[2J": 1}).to_csv("train.csv", index=False)
    out = command(*FIT).out
    assert re.search(r"\* balanced_accuracy +0\.\d{3} +0\.\d{3} to 0\.\d{3}", out)
    assert "\x1b" not in out
    page = Path("run/report.html").read_text()
    assert "=&lt;script&gt;" in page
    assert not re.search("<script>alert|<b>.x1b|https?://", page)
    assert "'=<script>" in command("predict", "run", "later.csv").out


def test_the_decision_can_change_at_predict(command):
    command(*FIT, "--cost", "5:amount")
    assert load("run/model.zip").estimate_.index[-1] == "cost"
    out = pd.read_csv(io.StringIO(command("predict", "run", "later.csv", "--cost", "1:3", "--prevalence", "0.3").out))
    assert ((out["prediction"] == "fraud") == (out["probability_fraud"] >= 0.25)).all()
    assert out["probability_fraud"].mean() > 0.2


def test_groups_time_and_weights_come_from_columns(command):
    summary = json.loads(command(*FIT, "--group", "shop", "--time", "day", "--weight", "amount", "--json").out)
    assert summary["data"]["splits"] == "forward in time"
    columns = {column.name: column.kind for column in load("run/model.zip").model_.schema.columns}
    assert columns == {"age": "number", "channel": "category", "new": "number", "day": "clock"}


def test_a_time_gap_takes_a_unit(command):
    def estimate(*options):
        return json.loads(command(*FIT, "--time", "day", *options, "--json").out)["estimate"]

    week = estimate("--time-gap", "7d", "--out", "a")
    assert week == estimate("--time-gap", 7 * 86_400, "--out", "b") != estimate("--out", "c")
    assert json.loads(command("fit", "--config", "a/settings.toml", "--json").out)["estimate"] == week
    assert "such as '7d'" in command(*FIT, "--time", "day", "--time-gap", "7m").err
    assert "holds plain numbers" in command(*FIT, "--time", "amount", "--time-gap", "7d").err


def test_evaluate_by_a_column_scores_each_of_its_values_apart(command):
    command(*FIT)
    later = pd.read_csv("later.csv", keep_default_na=False)
    right = load("run/model.zip").predict(later) == later["label"]
    tables = json.loads(command("evaluate", "run", "later.csv", "--by", "channel", "--json").out)
    found = {value: table["accuracy"]["mean"] for value, table in tables.items()}
    assert found == pytest.approx(right.groupby(later["channel"]).mean().to_dict())
    assert (
        f"On {later['new'].sum()} rows where new is 'True'"
        in command("evaluate", "run", "later.csv", "--by", "new").out
    )
    assert command("evaluate", "run", "later.csv", "--by", "shop", "--group", "shop").status == 0
    assert "--by" in command("evaluate", "run", "later.csv", "--group", "new").err


def test_a_files_own_weights_and_notes_reach_the_fit(command):
    rows = "".join(
        f"{row % 7},{row % 5},{'yes' if row % 4 == 0 else 'no'}" + ",{3}" * (row % 4 == 0) + "\n" for row in range(80)
    )
    Path("a.arff").write_text(
        f"@relation r\n@attribute a real\n@attribute b real\n@attribute y {{no,yes}}\n@data\n{rows}"
    )
    summary = json.loads(command("fit", "a.arff", "--target", "y", "--no-tracking", *QUICK, "--json").out)
    assert summary["threshold"] == pytest.approx(0.5)
    Path("train.csv").write_text("Payments of 2024\n" + Path("train.csv").read_text())
    assert "Payments of 2024" in command(*FIT).out


def test_a_later_file_in_another_spelling_predicts_the_same_and_a_bad_cell_is_named(command):
    command(*FIT)
    X = payments(200, 1)[0].rename(columns=str.upper)
    X.to_csv("german.csv", sep=";", decimal=",", date_format="%d.%m.%Y", encoding="cp1252")
    assert command("predict", "run", "german.csv").out == command("predict", "run", "later.csv").out
    X.astype({"AGE": str}).replace({"AGE": {str(X["AGE"][0]): "old"}}).to_csv("bad.csv")
    Path("out.csv").write_text("earlier")
    assert "column 'age', row 2 holds 'old'" in command("predict", "run", "bad.csv", "--out", "out.csv").err
    assert Path("out.csv").read_text() == "earlier"


def test_a_rerun_resumes_and_keeps_the_earlier_model(command):
    arguments = [each for each in FIT if each not in ("--out", "run")]
    folder = Path(json.loads(command(*arguments, "--json").out)["out"])
    first = (folder / "model.zip").read_bytes()
    out = command(*arguments, "--max-trials", "3").out
    assert "Resumed" in out
    assert "earlier-1" in out
    assert (folder / "earlier-1" / "model.zip").read_bytes() == first
    assert len(load(folder / "model.zip").leaderboard_) == 3
    assert json.loads(command(*arguments, "--metric", "f1", "--json").out)["out"] != str(folder)


def test_if_the_disk_is_full_the_model_goes_elsewhere(command, monkeypatch, tmp_path):
    replace = Path.replace

    def full(self, target):
        if target.parent.name == "run":
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", full)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    result = command(*FIT)
    assert result.status == 2
    assert len(load(re.search(r"No space left on device. The model is in (\S+)", result.err)[1]).leaderboard_) == 2
    assert not list(Path("run").glob("*model.zip"))


def test_the_settings_file_repeats_the_run_and_typed_options_overrule_it(command):
    first = json.loads(command(*FIT, "--seed", "3", "--drop", "age", "--month-first", "--json").out)
    again = json.loads(command("fit", "--config", "run/settings.toml", "--json").out)
    assert (again["estimate"], again["settings"]) == (first["estimate"], first["settings"])
    other = json.loads(command("fit", "--config", "run/settings.toml", "--seed", "0", "--drop", "new", "--json").out)
    assert other["settings"] == first["settings"] | {"random_state": 0, "drop": ["new"]}
    Path("bad.toml").write_text("budget = 5")
    assert "--budget=5" in command("fit", "--config", "bad.toml").err


def test_two_runs_cannot_share_a_folder(command):
    with lock_folder("run", ".results.lock"):
        assert "Another run is using run" in command(*FIT).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*FIT, "--target", "labl"], "no column 'labl'. Did you mean 'label'?"),
        ([*FIT, "--target", "amount"], "is continuous"),
        ([*FIT, "--metric", "auc"], "no metric 'auc'"),
        ([*FIT, "--cost", "20"], "FP:FN"),
        ([*FIT, "--tuner", "anealing"], "Did you mean 'annealing'?"),
        ([*FIT, "--group", "age"], "Every row needs a group"),
        ([*FIT, "--time", "channel"], "A date is needed"),
        ([*FIT, "--out", "train.csv/run"], "cannot be written"),
        ([*FIT, "--max-trials", "many"], "invalid int value"),
        (["fit", "nothing.csv", "--target", "y"], "no file nothing.csv"),
        (["predict", "train.csv", "later.csv"], "not a model"),
        (["ui"], "There are no runs"),
    ],
)
def test_a_mistake_is_one_message_and_leaves_nothing_behind(command, arguments, message):
    result = command(*arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err
    assert sorted(each.name for each in Path().iterdir()) == ["later.csv", "train.csv"]


def test_plugins_lists_each_kind(command):
    listed = json.loads(command("plugins", "--json").out)
    assert {"grid", "annealing", "mlp_surrogate", "tpe"} <= {each["name"] for each in listed["tuners"]}
    assert listed["unavailable"] == {}
