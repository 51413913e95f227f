"""`predict` answers each row under its own id, and no command replaces a file that it was not asked to."""

import io
import json
import os
import shutil
import stat
import uuid
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from automl_imb import load
from automl_imb.atomic import replacing
from automl_imb.cli import main
from automl_imb.reading import parquet
from tests.support import QUICK, blobs, quick

FEATURES, CLASSES = blobs(80, 0.25, features=2)
X = pd.DataFrame(FEATURES, columns=["a", "b"])
TABLE = X.assign(y=np.where(CLASSES, "-low", "high"))
FIT = ["--target", "y", "--no-tracking", "--outer-cv", "0", *QUICK]
COMPARE = ["--method", "logistic", "knn", "--folds", "2", "--max-trials", "1", "--n-jobs", "1", "--no-tracking"]
REF = uuid.UUID("9f1c2d3e-0000-4000-8000-00000000ffee")


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    TABLE.to_csv(folder / "data.csv", index=False)
    assert main(["fit", str(folder / "data.csv"), "--out", str(folder / "run"), *FIT]) == 0
    return folder


@pytest.fixture(autouse=True)
def _own_copy(finished_run, tmp_path):
    shutil.copytree(finished_run, tmp_path, dirs_exist_ok=True)


def contents():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


def as_text(output):
    return pd.read_csv(io.StringIO(output, newline=""), dtype=str, keep_default_na=False)


def test_each_row_gets_one_answer_in_order_and_skipped_lines_are_named(command):
    Path("new.csv").write_text("Export\nref,a,b\n#1,3,0\n,,\n\nref,a,b\n3,-1,0\n")
    result = command("predict", "run", "new.csv", "--id", "ref")
    answers = as_text(result.out)
    expected = load("run/model.zip").predict_proba(pd.DataFrame({"a": [3, np.nan, -1], "b": [0, np.nan, 0]}))
    assert answers["ref"].tolist() == ["#1", "", "3"]
    np.testing.assert_allclose(answers.iloc[:, 2:].astype(float), expected)
    for note in ("row 1 above the table", "row 6, where the header is repeated"):
        assert note in result.err


IDS = {
    "long": (pa.array([7, 1234567890123456789, None]), ["7", "1234567890123456789", ""]),
    "uuid": (pa.array([REF, REF, None]), [str(REF), str(REF), ""]),
    "sixteen": (pa.array([REF.bytes, REF.bytes, None], pa.binary(16)), [str(REF), str(REF), ""]),
    "bytes": (pa.array([None, b"A-1", b"\xff\x00"]), ["", "A-1", "ff00"]),
    "decimal": (pa.array([Decimal("1.50"), Decimal("-2.00"), None]), ["1.50", "-2.00", ""]),
    "day": (pa.array([0, 1, None], pa.date32()), ["1970-01-01", "1970-01-02", ""]),
    "phone": (pa.array(["+44 7700 900123", "a\rb", "007"]), ["'+44 7700 900123", "a\rb", "007"]),
    "kind": (pa.array(["x", None, "=y"]).dictionary_encode(), ["x", "", "'=y"]),
    "tags": (pa.array([[1, None], [], None]), ["[1, None]", "[]", ""]),
}


@pytest.mark.parametrize("chunk_rows", [1, 100])
def test_ids_come_out_as_they_came(command, monkeypatch, chunk_rows):
    monkeypatch.setattr(parquet, "CHUNK_ROWS", chunk_rows)
    table = pa.table({"a": [4.0, -2, 4], "b": [0.0, 0, 0]} | {name: cells for name, (cells, _) in IDS.items()})
    pyarrow.parquet.write_table(table, "new.parquet")
    predict = ["predict", "run", "new.parquet", *(f"--id={name}" for name in IDS)]
    answers = as_text(command(*predict).out)
    assert answers[list(IDS)].to_dict("list") == {name: texts for name, (_, texts) in IDS.items()}
    assert answers["prediction"].tolist() == ["'-low", "high", "'-low"]

    assert command(*predict, "--out", "out.parquet").status == 0
    exact = pyarrow.parquet.read_table("out.parquet")
    assert exact.select(list(IDS)).to_pydict() == table.select(list(IDS)).to_pydict()
    assert all(exact[name].type == table[name].type for name in IDS.keys() - {"phone", "kind"})
    assert exact["prediction"].to_pylist() == ["-low", "high", "-low"]
    assert pd.read_parquet("out.parquet")["long"][1] == 1234567890123456789


