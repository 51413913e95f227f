"""A file as people really save it gives the clean file's rows."""

import csv
import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from automl_imb import InputError, limits, read_table
from automl_imb.reading import delimited, files
from automl_imb.reading.writing import write_csv
from automl_imb.schema.dataset import prepare
from automl_imb.schema.labels import typed_labels
from tests.support import payments

FRAME = pd.concat(payments(120), axis=1)
CLEAN = FRAME.to_csv(index=False)
GERMAN = FRAME.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")


def written(content, name="data.csv"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def dataset(path, **options):
    frame = read_table(path, **options)
    return prepare(frame.iloc[:, :-1], typed_labels(frame.iloc[:, -1]), [])


def assert_clean(path, **options):
    found, expected = dataset(path, **options), prepare(FRAME.iloc[:, :-1], FRAME["label"], [])
    np.testing.assert_allclose(found.table.numbers, expected.table.numbers, rtol=1e-12)
    np.testing.assert_array_equal(found.table.codes, expected.table.codes)
    np.testing.assert_array_equal(found.y, expected.y)
    assert (found.table.counts != expected.table.counts).nnz == 0


def untidy(column):
    return [(each.upper(), f" {each} ", each)[row % 3] for row, each in enumerate(FRAME[column])]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        GERMAN,
        GERMAN.encode("cp1252"),
        CLEAN.encode("utf-8-sig"),
        FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
        FRAME.to_csv(index=False, sep="|", quoting=csv.QUOTE_ALL, lineterminator="\r\n"),
        FRAME.to_csv(index=False, lineterminator="\r"),
        "sep=;\n" + GERMAN,
        "Payments, by day\n\n" + CLEAN,
        "Zahlungen für 2024;;;;;;;\nStand;2025;;;;;;\n;;;;;;;\n".encode("cp1252") + GERMAN.encode("cp1252"),
        CLEAN.replace("\n", "\n\n", 5).replace("ok\n", "ok\n,,,,,,,\n  \n", 2) + "\n\n",
        CLEAN.replace(",", ", "),
        FRAME[:50].to_csv(index=False) + FRAME[50:].to_csv(index=False),
        FRAME.to_csv(index=False, header=False),
        FRAME.to_csv(),
        FRAME.to_csv(index=False, na_rep="?"),
        FRAME.to_csv(index=False, na_rep="N/A"),
        FRAME.assign(label=untidy("label"), channel=untidy("channel")).to_csv(index=False),
        FRAME.assign(amount=FRAME["amount"].map("${:,.2f}".format)).to_csv(index=False),
        *(
            FRAME.to_csv(index=False, date_format=each)
            for each in ("%m/%d/%y", "%d-%b-%Y", "%B %d, %Y", "%Y/%m/%d %H:%M")
        ),
    ],
    ids=lambda content: "",
)
def test_text_variants(content):
    assert_clean(written(content))


def test_other_formats():
    assert_clean(written(gzip.compress(GERMAN.encode()), "data.csv.gz"))
    FRAME.to_parquet("data.parquet")
    assert_clean("data.parquet")
    with pd.ExcelWriter("data.xlsx") as book:
        FRAME.to_excel(book, sheet_name="rows", index=False, startrow=3, startcol=1)
        book.sheets["rows"]["A1"] = "Payments"
    assert_clean("data.xlsx")
    with pd.ExcelWriter("data.xlsx", mode="a") as book:
        FRAME.head().to_excel(book, sheet_name="more")
    with pytest.raises(InputError, match=r"'rows', 'more'.*--sheet"):
        read_table("data.xlsx")
    assert_clean("data.xlsx", sheet="rows")


def test_a_named_encoding_is_used():
    assert read_table(written("town,y\nŁódź,1\n".encode("cp1250")), encoding="cp1250").iloc[0, 0] == "Łódź"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "cp1252"])
def test_a_file_longer_than_its_head_is_read_whole(encoding, monkeypatch):
    monkeypatch.setattr(files, "HEAD_BYTES", 3000)
    assert_clean(written(("\ufeff" * (encoding == "utf-16-be") + CLEAN).encode(encoding)))


def test_rows_keep_their_numbers_across_blocks_and_chunks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 100)
    lines = ["row,y", *(f"{number},a" if number % 7 else "" if number % 2 else "# note" for number in range(2, 500))]
    chunks = list(files.read_chunks(written("\n".join(lines).encode())))
    frame = pd.concat(chunks)
    assert len(chunks) > 3
    assert frame["row"].astype(int).tolist() == list(frame.index) == [each for each in range(2, 500) if each % 7]


def test_a_row_past_the_limit_is_named(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 100)
    with pytest.raises(InputError, match="A row has over 100 bytes"):
        read_table(written(("x,y\n" + "1,a\n" * 50 + "2," + "b" * 300 + "\n3,c\n").encode()))


