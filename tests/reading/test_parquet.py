"""Parquet gives every stored column, with nothing lost."""

import datetime
import uuid
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from automl_imb import InputError, read_table
from automl_imb.reading import files, parquet
from tests.reading.support import cells

FRAME = pd.DataFrame({"shop": list("abcde") * 5, "n": np.arange(25) * 3, "x": np.arange(25) / 4})


@pytest.fixture(autouse=True)
def _small_chunks(monkeypatch):
    monkeypatch.setattr(parquet, "CHUNK_ROWS", 10)


def both_ways(path):
    """The table, after checking that reading it in chunks gives the same."""
    whole = read_table(path)
    chunked = pd.concat(files.read_chunks(path))
    assert (list(chunked.columns), cells(chunked)) == (list(whole.columns), cells(whole))
    assert list(chunked.index) == list(range(1, len(whole) + 1))
    return whole


@pytest.mark.parametrize(
    "saved",
    [
        FRAME.set_index(["shop", "n"]),
        FRAME.set_index("shop"),
        FRAME.set_axis(pd.RangeIndex(100, 50, -2, name="ref")),
        FRAME.set_index(["shop", "n"]).rename_axis([None, None]),
        FRAME.set_index("shop").rename_axis(None),
    ],
    ids=["multi", "named", "range", "unnamed multi", "unnamed words"],
)
def test_an_index_becomes_the_first_columns(saved):
    saved.to_parquet("a.parquet")
    frame = both_ways("a.parquet")
    assert (list(frame.columns), cells(frame)) == (list(saved.reset_index().columns), cells(saved.reset_index()))


def test_an_index_named_like_a_column_is_kept_only_if_it_differs():
    for same in (FRAME.set_index("shop", drop=False), FRAME.set_index(["shop", "n"], drop=False)):
        same.to_parquet("a.parquet")
        assert cells(both_ways("a.parquet")) == cells(FRAME)
    FRAME.set_axis(pd.Index([*FRAME["shop"][:-1], "z"], name="shop")).to_parquet("a.parquet")
    assert cells(both_ways("a.parquet"))[-1] == ["z", "e", 72, 6.0]


def test_the_row_numbers_of_a_filtered_frame_are_left_out_and_noted():
    FRAME.iloc[[7, 1, 3]].to_parquet("a.parquet")
    frame = both_ways("a.parquet")
    assert cells(frame) == cells(FRAME.iloc[[7, 1, 3]])
    assert "unnamed row numbers" in frame.attrs["automl_imb.notes"][0]


def test_values_keep_their_types():
    ref = uuid.UUID(int=2**100)
    values = {
        "long": 1234567890123456789,
        "flag": True,
        "price": Decimal("1.637"),
        "day": datetime.date(9999, 12, 31),
        "at": pd.Timestamp("2024-03-01 09:00", tz="Asia/Tokyo"),
        "clock": datetime.time(17, 30),
        "took": datetime.timedelta(hours=30),
        "tags": [1, 2],
        "place": {"town": "Leeds"},
        "blob": b"\xff\x00",
        "ref": ref,
    }
    columns = {name: pa.array([value, None]) for name, value in values.items()}
    pyarrow.parquet.write_table(pa.table(columns | {"top": pa.array([2**64 - 1, None], pa.uint64())}), "a.parquet")
    frame = read_table("a.parquet")
    assert {name: frame[name].iloc[0] for name in frame} == values | {"top": 2**64 - 1}
    assert frame.iloc[1].isna().all()
    assert str(frame["at"].dt.tz) == "Asia/Tokyo"


def test_the_types_of_pandas_come_back():
    saved = pd.DataFrame({"month": pd.period_range("2024-01", periods=2, freq="M"), "size": pd.Categorical(["S", "L"])})
    saved.to_parquet("a.parquet")
    pd.testing.assert_frame_equal(read_table("a.parquet").reset_index(drop=True), saved)


@pytest.mark.parametrize("store_schema", [True, False])
def test_far_dates_in_the_old_timestamp_type(store_schema):
    stamps = [datetime.datetime(9999, 12, 31), datetime.datetime(1, 1, 1), datetime.datetime(2024, 3, 1, 9, 0, 0, 5)]
    options = {"use_deprecated_int96_timestamps": True, "store_schema": store_schema}
    pyarrow.parquet.write_table(pa.table({"at": stamps}), "a.parquet", **options)
    assert read_table("a.parquet")["at"].tolist() == stamps


def test_parts_are_read_in_natural_order():
    Path("parts/_temporary").mkdir(parents=True)
    for number in range(13):
        FRAME[2 * number : 2 * number + 2].to_parquet(f"parts/part-{number}.parquet")
    FRAME.to_parquet("parts/_temporary/part-0.parquet")
    for name in ("_SUCCESS", ".part-0.parquet.crc", "rows.csv"):
        Path("parts", name).write_text("")
    frame = both_ways("parts")
    assert cells(frame) == cells(FRAME)
    assert frame.attrs["automl_imb.notes"] == ["Skipped what is not Parquet in parts: 'rows.csv'."]


def test_partitions_become_columns():
    saved = FRAME.assign(shop=["007", "a/b c", None, "10", "9"] * 5)
    saved.to_parquet("parts.parquet", partition_cols=["shop"])
    assert cells(both_ways("parts.parquet").sort_values("n")) == cells(saved)


def test_parts_may_differ_in_columns_and_in_widths_of_types():
    Path("parts").mkdir()
    pd.DataFrame({"n": np.int8([1]), "kind": pd.Categorical(["a"]), "late": [None]}).to_parquet("parts/1.parquet")
    pd.DataFrame({"late": ["yes"], "kind": ["b"], "n": [2**60], "new": [5]}).to_parquet("parts/2.parquet")
    frame = both_ways("parts")
    assert cells(frame) == [[1, "a", None, None], [2**60, "b", "yes", 5]]
    assert "lack 'new'" in frame.attrs["automl_imb.notes"][0]
    pd.DataFrame({"n": ["x"]}).to_parquet("parts/3.parquet")
    with pytest.raises(InputError, match="column 'n' different types"):
        read_table("parts")


def test_a_folder_that_is_no_whole_table_is_refused():
    Path("parts").mkdir()
    with pytest.raises(InputError, match="no Parquet files"):
        read_table("parts")
    FRAME.to_parquet("parts/1.parquet")
    Path("parts/2.parquet").write_bytes(FRAME.to_parquet()[:-20])
    with pytest.raises(InputError, match=r"2\.parquet cannot be read"):
        read_table("parts")
    Path("parts/_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta Lake"):
        read_table("parts")