def test_ids_from_a_workbook_and_labels_of_their_own_type(command):
    quick(outer_cv=None).fit(X, CLASSES == 1).save("flags.zip")
    X[:3].assign(ref=[1001, None, 1003], mixed=[1001, "A7", 2.5]).to_excel("new.xlsx", index=False)
    predict = ["predict", "flags.zip", "new.xlsx", "--id", "ref", "--id", "mixed"]
    assert as_text(command(*predict).out).iloc[:, :2].T.to_numpy().tolist() == [
        ["1001", "", "1003"],
        ["1001", "A7", "2.5"],
    ]
    command(*predict, "--out", "out.parquet")
    exact = pyarrow.parquet.read_table("out.parquet")
    assert (exact["ref"].to_pylist(), exact["mixed"].to_pylist()) == ([1001, None, 1003], ["1001", "A7", "2.5"])
    assert exact["prediction"].type == pa.bool_()


def test_an_id_named_like_an_answer_is_renamed(command):
    X.assign(prediction="old").to_csv("new.csv", index=False)
    result = command("predict", "run", "new.csv", "--id", "prediction", "--id", "Prediction")
    answers = as_text(result.out)
    assert list(answers.columns) == ["input_prediction", "prediction", "probability_-low", "probability_high"]
    assert set(answers["input_prediction"]) == {"old"}
    assert "'input_prediction'" in result.err


@pytest.mark.parametrize(
    "out",
    [
        "run/model.zip",
        "run/../run/summary.json",
        "run/leaderboard.csv",
        "run/trials.db",
        "other/leaderboard.csv",
        "soft",
        "hard",
        "hard-part",
        "parts/1.parquet",
        "parts/new.parquet",
    ],
)
@pytest.mark.parametrize("model", ["run", "run/model.zip"])
def test_predict_never_writes_over_a_run_or_its_data(command, model, out):
    shutil.copytree("run", "other")
    Path("parts").mkdir()
    X.to_parquet("parts/1.parquet")
    Path("soft").symlink_to("run/model.zip")
    Path("hard").hardlink_to("run/model.zip")
    Path("hard-part").hardlink_to("parts/1.parquet")
    before = contents()
    result = command("predict", model, "parts", "--out", out)
    assert (result.status, "--out" in result.err) == (2, True)
    assert contents() == before


@pytest.mark.parametrize("out", ["run/answers.csv", "answers.parquet"])
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode(command, out, mode):
    Path(out).write_text("earlier")
    Path(out).chmod(mode)
    assert command("predict", "run", "data.csv", "--out", out).status == 0
    assert Path(out).read_bytes() != b"earlier"
    assert stat.S_IMODE(Path(out).stat().st_mode) == mode


def test_a_partial_file_is_no_more_open_than_its_target():
    target = Path("x" * 250)
    target.touch(0o600)
    with replacing(target) as partial:
        partial.write_text("private")
        assert stat.S_IMODE(partial.stat().st_mode) == 0o600
    assert target.read_text() == "private"


def test_answers_can_go_to_a_pipe(command):
    source, sink = os.pipe()
    with os.fdopen(source) as received, os.fdopen(sink, "w") as sent:
        assert command("predict", "run", "data.csv", "--out", f"/dev/fd/{sink}").status == 0
        sent.close()
        assert len(received.readlines()) == len(TABLE) + 1


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        *((["fit", *FIT], name) for name in ("report.html", "summary.json", "model.zip", "settings.toml")),
        *((["compare", *COMPARE], name) for name in ("report.html", "table.csv", "scores.csv", "ranks.svg")),
    ],
)
def test_results_never_replace_the_users_own_files(command, arguments, name):
    Path("mine").mkdir()
    Path("mine", name).write_text('{"mine": 1}')
    before = contents()
    result = command(arguments[0], "data.csv", *arguments[1:], "--out", "mine")
    assert (result.status, name in result.err) == (2, True)
    assert contents() == before


def test_results_never_replace_their_input_or_what_a_link_leads_to(command):
    shutil.copy("data.csv", "run/leaderboard.csv")
    assert "is an input" in command("fit", "run/leaderboard.csv", *FIT, "--out", "run").err
    assert "'report.html'" in command("compare", "data.csv", *COMPARE, "--out", "run").err
    Path("run/model.zip").rename("live.zip")
    Path("run/model.zip").symlink_to("../live.zip")
    assert "'model.zip'" in command("fit", "data.csv", *FIT, "--out", "run").err


def test_export_writes_only_the_file_that_it_is_given(command):
    Path("why?").mkdir()
    Path("why").touch()
    before = contents()
    assert command("export", "run", "--out", "why?/100%41.db").status == 0
    after = contents()
    assert after.pop(Path("why?/100%41.db")).startswith(b"SQLite")
    assert after == before


def test_a_folder_of_parts_is_fitted_and_names_its_run_by_its_content(command):
    TABLE.to_parquet("parts", partition_cols=["y"])
    first = json.loads(command("fit", "parts", *FIT, "--json").out)["out"]
    assert Path(first).name.startswith("parts-")
    assert json.loads(command("fit", "parts/", *FIT, "--json").out)["out"] == first
    Path("parts/y=high").rename("parts/y=top")
    assert json.loads(command("fit", "parts", *FIT, "--json").out)["out"] != first