@pytest.mark.parametrize("seed", range(25))
def test_any_cells_survive_any_dialect(seed):
    rng = np.random.default_rng(seed)
    alphabet = list("ab é,;\t|\"'\n")
    rows = [[f"x{''.join(rng.choice(alphabet, rng.integers(4)))}y" for _ in range(3)] + [str(n)] for n in range(30)]
    text = io.StringIO()
    csv.writer(text, delimiter=rng.choice(list(",;\t|")), lineterminator=rng.choice(["\n", "\r\n"])).writerows(
        [list("abcn"), *rows]
    )
    frame = read_table(written(text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))))
    assert list(frame.columns) == list("abcn")
    assert frame.to_numpy().tolist() == rows


KEEL = """@relation glass
@attribute RI real[1.5, 1.6]
@attribute Kind{A, B}
@attribute Class {positive, negative}
@inputs RI, Kind
@outputs Class
@data
1.51, A, negative
<null>, B , positive
1.55, ?, negative
"""
ARFF = r"""% A comment
@RELATION 'a b'
@ATTRIBUTE 'the size' NUMERIC
@attribute note string
@attribute seen date "yyyy-MM-dd"
@attribute class {'no', 'it\'s so'}
@DATA
1,'a, b',2020-01-02,'it\'s so'
% Another
{1 "?", 2 2021-03-04}
"""


def test_keel_and_arff():
    keel = read_table(written(KEEL, "glass.dat"))
    assert list(keel.columns) == ["RI", "Kind", "Class"]
    assert keel.astype(object).fillna("-").to_numpy().tolist() == [
        ["1.51", "A", "negative"],
        ["-", "B", "positive"],
        ["1.55", "-", "negative"],
    ]
    arff = read_table(written(ARFF, "a.arff"))
    assert arff.to_numpy().tolist() == [["1", "a, b", "2020-01-02", "it's so"], ["0", "?", "2021-03-04", "no"]]
    assert arff.dtypes["class"] == "category"


@pytest.mark.parametrize("text", [KEEL, ARFF, GERMAN[:600]])
def test_damaged_text_is_read_or_refused_and_never_crashes(text):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(150):
        content = bytearray(text.encode())
        for at in rng.integers(len(content) - 20, size=3):
            content[at : at + rng.integers(6)] = bytes(
                rng.choice(list(b"{}'\",;\n@%\\ 9\xe9"), rng.integers(3)).tolist()
            )
        try:
            assert len(read_table(written(bytes(content))))
        except InputError:
            refused += 1
    assert 0 < refused < 150


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "no rows"),
        ("a,b\n", "a.csv", "no rows"),
        ("a,b\n1,2\n\n3,4,5\n6,7\n", "a.csv", "Row 4 has 3 cells, but the header has 2"),
        ("a,b,c\n1,2,3\n1,2,3\n4,5", "a.csv", "Row 4 has 2 cells"),
        ("a,a,b\n1,2,3\n", "a.csv", "column 'a' twice"),
        (b"\x89PNG\0\0\0" * 9, "a.csv", "not text"),
        (gzip.compress(CLEAN.encode())[:-40], "a.csv.gz", "cannot be read"),
        ("a,b\n1,2\n", "a.parquet", "cannot be read"),
        ("a,b\n1,2\n", "a.xlsx", "cannot be read"),
        (KEEL + "1.5, A\n", "a.dat", "Line 11 has 2 values"),
    ],
    ids=lambda content: "",
)
def test_a_bad_file_names_its_fault(content, name, message):
    with pytest.raises(InputError, match=message):
        read_table(written(content, name))


def test_input_past_a_limit_is_refused_from_its_start(monkeypatch):
    with pytest.raises(InputError, match="30,000 columns; the limit is 25,000"):
        read_table(written((",".join(map(str, range(30_000))) + "\n") * 2))
    monkeypatch.setattr(files, "HEAD_BYTES", 1 << 20)
    with pytest.raises(InputError, match=r"Judging by its start.*the limit is"):
        read_table(written(gzip.compress(b"1,2\n" * (1 << 20)) * 5000, "bomb.csv.gz"))
    monkeypatch.setitem(limits.LIMITS, "bytes of sheets once unpacked", 10_000)
    with zipfile.ZipFile("bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("sheet", " " * 20_000)
    with pytest.raises(InputError, match="the limit is 10,000"):
        read_table("bomb.xlsx")


def test_cells_that_we_write_stay_text_in_a_spreadsheet():
    text = io.StringIO()
    write_csv(pd.DataFrame({"=name": ["=1+1", "@x", " +A1", "-1.5", "-", "plain"], "n": -np.arange(1, 7)}), text)
    assert text.getvalue().splitlines() == ["'=name,n", "'=1+1,-1", "'@x,-2", "' +A1,-3", "-1.5,-4", "-,-5", "plain,-6"]
