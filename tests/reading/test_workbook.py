"""A workbook gives its table's cells with their types, whatever else is on the sheet."""

import datetime

import openpyxl
import pytest
from python_calamine import CalamineWorkbook

from automl_imb import InputError, read_table
from automl_imb.reading.sheet_gaps import close_gaps
from tests.reading.support import cells

ROWS = [[1000 + row, row / 8 + 0.01, "ok" if row % 5 else "fraud"] for row in range(200)]


def saved(rows, hidden=None, **extra):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for address, value in extra.items():
        book.active[address] = value
    if hidden:
        sheet = book.create_sheet("lookup", 0)
        sheet.sheet_state = hidden
        for row in (["code", "n"], ["a", 1]):
            sheet.append(row)
    book.save("a.xlsx")
    return "a.xlsx"


@pytest.mark.parametrize("address", ["XFD5000", "A1048576", "XFD1048576", "XFD1", "XFD100", "B900", "H2"])
def test_a_stray_cell_is_named_and_costs_no_memory(address, tmp_path):
    path = saved([["ref", "x", "label"], *ROWS], **{address: "stray"})
    frame = read_table(path)
    assert (list(frame.columns), cells(frame), list(frame.index)) == (["ref", "x", "label"], ROWS, list(range(2, 202)))
    assert frame.attrs["automl_imb.notes"] == [f"Skipped the cells that lie apart from the table: '{address}'."]
    (tmp_path / "loaded.xlsx").write_bytes(close_gaps((tmp_path / path).read_bytes()).content)
    sheet = CalamineWorkbook.from_path("loaded.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    assert sheet.height * sheet.width < 5000


def test_empty_rows_inside_the_table_are_rows_and_rows_far_below_are_kept():
    top = [["Payments"], [], ["ref", "x", "label"], [], ROWS[0], [], ROWS[1], ["ref", "x", "label"]]
    frame = read_table(saved(top, A900000=7, B900000=0.5))
    assert cells(frame) == [[None] * 3, ROWS[0], [None] * 3, ROWS[1], [7, 0.5, None]]
    assert list(frame.index) == [4, 5, 6, 7, 900000]
    assert frame.attrs["automl_imb.notes"] == [
        "Skipped row 1 above the table, starting 'Payments'.",
        "Skipped row 8, where the header is repeated.",
        "Skipped the empty rows 9 to 899999.",
    ]


def test_cells_keep_their_types():
    noon = datetime.datetime(2024, 3, 1, 12)
    columns = {
        "ref": ([1001, None, 1003], "Int64"),
        "count": ([1, 2, 3], "int64"),
        "price": ([1.5, 2, None], "float64"),
        "mixed": ([4040, "1,5", 1.637], "object"),
        "code": (["007", " a ", None], "str"),
        "flag": ([True, None, False], "boolean"),
        "at": ([noon, datetime.datetime(9999, 12, 31), None], "datetime64[us]"),
        "clock": ([datetime.time(17, 30), None, datetime.time(1, 2, 3)], "object"),
        "took": ([datetime.timedelta(hours=30), None, datetime.timedelta(minutes=5)], "timedelta64[us]"),
    }
    rows = [list(row) for row in zip(*(values for values, _ in columns.values()), strict=True)]
    frame = read_table(saved([list(columns), *rows], C4="#DIV/0!"))
    assert cells(frame) == rows
    assert frame.dtypes.astype(str).to_dict() == {name: dtype for name, (_, dtype) in columns.items()}
    assert list(map(type, frame["mixed"])) == [int, str, float]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(state):
    path = saved([["ref", "x", "label"], *ROWS], hidden=state)
    frame = read_table(path)
    assert cells(frame) == ROWS
    assert "'lookup'" in frame.attrs["automl_imb.notes"][0]
    assert cells(read_table(path, sheet="lookup")) == [["a", 1]]
    with pytest.raises(InputError, match="hides the sheets 'lookup'"):
        read_table(saved([], hidden=state))


@pytest.mark.parametrize("rows", [[], [["a", "b"]], [["a"]]])
def test_a_sheet_with_no_rows_is_refused(rows):
    with pytest.raises(InputError, match="no rows"):
        read_table(saved(rows))


def test_merged_cells_fill_their_rows_and_formulas_with_no_result_are_named():
    book = openpyxl.Workbook()
    for row in [["region", "sum"], ["North", 1], [None, 2], ["South", "=1+2"], [None, 4], [None, 5]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("A4:A5")
    book.save("a.xlsx")
    frame = read_table("a.xlsx")
    assert frame["region"].fillna("").tolist() == ["North", "North", "South", "South", ""]
    assert frame.attrs["automl_imb.notes"][0].startswith("Formulas with no saved result")
