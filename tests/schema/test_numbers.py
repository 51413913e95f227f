from datetime import time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from automl_imb import InputError, read_table
from automl_imb.schema.preparing import prepare
from automl_imb.schema.spelling import Spelling
from tests.schema.support import DAY, HOUR, NAN, later, learnt, parser_of
from tests.support import quick

AMOUNTS = [f"{each}.25" for each in range(100, 160)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "2", "?"], [1234.5, 2, NAN]),
        (["1.234,5", "2", "NA"], [1234.5, 2, NAN]),
        (["1.234", "2"], [1.234, 2]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1.5", "2.5", "3,5"], [1.5, 2.5, 3.5]),
        (["1 234,5 €", "\u22123,5 €"], [1234.5, -3.5]),
        (["USD 12.50", "-USD 3", "1'200 USD"], [12.5, -3, 1200]),
        (["(12.5)", "3.5-", "1e3", "inf", "($4)"], [-12.5, -3.5, 1000, NAN, -4]),
        (["\uff18\uff0e5", "2"], [8.5, 2]),
        (["R$ 1167,79", "R$ 12", "\u0661\u0662"], [1167.79, 12, 12]),
        ([1.797e308, -1.797e308, 3], [NAN, NAN, 3]),
        (["59:59", "1:00:00", "0:30"], [3599, 3600, 30]),
        (["19h 27m", "1d 2h"], [19 * HOUR + 27 * 60, DAY + 2 * HOUR]),
        (["12%", "0.5 %"], [0.12, 0.005]),
        (["TRUE", "false", "", "#DIV/0!"], [1, 0, NAN, NAN]),
        ([Decimal("1.5"), None, 2], [1.5, NAN, 2]),
        (pd.array([Decimal("1.637"), None], pd.ArrowDtype(pa.decimal128(6, 3))), [1.637, NAN]),
        (pd.array([1, None], "Int8"), [1, NAN]),
        (pd.array([True, None], "boolean"), [1, NAN]),
        (pd.array([True, None], "bool[pyarrow]"), [1, NAN]),
        (pd.arrays.SparseArray([0, 2.5]), [0, 2.5]),
        ([4040.0, "12,5", 1.637, "1.234"], [4040, 12.5, 1.637, 1234]),
        (["0 days 01:00:30", "-1 days +23:00:00", "2 days", "1 day, 0:00:00.5"], [3630, -HOUR, 2 * DAY, DAY + 0.5]),
        (["P1DT2H0M0S", "17:30", "12:15 am", "5:30:00 PM"], [DAY + 2 * HOUR, 17.5 * HOUR, 900, 17.5 * HOUR]),
        ([time(1, 30), None, timedelta(days=1)], [1.5 * HOUR, NAN, DAY]),
        (pd.to_timedelta([90, None], "s"), [90, NAN]),
    ],
)
def test_spellings_of_numbers(cells, expected):
    column, values = learnt(cells)
    assert column.kind == "number"
    np.testing.assert_allclose(values, expected)
    np.testing.assert_allclose(later(column, cells), expected)


@pytest.mark.parametrize("typed", [pd.to_timedelta([5, 4000], "s"), [time(0, 0, 5), time(1, 6, 40)]])
def test_a_typed_duration_can_come_back_as_text(typed):
    assert later(learnt(typed)[0], [str(each) for each in typed]).tolist() == [5, 4000]


def test_what_one_column_leaves_open_another_or_the_user_settles():
    assert learnt(["1.234", "2"], other=["0,5", "1,25"])[1][0] == 1234
    assert learnt(["1,234", "2"], other=["0.5", "1.25"])[1][0] == 1234
    assert learnt(["1,234", "2"], Spelling(decimal=","))[1][0] == 1.234
    with pytest.raises(InputError, match=r"decimals or thousands: column 'c', row 1 holds '1,234'.*--decimal"):
        learnt(["2", "1,234"])


def test_the_spelling_learnt_at_fit_holds_and_never_touches_a_typed_value():
    column = learnt(["2.500,75", "12,5"])[0]
    cells = ["1.234", "1,234", 1.637, Decimal("1.637"), "7,5"]
    assert later(column, cells).tolist() == [1234, 1.234, 1.637, 1.637, 7.5]
    assert later(learnt(AMOUNTS)[0], ["1,234", "1.234", "0.5"]).tolist() == [1234, 1.234, 0.5]


def test_a_category_that_looks_like_a_number_has_no_say_in_the_spelling():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"sum": [f"{each},5" for each in rng.integers(2000, size=60)], "size": ["1.5", "big"] * 30})
    schema = prepare(X, rng.integers(2, size=60), []).schema
    assert schema.transform(pd.DataFrame({"sum": ["1.234"], "size": ["1.5"]})).numbers.tolist() == [[1234]]


def test_a_batch_in_another_spelling_is_read_where_it_is_clear_and_else_refused():
    column = learnt(["2.500,75", "12,5"])[0]
    assert later(column, ["1.5", "2,500.75"]).tolist() == [1.5, 2500.75]
    with pytest.raises(InputError, match=r"row 0 holds '1.234'.*not spelt as the training.*row 1 holds '1.5'"):
        parser_of(["1.234", "1.5"]).read(column)
    assert later(column, ["1.234", "1.5"], Spelling(decimal=".")).tolist() == [1.234, 1.5]


def test_small_values_leave_the_other_mark_open_so_a_batch_settles_it_and_a_lone_cell_is_refused():
    column = learnt(["0.627", "2.288"])[0]
    assert parser_of(["2,288", "0,627"]).read(column).tolist() == [2.288, 0.627]
    with pytest.raises(InputError, match="decimals or thousands"):
        parser_of(["2,288"]).read(column)


