from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from automl_imb import InputError
from automl_imb.schema.cells import Spelling
from automl_imb.schema.columns import Cells, Column
from automl_imb.schema.labels import find_classes, typed_labels

NAN = np.nan


def read(cells, stated=None, **others):
    reader = Cells(pd.DataFrame({"c": cells, **others}), stated or Spelling())
    return reader.read(reader.infer("c"))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "2", "?"], [1234.5, 2, NAN]),
        (["1.234,5", "2", "NA"], [1234.5, 2, NAN]),
        (["1.234", "2"], [1.234, 2]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1 234,5 €", "\u22123,5 €"], [1234.5, -3.5]),
        (["(12.5)", "3.5-", "1e3", "inf"], [-12.5, -3.5, 1000, NAN]),
        (["\uff18\uff0e5", "2"], [8.5, 2]),
        (["12%", "0.5 %"], [0.12, 0.005]),
        (["TRUE", "false", ""], [1, 0, NAN]),
        ([Decimal("1.5"), None, 2], [1.5, NAN, 2]),
        (pd.array([1, None], "Int8"), [1, NAN]),
        (pd.array([True, None], "boolean"), [1, NAN]),
        (["13/01/1970", "02/01/1970"], [12 * 86_400, 86_400]),
        (["01/13/70", "1/2/70 1:00 pm"], [12 * 86_400, 37 * 3600]),
        (["2 Jan 1970", "1970-01-01T02:00:00+01:00", None], [86_400, 3600, NAN]),
        ([date(1970, 1, 2), None], [86_400, NAN]),
    ],
)
def test_spellings_of_numbers_and_dates(cells, expected):
    np.testing.assert_allclose(read(cells), expected)


def test_what_one_column_leaves_open_another_or_the_user_settles():
    assert read(["1.234", "2"], other=["0,5", "1,25"])[0] == 1234
    assert read(["1,234", "2"], other=["0.5", "1.25"])[0] == 1234
    assert read(["1,234", "2"], Spelling(decimal=","))[0] == 1.234
    assert read(["02/01/1970"], other=["25/12/2020"])[0] == 86_400
    assert read(["02/01/1970"], Spelling(day_first=False))[0] == 31 * 86_400


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["2", "1,234"], r"decimals or thousands: column 'c', row 1 holds '1,234'.*--decimal"),
        (["01/01/2020", "03/04/2020"], r"row 1 holds '03/04/2020'.*--day-first"),
        (["13/01/2020", "01/13/2020"], "two orders"),
        (["2020-01-01", "2020-02-31"], "date is needed.*row 1"),
        (["1.5", "2.5", "3,5"], "number is needed.*row 2"),
    ],
)
def test_ambiguous_or_impossible_cells_are_named(cells, message):
    with pytest.raises(InputError, match=message):
        read(cells)


def test_a_stray_word_is_reported_at_fit_and_a_new_one_is_refused_later():
    reader = Cells(pd.DataFrame({"c": [*map(str, range(30)), "unknown"]}))
    column = reader.infer("c")
    assert column == Column("c", "number", ("unknown",))
    assert "row 30 holds 'unknown'" in reader.notes[0]
    with pytest.raises(InputError, match="column 'c', row 1 holds 'twelve'"):
        Cells(pd.DataFrame({"c": ["Unknown", "twelve"]})).read(column)


def test_categories_match_across_case_padding_and_type():
    column = Cells(pd.DataFrame({"c": pd.Categorical([1, 2, "None", "New York"])})).infer("c")
    later = Cells(pd.DataFrame({"c": ["2.0", " new  york", "NONE", "?", "Paris", None]})).read(column)
    assert [column.words[int(code)] for code in later[:3]] == ["2", "new york", "none"]
    assert later[3:].tolist() == [-1, -2, -1]


def test_labels():
    notes = []
    classes, codes = find_classes(["None", "NA", "none ", "None", None, "?", NAN], None, notes)
    assert (classes.labels.tolist(), classes.positive, codes.tolist()) == (["NA", "None"], 0, [1, 0, 1, 1, -1, -1, -1])
    assert notes == ["Took 'None', 'none ' to be one class."]
    classes, codes = find_classes(typed_labels(pd.Series(["1.0", "-1", " 1", "", "NA"])), "1", [])
    assert (classes.labels.tolist(), classes.positive, codes.tolist()) == ([-1, 1], 1, [1, 0, 1, -1, -1])
    with pytest.raises(InputError, match="no class '2'"):
        classes.encode([1, 2])


@pytest.mark.parametrize("seed", range(2))
def test_a_row_alone_is_read_as_it_is_among_many(seed):
    rng = np.random.default_rng(seed)
    pools = {
        "real": [1.5, -0.0, NAN, np.inf, -np.inf, 1e305],
        "whole": [3, -7, 2**62 + 1],
        "mixed": [1, 2.5, "3", " 4 ", None, "?", Decimal("0.25")],
        "word": ["Web", " web ", "Café", "CAFÉ", "a\u00a0b", "a b", "", "NA", None, 2, "2.0", "2", "\tTab\n"],
        "flag": [True, False],
    }
    frame = pd.DataFrame({name: [pool[at] for at in rng.integers(len(pool), size=150)] for name, pool in pools.items()})
    frame = frame.assign(small=frame["real"].clip(-9, 9).astype("float32"), gappy=pd.array([1, None, 2] * 50, "Int64"))
    columns = [Cells(frame[:20]).infer(name) for name in frame]
    many = pd.DataFrame(Cells(frame).read_all(columns))
    alone = pd.concat(pd.DataFrame(Cells(frame[at : at + 1]).read_all(columns)) for at in range(len(frame)))
    np.testing.assert_array_equal(alone, many)
