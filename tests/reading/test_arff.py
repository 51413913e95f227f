"""ARFF and KEEL files are read as their formats define."""

import pandas as pd
import pytest

from automl_imb import InputError, read_table
from automl_imb.reading.files import read_labelled
from tests.reading.support import cells, written

ARFF = r"""% A comment
@RELATION 'a b'
@ATTRIBUTE 'the size' NUMERIC % in cm
@attribute note string
@attribute class {no, 'it\'s so'} % the label, {really}
@DATA % rows follow
"""
KEEL = """@relation glass
@attribute Class {positive, negative}
@attribute Ref integer [1, 9]
@attribute RI real[1.5, 1.6]
@attribute Share{5%, over 5%}
@inputs RI, Share
@outputs Class
@data
negative, 1234567890123456789, 1.51, 5%
positive, ?, <null>, over 5%
"""


@pytest.mark.parametrize(
    ("line", "row"),
    [
        ("1.5,a,no % checked", [1.5, "a", "no"]),
        ("1.5,a,no%it's checked, twice", [1.5, "a", "no"]),
        (r"1.5,'5% of a, b\tc','it\'s so'", [1.5, "5% of a, b\tc", "it's so"]),
        ("1.5\t'a b'\tno", [1.5, "a b", "no"]),
        ("1.5 'a, b'  no", [1.5, "a, b", "no"]),
        ("1.5,\tO'Brien ,no", [1.5, "O'Brien", "no"]),
        ("?,'?',?", [None, "?", None]),
        ("1.5,'a {2}',no,", [1.5, "a {2}", "no"]),
        ('{1 "a, b"} % sparse', [0, "a, b", "no"]),
    ],
)
def test_a_line_gives_its_values(line, row):
    frame = read_table(written(ARFF + line))
    assert cells(frame) == [row]
    assert list(frame.columns) == ["the size", "note", "class"]
    assert list(frame["class"].cat.categories) == ["no", "it's so"]


def test_weights_become_a_column_that_is_not_the_label():
    X, y = read_labelled(written(ARFF + "1,a,no,{2.5}\n2,b,no\n{0 3, 1 c}, {4} % sparse\n4,d,no {0.5}\n"), None)
    assert X[X.attrs["automl_imb.weight"]].tolist() == [2.5, 1, 4, 0.5]
    assert (X["the size"].tolist(), y.tolist()) == ([1, 2, 3, 4], ["no"] * 4)


@pytest.mark.parametrize(
    ("declared", "cell", "stamp"),
    [
        ("", "2024-03-01T17:05:09", "2024-03-01 17:05:09"),
        ('"yy-MM-dd"', "24-03-01", "2024-03-01"),
        ("dd/MM/yyyy", "01/03/2024", "2024-03-01"),
        ("yyyyMMdd", "99991231", "9999-12-31"),
        ("\"yyyy-MM-dd'T'HH:mm:ss.SSSZ\"", "2024-03-01T17:05:09.250+0900", "2024-03-01 17:05:09.25+09:00"),
        ("'d MMM yyyy h:mm a'", "'1 Mar 2024 5:05 PM'", "2024-03-01 17:05"),
    ],
)
def test_dates_follow_their_declared_format(declared, cell, stamp):
    frame = read_table(written(f"@relation r\n@attribute at date {declared}\n@data\n{cell}\n?\n"))
    assert cells(frame) == [[pd.Timestamp(stamp)], [None]]
    assert frame["at"].dtype.kind == "M"


def test_keel_declares_its_output_and_its_inputs():
    path = written(KEEL, "glass.dat")
    assert cells(read_table(path)) == [
        ["negative", 1234567890123456789, 1.51, "5%"],
        ["positive", None, None, "over 5%"],
    ]
    X, y = read_labelled(path, None)
    assert (list(X.columns), y.name) == (["RI", "Share"], "Class")
    assert "Left out 'Ref'" in X.attrs["automl_imb.notes"][0]
    with pytest.raises(InputError, match="several outputs: 'Class', 'Ref'"):
        read_labelled(written(KEEL.replace("@outputs Class", "@output class, Ref")), None)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("big,a,no", "Line 7 has 'big' for 'the size'"),
        ("1,a b", "Line 7 has 2 values"),
        ("1,a,no,{heavy}", "Line 7 has 'heavy'"),
        ("{0 1, 1 a", "Line 7 should hold pairs"),
    ],
)
def test_a_bad_line_is_named(line, message):
    with pytest.raises(InputError, match=message):
        read_table(written(ARFF + line))
