"""Types are shown and can be set, and every column is accounted for."""

import json
import uuid
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.base import clone

from automl_imb import DataWarning, InputError, load
from tests.support import QUICK, blobs, payments, quick

FIT = ["fit", "train.csv", "--target", "y", "--out", "run", "--no-tracking", *QUICK]


def shops(rows=600, seed=0):
    """Every third shop is risky, which a number cannot show to a linear model."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"shop": rng.integers(100, 130, rows), "x": rng.normal(size=rows)})
    return X, (rng.random(rows) < np.where(X["shop"] % 3, 0.03, 0.6)).astype(int)


def test_every_column_has_a_type_and_is_used_or_has_a_reason():
    X, y = payments()
    X = X.assign(ref=range(400), same=1, leak=y.str.upper(), tags=[["a"]] * 400, weight=2.0)
    model = quick(drop=["age"]).fit(X, y, groups="shop", time="day", sample_weight="weight")
    model.save("model.zip")
    table = load("model.zip").schema_
    pd.testing.assert_frame_equal(table, model.schema_)
    assert table.to_dict("split") == {
        "index": list(X),
        "columns": ["type", "used", "reason"],
        "data": [
            ["number", True, ""],
            ["number", False, "it was dropped"],
            ["category", True, ""],
            ["category", False, "it holds the groups"],
            ["number", True, ""],
            ["date", True, "it holds the time, so only what recurs in it, and its gaps to other dates, are used"],
            ["text", True, ""],
            ["number", False, "it counts the rows"],
            ["number", False, "it never varies"],
            ["category", False, "it is the label under another coding"],
            ["nested", False, "it holds lists or records"],
            ["number", False, "it holds the weights"],
        ],
    }


def test_a_type_can_be_set_from_python():
    plain, typed = (quick(types=types).fit(*shops()) for types in (None, {"Shop": "category"}))
    assert [each.schema_.loc["shop", "type"] for each in (plain, typed)] == ["number", "category"]
    assert plain.score(*shops(seed=1)) < 0.6 < 0.8 < typed.score(*shops(seed=1))
    assert clone(typed.best_pipeline_).fit(*shops())["features"].schema_.columns[0].kind == "category"


def test_a_type_can_be_set_from_the_command_and_is_shown(command):
    X, y = shops()
    X.rename(columns={"shop": "shop:no"}).assign(y=y).to_csv("train.csv", index=False)
    out = command(*FIT, "--type", "shop:no:category").out
    assert "Columns     Numbers: 'x'. Categories: 'shop:no'." in out
    assert "<td>shop:no</td><td>category</td>" in Path("run/report.html").read_text()
    again = json.loads(command("fit", "--config", "run/settings.toml", "--json").out)
    assert again["columns"]["shop:no"] == {"type": "category", "used": True, "reason": ""}
    assert "COL:KIND" in command(*FIT, "--type", "x").err


@pytest.mark.parametrize(
    ("types", "message"),
    [
        ({"channel": "words"}, "no type 'words'"),
        ({"chanel": "text"}, "Did you mean 'channel'"),
        (["channel"], "types must be a dict"),
        ({"channel": "number"}, "A number is needed, but column 'channel'"),
        ({"amount": "date"}, "A date is needed, but column 'amount'"),
    ],
)
def test_a_type_that_cannot_be_is_refused(types, message):
    with pytest.raises(InputError, match=message):
        quick(types=types).fit(*payments())


@pytest.mark.parametrize("backend", [pd.ArrowDtype, None])
def test_arrow_columns_are_used_or_named_and_set_aside(backend):
    X, y = blobs(120)
    kinds = (np.arange(120) % 3).tolist()
    table = pa.table(
        {
            "decimal": pa.array(X[:, 0].round(2)).cast(pa.decimal128(9, 2)),
            "uuid": pa.array([uuid.UUID(int=each).bytes for each in kinds], pa.uuid()),
            "binary": pa.array([bytes([255, each]) for each in kinds]),
            "coded": pa.array(map(str, kinds)).dictionary_encode(),
            "list": pa.array([[each] * each for each in kinds]),
            "struct": pa.array([{"a": each} for each in kinds]),
        }
    )
    frame = table.to_pandas(types_mapper=backend)
    model = quick(outer_cv=None).fit(frame, y)
    assert model.schema_["type"].tolist() == ["number", *["category"] * 3, "nested", "nested"]
    assert "Left out columns of lists or records: 'list', 'struct'." in model.notes_[0]
    np.testing.assert_allclose(model.predict_proba(frame[:3]), model.predict_proba(table)[:3])


@pytest.mark.parametrize(
    ("usual", "telling", "space"),
    [
        ("今天 天气 我们 已经 收到 订单 商品 客户 服务 时间", "退款 诈骗", ""),
        ("こんにちは 注文 商品 ありがとう 配送 確認 お願い です", "返金 さぎ", ""),
        ("สวัสดี สินค้า ขอบคุณ จัดส่ง ลูกค้า วันนี้", "คืนเงิน โกง", ""),
        ("thanks for the order today it came", "😡 👎", " "),
        ("मेरा पैसा आज नहीं मिला है सेवा अच्छी", "धोखा चोरी", " "),
    ],
)
def test_text_in_any_script_is_learnt_from(usual, telling, space):
    rng = np.random.default_rng(0)
    y = rng.random(300) < 0.2
    says = rng.random(300) < np.where(y, 0.85, 0.05)
    texts = [
        space.join(rng.permutation([*rng.choice(usual.split(), 6), *rng.choice(telling.split(), int(each))]))
        for each in says
    ]
    model = quick().fit(pd.DataFrame({"message": texts}), y)
    assert model.schema_.loc["message", "type"] == "text"
    assert model.estimate_.loc["roc_auc", "mean"] > 0.85


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("shop", "elsewhere", r"'shop' is unknown in 50% of the rows \(100 of 200\)"),
        ("amount", None, r"'amount' is missing in 50% of the rows \(100 of 200\), against 0% in training"),
        ("age", 7000, r"'age' lies outside its training range, 18 to 79, in 100 of 200 rows"),
        ("day", None, "'day' is missing in 50%"),
        ("memo", "", "'memo' is missing in 50%"),
    ],
)
def test_a_column_that_has_lost_much_is_named(fitted, column, value, message):
    X = payments(200, seed=1)[0]
    with warnings.catch_warnings(action="error"):
        fitted.predict(X)
    X.loc[:99, column] = value
    with pytest.warns(DataWarning, match=message) as caught:
        fitted.predict(X)
    assert [each.filename for each in caught] == [__file__]


def test_values_that_pandas_took_for_gaps_are_named(fitted):
    payments(200, seed=1)[0].to_csv("later.csv", index=False)
    with pytest.warns(DataWarning, match="'channel' is missing.*pandas reads its values 'NA', 'None' as missing"):
        fitted.predict(pd.read_csv("later.csv"))


def test_the_command_counts_gaps_over_the_whole_file(fitted, command, monkeypatch):
    monkeypatch.setattr("automl_imb.reading.text.BLOCK_BYTES", 2000)
    fitted.save("model.zip")
    X, y = payments(400, seed=1)
    X.assign(amount=X["amount"].where(X.index % 4 > 0), label=y).to_csv("later.csv", index=False)
    for name in ("predict", "evaluate"):
        (line,) = command(name, "model.zip", "later.csv").err.splitlines()
        assert "'amount' is missing in 25% of the rows (100 of 400)" in line
