"""Finding the header never loses a first row of data, or takes one for the header."""

import numpy as np
import pytest

from automl_imb import InputError, read_table
from tests.reading.support import cells, written

RNG = np.random.default_rng(0)
COLUMNS = {
    "float": [f"{each:.3f}" for each in RNG.normal(size=60)],
    "count": [str(each) for each in RNG.integers(0, 6, 60)],
    "sales": [str(each) for each in RNG.integers(0, 5000, 60)],
    "label": ["ok", "spam"] * 30,
    "colour": ["red", "green", "blue"] * 20,
    "tick": ["milk", ""] * 30,
    "code": [f"C{each:03}" for each in range(60)],
    "date": [f"2024-03-{each % 28 + 1:02}" for each in range(60)],
    "text": [" ".join(RNG.choice(["we", "pay", "you", "late", "now", "gift"], 5)) for _ in range(60)],
}


def body(kinds, rows=60):
    return "".join(",".join(row) + "\n" for row in zip(*(COLUMNS[kind][:rows] for kind in kinds.split()), strict=True))


@pytest.mark.parametrize(
    ("first", "kinds"),
    [
        ("1.5,2.3,fraud", "float float label"),
        ("red,ok", "colour label"),
        ("C999,red,ok", "code colour label"),
        ("pay us now,spam", "text label"),
        ("2024-04-01,ok", "date label"),
        ("NA,?,ok", "float float label"),
        ("1.5,,,", "float float float label"),
        ("0,1", "count count"),
        ("# 5 is late,1.5,ok", "text float label"),
        ("1.5", "float"),
    ],
)
def test_a_first_row_of_data_is_kept(first, kinds):
    frame = read_table(written(f"{first}\n{body(kinds)}"))
    assert (len(frame), cells(frame)[0], frame.columns[0]) == (61, first.split(","), "column 1")
    assert "Row 1 holds data" in frame.attrs["automl_imb.notes"][0]


@pytest.mark.parametrize(
    ("header", "kinds"),
    [
        ("colour,label", "colour label"),
        ("message,spam", "text label"),
        ("milk,label", "tick label"),
        ("0,1", "float float"),
        ("0,1,2,label", "float float float label"),
        ("0,1,2,3,label", "count count count count label"),
        ("2019,2020,label", "sales sales label"),
        ("region,2015,2020,label", "colour sales sales label"),
        ("id,1007,117,label", "code sales sales label"),
        ("2024-01,2024-02,label", "sales sales label"),
        ("0-9,10-19,label", "count count label"),
        ("NA,EU", "float float"),
        (",y", "sales float"),
        (",,,label", "float float float label"),
        ("# of items,price", "count float"),
        ("# items", "count"),
    ],
)
@pytest.mark.parametrize("title", ["", "# Exported on Monday\n\n"])
@pytest.mark.parametrize("rows", [1, 3, 60])
def test_a_header_is_found_however_like_data_it_is(header, kinds, title, rows):
    frame = read_table(written(f"{title}{header}\n{body(kinds, rows)}"))
    assert list(frame.columns) == [name or f"column {at}" for at, name in enumerate(header.split(","), 1)]
    assert len(frame) == rows


@pytest.mark.parametrize("first", ["x,NA,NA", "x,unknown,unknown", ",,", "x,,"])
def test_an_odd_first_row_does_not_displace_the_header(first):
    frame = read_table(written(f",a,b\n{first}\n{body('code float float')}"))
    assert (list(frame.columns), cells(frame)[0], len(frame)) == (["column 1", "a", "b"], first.split(","), 61)


@pytest.mark.parametrize(("header", "ending"), [("a,b,", "\n"), ("a,b", ",\n")])
def test_separators_at_the_ends_of_only_some_lines_are_harmless(header, ending):
    frame = read_table(written(f"{header}\n" + body("float label").replace("\n", ending)))
    assert (list(frame.columns[:2]), len(frame)) == (["a", "b"], 60)


@pytest.mark.parametrize(
    ("top", "kinds"),
    [("a,b", "float float label"), ("a,b", "colour colour label"), ("1.5", "float float label")],
)
def test_a_first_row_of_another_width_is_not_taken_for_a_title(top, kinds):
    with pytest.raises(InputError, match=r"Row 1 has \d cells, but the rows below it have 3"):
        read_table(written(f"{top}\n{body(kinds)}"))


def test_rows_under_an_earlier_header_are_not_taken_for_titles():
    with pytest.raises(InputError, match="Rows 1 and 7 start tables with different columns"):
        read_table(written(f"a,y\n{body('float label', 5)}a,b,y\n{body('float float label')}"))


def test_a_row_with_every_tick_is_not_taken_for_the_header():
    assert len(read_table(written("milk,bread\nmilk,\nmilk,bread\n,bread\n"))) == 3


def test_a_header_stays_one_above_rows_that_end_in_a_separator():
    frame = read_table(written("id,a,b,c,note\n" + "".join(f"K{row},4{row}.5,{row},red,ok,\n" for row in range(6))))
    assert (len(frame), list(frame)[:5]) == (6, ["id", "a", "b", "c", "note"])