@pytest.mark.parametrize("strays", [["unknown"], ["unk", "tbd", "pending", "see note", "1O0"], ["not measured"] * 90])
def test_stray_words_count_as_missing_and_are_reported(strays):
    notes = []
    cells = [*AMOUNTS, *strays]
    data = prepare(pd.DataFrame({"c": cells}), np.arange(len(cells)) % 2, notes)
    np.testing.assert_array_equal(data.table.numbers[:, 0], [*map(float, AMOUNTS), *[NAN] * len(strays)])
    assert f"in {len(strays)} of {len(cells)} rows: column 'c', row 60 holds {strays[0]!r}" in notes[0]
    with pytest.raises(InputError, match="column 'c', row 1 holds 'twelve'"):
        later(data.schema.columns[0], [strays[0].upper(), "twelve"])


def test_common_words_among_numbers_keep_their_signal():
    rng = np.random.default_rng(0)
    cells = np.where(rng.random(600) < 0.5, rng.random(600).round(3), rng.choice(["too high", "not tested"], 600))
    y = rng.random(600) < np.where(cells == "too high", 0.7, 0.02)
    model = quick().fit(pd.DataFrame({"level": cells}), y)
    assert model.schema_.loc["level", "type"] == "number"
    assert model.predict(pd.DataFrame({"level": ["Too high", "not tested", 0.5]})).tolist() == [True, False, False]


def test_a_bare_number_is_not_taken_for_a_duration():
    with pytest.raises(InputError, match="needs a duration such as"):
        later(learnt(["24 days", "3 days"])[0], [120])


@pytest.mark.parametrize("mark", ".,")
def test_a_mark_that_only_the_large_values_have_sets_off_thousands(mark):
    values = np.arange(700, 3000, 37)
    assert learnt([f"{each:,}".replace(",", mark) for each in values])[1].tolist() == values.tolist()


def test_ticked_options_do_not_set_the_decimal_mark():
    assert learnt(["6.126", "7.500"] * 30, ticked=["1,2", "2,3", "3"] * 20)[1][0] == 6.126


def test_a_percentage_that_has_lost_its_sign_is_refused():
    column = learnt(["84%", "7.5%", 0.5])[0]
    assert later(column, ["12%", 0.12, "250%"]).tolist() == [0.12, 0.12, 2.5]
    for read in (lambda: later(column, [12]), lambda: learnt(["84%", "82"])):
        with pytest.raises(InputError, match="needs its % sign"):
            read()


def test_a_workbook_with_decimal_commas_in_its_text_cells_is_read():
    pd.DataFrame({"c": [4040, "12,5", 1.637, "1.234"] * 10, "y": [0, 1] * 20}).to_excel("a.xlsx", index=False)
    assert learnt(read_table("a.xlsx")["c"])[1][:4].tolist() == [4040, 12.5, 1.637, 1234]


def test_a_value_past_a_detection_limit_lies_just_beyond_it():
    below, at, above, far = learnt(["<0.5", "0.5", "> 200", "200", *AMOUNTS])[1][:4]
    assert 0.49 < below < at == 0.5
    assert far == 200 < above < 203


def test_a_unit_is_learnt_and_another_is_never_taken_for_it():
    column, values = learnt([f"{each} kg" for each in AMOUNTS])
    assert values.tolist() == [*map(float, AMOUNTS)]
    assert later(column, ["12.3KG", "4", 5.5]).tolist() == [12.3, 4, 5.5]
    for other in ("12 lb", "$12", "12:30", "12%", timedelta(hours=5)):
        with pytest.raises(InputError, match="number in kg"):
            later(column, [other])


@pytest.mark.parametrize(
    "cells",
    [
        ["01", "02", "HQ"] * 20,
        ["007", "010", "123"] * 20,
        [*map(str, range(400, 460)), "V57", "V58", "V59", "E888"] * 3,
        [f"{number}{letter}" for number in range(20) for letter in ("", "a", "b")] * 2,
        [*(f"{each} kg" for each in range(30)), *(f"{each} g" for each in range(30))] * 2,
        ["<=50K", ">50K"] * 20,
        ["PT", "P", "DE"] * 20,
    ],
)
def test_codes_are_not_numbers(cells):
    assert set(learnt(cells)[0].words) == set(cells)


def test_yes_and_no_are_one_and_zero_only_where_the_column_held_nothing_else():
    assert later(learnt([True, False])[0], ["Y", "no", "TRUE", 1, "0"]).tolist() == [1, 0, 1, 1, 0]
    with pytest.raises(InputError, match="A number is needed"):
        later(learnt([0, 1, 2])[0], ["n"])


@pytest.mark.parametrize("seed", range(10))
def test_any_amounts_come_back_from_any_spelling(seed):
    rng = np.random.default_rng(seed)
    values = (rng.normal(size=700) * 10.0 ** rng.integers(0, 7, 700)).round(rng.integers(1, 5))
    thousands, decimal = [("", "."), (",", "."), (".", ","), (" ", ","), ("'", "."), ("", ",")][seed % 6]
    form = rng.choice(["{}", "{}", "${}", "{} €", "{} km/h", " {} "])
    cells = [form.format(f"{each:,}".translate({44: thousands, 46: decimal})) for each in values]
    column, read = learnt(cells)
    np.testing.assert_array_equal(read, values)
    np.testing.assert_array_equal(later(column, cells), values)
