"""A file as people really save it gives the clean file's rows."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import pytest

from automl_imb import InputError, limits, read_table
from automl_imb.reading import text
from automl_imb.reading.writing import write_csv
from automl_imb.schema.labels import typed_labels
from automl_imb.schema.preparing import prepare
from tests.reading.support import written
from tests.support import payments

FRAME = pd.concat(payments(120), axis=1)
CLEAN = FRAME.to_csv(index=False)
GERMAN = FRAME.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")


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
    monkeypatch.setattr(text, "HEAD_BYTES", 3000)
    assert_clean(written(("\ufeff" * (encoding == "utf-16-be") + CLEAN).encode(encoding)))


@pytest.mark.parametrize("seed", range(25))
def test_any_cells_survive_any_dialect(seed):
    rng = np.random.default_rng(seed)
    alphabet = list("ab é,;\t|\"'\n")
    rows = [[f"x{''.join(rng.choice(alphabet, rng.integers(4)))}y" for _ in range(3)] + [str(n)] for n in range(30)]
    stream = io.StringIO()
    csv.writer(stream, delimiter=rng.choice(list(",;\t|")), lineterminator=rng.choice(["\n", "\r\n"])).writerows(
        [list("abcn"), *rows]
    )
    frame = read_table(written(stream.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))))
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


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def as_workbook():
    content = io.BytesIO()
    FRAME.to_excel(content, index=False)
    return content.getvalue()


@pytest.mark.parametrize("name", ["data.csv", "data"])
@pytest.mark.parametrize(
    "make",
    [
        as_workbook,
        FRAME.to_parquet,
        lambda: zipped(rows=CLEAN),
        *(partial(module.compress, CLEAN.encode()) for module in (gzip, bz2, lzma)),
    ],
    ids=["xlsx", "parquet", "zip", "gzip", "bz2", "xz"],
)
def test_the_content_and_not_the_name_tells_the_format(make, name):
    assert_clean(written(make(), name))


def test_a_header_that_starts_like_a_signature_is_text():
    for first in ("PAR1", "PK", "BZh"):
        assert list(read_table(written(f"{first},y\n1,a\n")).columns) == [first, "y"]


@pytest.mark.parametrize("whole", [KEEL, ARFF, GERMAN[:600]])
def test_damaged_text_is_read_or_refused_and_never_crashes(whole):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(150):
        content = bytearray(whole.encode())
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
        (zipped(one=CLEAN, two=CLEAN), "a.csv", "zip archive of 2 files: 'one', 'two'"),
        (gzip.compress(FRAME.to_parquet()), "a.csv.gz", "Unpack it first"),
        (FRAME.to_parquet()[:-9], "a.csv", "cannot be read as Parquet"),
        ('{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n', "a.csv", "holds JSON"),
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
    with pytest.raises(InputError, match=r"Judging by its start.*the limit is"):
        read_table(written(gzip.compress(b"1,2\n" * (1 << 20)) * 5000, "bomb.csv.gz"))
    monkeypatch.setitem(limits.LIMITS, "bytes of sheets once unpacked", 10_000)
    with zipfile.ZipFile("bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("sheet", " " * 20_000)
    with pytest.raises(InputError, match="the limit is 10,000"):
        read_table("bomb.xlsx")


def test_cells_that_we_write_stay_text_in_a_spreadsheet():
    stream = io.StringIO()
    write_csv(pd.DataFrame({"=name": ["=1+1", "@x", " +A1", "-1.5", "-", "plain"], "n": -np.arange(1, 7)}), stream)
    assert stream.getvalue().splitlines() == [
        "'=name,n",
        "'=1+1,-1",
        "'@x,-2",
        "' +A1,-3",
        "-1.5,-4",
        "-,-5",
        "plain,-6",
    ]
