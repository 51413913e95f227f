"""Every line of a delimited file is a row, is named in a note, or stops the reading."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from automl_imb import InputError, limits, read_table
from automl_imb.reading import files, text
from tests.reading.support import cells, written

NAMES = ["ref", "amount", "memo", "label", "note"]
WORDS = ["paid", "late", "call", "back", "gift", "café", "order"]


def plain_rows(count, rng=None):
    rng = rng or np.random.default_rng(0)
    memos = [" ".join(each) for each in rng.choice(WORDS, (2 * count, 3)).tolist()]
    return [
        [f"r{row}", f"{rng.random() * 99:.2f}", memos[row], "ok" if row % 9 else "fraud", memos[-row - 1]]
        for row in range(count)
    ]


def joined(rows, separator=",", ending="\n"):
    """The cells as they are, with no quoting."""
    return "".join(separator.join(row) + ending for row in rows)


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize(("row", "column"), [(500, 4), (500, 2), (500, 0), (0, 4), (4998, 4), (4999, 4), (4999, 1)])
def test_an_unclosed_quote_names_its_row(row, column, separator):
    rows = plain_rows(5000)
    rows[row][column] = '"call back'
    content = joined([NAMES, *rows], separator)
    for each in (content, content.rstrip("\n")):
        with pytest.raises(InputError, match=f"Row {row + 2} has an opening quote that is never closed"):
            read_table(written(each))


@pytest.mark.parametrize("count", [5, 5000])
def test_an_unclosed_quote_in_the_header_is_named(count):
    with pytest.raises(InputError, match="Row 1 has an opening quote"):
        read_table(written(joined([["ref", '"amount', *NAMES[2:]], *plain_rows(count)])))


@pytest.mark.parametrize("second", ['"call back', 'a pipe of 5"', '"'])
@pytest.mark.parametrize(("first_row", "distance"), [(0, 1), (0, 290), (40, 1), (40, 2), (40, 250)])
@pytest.mark.parametrize("columns", [[0, 1, 2, 3, 4], [2, 3], [3, 2], [1, 2, 3], [0, 2]], ids=str)
def test_two_stray_quotes_never_swallow_the_rows_between(columns, first_row, distance, second):
    rows = plain_rows(300)
    rows[first_row][2] = '"call back'
    rows[first_row + distance][2] = second
    content = joined([[row[at] for at in columns] for row in [NAMES, *rows]])
    with pytest.raises(InputError, match=f"Row {first_row + 2} has an opening quote"):
        read_table(written(content))


@pytest.mark.parametrize("columns", [[2, 3], [3, 2], [0, 2], [2, 1], [1, 2, 3], [2]], ids=str)
def test_letters_and_addresses_in_quotes_are_one_cell(columns):
    rows = plain_rows(60)
    rows[3][2] = "Hi Bob,\nthanks"
    rows[9][2] = "hello\nworld, again"
    rows[20][2] = "Flat 2, Mill House\nHigh Street, Leeds\nYorkshire, England"
    rows[30][2] = "roses are red,\n" * 9 + '\n# the "end"\n'
    table = [[row[at] for at in columns] for row in [NAMES, *rows]]
    stream = io.StringIO()
    csv.writer(stream).writerows(table)
    assert cells(read_table(written(stream.getvalue()))) == table[1:]


def test_inch_marks_inside_cells_are_text():
    rows = [['5" pipe', "1", 'a 12" by 3" board'], ["nail", "2", '7"'], ['2"', "3", "none"]]
    assert cells(read_table(written(joined([["item", "n", "note"], *rows])))) == rows


def test_a_row_of_empty_cells_is_a_row_and_a_blank_line_is_not():
    frame = read_table(written('a,b,c\n,,\n1,2,3\n\n  \n,\n"","",""\n4,5,6\n,,\n\n\x1a'))
    assert cells(frame) == [[""] * 3, ["1", "2", "3"], [""] * 3, [""] * 3, ["4", "5", "6"], [""] * 3]
    assert list(frame.index) == [2, 3, 6, 7, 8, 9]
    assert frame.attrs["automl_imb.notes"] == []


def test_the_byte_order_mark_of_a_joined_empty_file_is_no_row():
    assert list(read_table(written("a,b\n\ufeff\n1,2\n\ufeff")).index) == [3]


def test_in_one_column_a_blank_line_and_the_columns_name_are_rows():
    frame = read_table(written("spam\r\n" + "ham\r\n" * 300 + "\r\n# 3\r\nspam\r\n\r\n"))
    assert frame["spam"].tolist() == ["ham"] * 300 + ["", "# 3", "spam", ""]


def test_a_row_that_starts_with_a_hash_is_a_row_or_an_error():
    assert cells(read_table(written("a,b\n#1,2\n# 3,4\n5,6\n"))) == [["#1", "2"], ["# 3", "4"], ["5", "6"]]
    for ragged in ("#3,4", "# 3,4", "#3", "# 3,4,5,6"):
        with pytest.raises(InputError, match=r"Row 3 has \d cells"):
            read_table(written(f"a,b,c\n1,2,3\n{ragged}\n4,5,6\n"))
    with pytest.raises(InputError, match="Row 3 has 1 cells"):
        read_table(written("a,b\n# 1,2\n# 2\n# 3,4\n"))


def test_whatever_is_skipped_is_in_the_notes():
    frame = read_table(written("Sales\n# by day\na,b\n1,2\n# checked\n\ufeffa,b\n3,4\n A ,b\n"))
    assert list(frame.index) == [4, 7]
    assert frame.attrs["automl_imb.notes"] == [
        "Skipped rows 1, 2 above the table, starting 'Sales'.",
        "Skipped rows 6, 8, where the header is repeated.",
        "Skipped the comment in row 5.",
    ]


def test_a_header_of_numbers_has_no_repeats_and_one_in_another_order_is_refused():
    assert cells(read_table(written("0,1,2,3\n5,1,1,0\n0,1,2,3\n"))) == [list("5110"), list("0123")]
    with pytest.raises(InputError, match="Row 32 repeats the header in another order"):
        read_table(written("a,b,c\n" + "1,2,3\n" * 30 + "b,a,c\n2,1,3\n"))


def test_rows_keep_their_numbers_across_blocks_and_chunks(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 100)
    lines = ["row,y", *(f"{number},a" if number % 7 else "" if number % 2 else "# note" for number in range(2, 500))]
    chunks = list(files.read_chunks(written("\n".join(lines))))
    frame = pd.concat(chunks)
    assert len(chunks) > 3
    assert frame["row"].astype(int).tolist() == list(frame.index) == [each for each in range(2, 500) if each % 7]


def test_a_row_past_the_limit_is_named(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 100)
    monkeypatch.setitem(limits.LIMITS, "bytes in one row of text", 100)
    with pytest.raises(InputError, match="Row 52 has over 100 bytes"):
        read_table(written("x,y\n" + "1,a\n" * 50 + '2,"b\n' + "3,c\n" * 90))


@pytest.mark.parametrize(
    ("line", "row"),
    [
        (r'"say \"hi\", then go",C:\data', ['say "hi", then go', r"C:\data"]),
        (r'"ends in \"",x', ['ends in "', "x"]),
        (r"one\, two,a\\b", ["one, two", r"a\b"]),
        (r'"C:\data\",\\host\x', ["C:\\data\\", r"\\host\x"]),
        (r"C:\data\,x", ["C:\\data\\", "x"]),
        (r'"a \""b\"" c",x', [r"a \"b\" c", "x"]),
    ],
)
@pytest.mark.parametrize("rows_before", [0, 400])
def test_backslashes_escape_only_where_the_file_shows_it(line, row, rows_before, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
    frame = read_table(written("n,a,b\n" + "1,p,q\n" * rows_before + f"2,{line}\n3,r,s\n"))
    assert cells(frame)[rows_before:] == [["2", *row], ["3", "r", "s"]]


STYLES = [
    {},
    {"quoting": csv.QUOTE_ALL},
    {"doublequote": False, "escapechar": "\\", "quoting": csv.QUOTE_ALL},
    {"escapechar": "\\", "quoting": csv.QUOTE_NONE},
]


@pytest.mark.parametrize("seed", range(60))
def test_the_rows_written_are_the_rows_read(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(text, "BLOCK_BYTES", int(rng.integers(500, 3000)))
    separator = str(rng.choice(list(",;\t|")))
    rows = plain_rows(80, rng)
    rows[0][2] = f'a "b"{separator} c'
    for row in rng.integers(1, 80, 25):
        rows[row][rng.choice([2, 4])] = "".join(rng.choice(list("ab é,;\t|\"'\n\\#"), rng.integers(7)))
    for row in rng.integers(1, 80, 3):
        rows[row] = [""] * len(NAMES)
    stream = io.StringIO()
    ending = "\r\n" if seed % 3 else "\n"
    writer = csv.writer(stream, delimiter=separator, lineterminator=ending, **STYLES[seed % len(STYLES)])
    for row in [NAMES, *rows]:
        writer.writerow(row)
        stream.write(ending * int(rng.random() < 0.05))
    frame = read_table(written(stream.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))))
    assert list(frame.columns) == NAMES
    assert cells(frame) == rows


def test_damage_leaves_every_row_or_is_refused(monkeypatch):
    refused = 0
    for seed in range(300):
        rng = np.random.default_rng(seed)
        monkeypatch.setattr(text, "BLOCK_BYTES", int(rng.integers(500, 3000)))
        separator = str(rng.choice(list(",;\t|")))
        rows = plain_rows(40, rng)
        columns = rng.choice(len(NAMES), 2)
        for row in rng.integers(40, size=rng.integers(1, 4)):
            column = rng.choice(columns)
            damage = rng.choice(['"{}', '"{}', '{}"', '{}"', '"', "#{}", "# {}", "{}\\", '{0}"{0}', "{}" + separator])
            rows[row][column] = damage.format(rows[row][column])
        try:
            frame = read_table(written(joined([NAMES, *rows], separator, str(rng.choice(["\n", "\r\n", "\r"])))))
        except InputError:
            refused += 1
        else:
            assert (list(frame.columns), list(frame.index)) == (NAMES, list(range(2, 42))), seed
    assert 100 < refused < 250
