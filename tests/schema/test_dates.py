from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

from automl_imb import InputError
from automl_imb.schema.preparing import prepare
from automl_imb.schema.spelling import Spelling
from tests.schema.support import DAY, HOUR, NAN, later, learnt, parser_of

CLOCKS = pd.date_range("2024-01-01 04:00", periods=60, freq="127h")


def seconds(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


def hours(values):
    return (values % DAY / HOUR).tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["13/01/1970", "02/01/1970"], [12 * DAY, DAY]),
        (["01/13/70", "1/2/70 1:00 pm"], [12 * DAY, 37 * HOUR]),
        (["13/01/1970", "01/14/1970"], [12 * DAY, 13 * DAY]),
        (["2 Jan 1970", "January 3rd, 1970 at 6:00 AM", None], [DAY, 54 * HOUR, NAN]),
        (["Fri Jan 2 01:00:00 1970", "02JAN1970:02:00:00", "1970年1月2日"], [25 * HOUR, 26 * HOUR, DAY]),
        (["1970-01-01T09", "1970-01-01 10"], [9 * HOUR, 10 * HOUR]),
        (["1970-01-01 10:30:5", "1970-1-2 9:5"], [10.5 * HOUR + 5, 33 * HOUR + 300]),
        (["1970-01-02-02.30.04.000000", "02-Jan-70 02.30.04.000000 AM"], [DAY + 9004] * 2),
        (["1970. 01. 02.", "02/1970"], [DAY, 31 * DAY]),
        (["1970-02", "Mar 1970", "1970Q2"], [31 * DAY, 59 * DAY, 90 * DAY]),
        ([date(1970, 1, 2), None, "1970-01-03"], [DAY, NAN, 2 * DAY]),
        (pd.period_range("1970-01", periods=2, freq="M"), [0, 31 * DAY]),
        (pd.array([date(1970, 1, 2), None], "date32[pyarrow]"), [DAY, NAN]),
        (["9999-12-31", "0001-01-01", "0000-00-00"], [seconds(9999, 12, 31), seconds(1, 1, 1), NAN]),
        (["9999-12-31 23:59:59+00:00", "NA"], [seconds(9999, 12, 31, 23, 59, 59), NAN]),
        (np.array(["9999-12-31", "NaT"], "datetime64[s]"), [seconds(9999, 12, 31), NAN]),
    ],
)
def test_spellings_of_dates(cells, expected):
    column, values = learnt(cells)
    assert column.kind == "date"
    np.testing.assert_array_equal(values, expected)
    np.testing.assert_array_equal(later(column, cells), expected)


@pytest.mark.parametrize("form", ["%d-%b-%y", "%m/%d/%y"])
@pytest.mark.parametrize("years", [(1935, 2004), (2019, 2024), (1996, 2003)])
def test_years_of_two_digits_get_the_century_of_their_column(form, years):
    days = pd.date_range(f"{years[0]}-01-13", f"{years[1]}-12-31", 80).normalize()
    expected = (days - pd.Timestamp(0)).total_seconds()
    for trained in (days, days.strftime(form)):
        column, values = learnt(trained, Spelling(day_first=False))
        np.testing.assert_array_equal(values, expected)
        np.testing.assert_array_equal(later(column, days.strftime(form)), expected)


def test_a_stated_order_gives_way_to_a_column_at_fit_and_is_refused_later():
    stated, cells = Spelling(day_first=True), ["01/26/1970", "01/05/1970"]
    column, values = learnt(cells, stated)
    assert values.tolist() == later(column, cells, stated).tolist() == [25 * DAY, 4 * DAY]
    with pytest.raises(InputError, match="or as stated"):
        parser_of(cells, stated).read(learnt(CLOCKS)[0])


def test_digits_alone_are_a_date_when_the_user_says_so():
    assert learnt([19700102, 19700103])[0].kind == "number"
    assert learnt([19700102, "19700103"], asked="date")[1].tolist() == [DAY, 2 * DAY]


def test_an_impossible_date_is_missing_and_reported():
    notes = []
    data = prepare(pd.DataFrame({"c": ["2023-02-30", *CLOCKS.strftime("%Y-%m-%d")]}), np.arange(61) % 2, notes)
    assert np.isnan(data.table.numbers).any(axis=1).tolist() == [True] + [False] * 60
    assert "Read '2023-02-30' as missing among the dates" in notes[0]


def test_the_order_of_day_and_month_is_learnt_once_and_never_guessed():
    assert learnt(["02/01/1970"], other=["25/12/2020"])[1][0] == DAY
    assert learnt(["02/01/1970"], Spelling(day_first=False))[1][0] == 31 * DAY
    for cells in (["01/01/2020", "03/04/2020"], ["13/01/2020", "03/04/2020", "01/13/2020"]):
        with pytest.raises(InputError, match=r"row 1 holds '03/04/2020'.*--day-first"):
            learnt(cells)
    column = learnt(["13/01/1970"])[0]
    assert later(column, ["02/01/1970"]).tolist() == [DAY]
    with pytest.raises(InputError, match="not spelt as the training data was"):
        parser_of(["02/01/1970", "01/13/1970"]).read(column)


@pytest.mark.parametrize(
    ("text", "utc_hour"),
    [
        ("2024-03-01 17:00:00 UTC+09:00", 8),
        ("Fri Mar 01 2024 17:00:00 GMT+0900 (Japan Standard Time)", 8),
        ("2024-03-01T17:00:00+09:00", 8),
        ("2024-03-01 17:00 JST", 8),
        ("2024-03-01 17:00 America/New_York", 22),
        ("2024-03-01 17:00:00 EST", 22),
        ("Fri, 01 Mar 2024 17:00:00 -0330", 20.5),
        ("2024-03-01 5:00 PM GMT-3", 20),
        ("2024-03-01T17:00:00.000Z", 17),
    ],
)
def test_a_zone_gives_the_moment_and_leaves_the_local_hour(text, utc_hour):
    X = pd.DataFrame({"at": [text, "2024-03-02 09:00:00+01:00"] * 2, "x": range(4)})
    data = prepare(X, [0, 0, 1, 1], [], time="at")
    assert data.time[0] == seconds(2024, 3, 1) + utc_hour * HOUR
    np.testing.assert_allclose(data.table.numbers[:2, :2], [[4, 17], [5, 9]])


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/New_York", "Europe/London"])
@pytest.mark.parametrize("as_text", [False, True])
def test_hours_are_local_whether_later_stamps_have_the_zone_none_or_utc(zone, as_text):
    zoned = CLOCKS.tz_localize(zone)
    column, values = learnt(zoned.astype(str) if as_text else zoned)
    assert hours(values) == CLOCKS.hour.tolist()
    for stamps in (zoned, CLOCKS, zoned.tz_convert("UTC"), zoned.tz_convert("UTC").strftime("%Y-%m-%dT%H:%M:%SZ")):
        np.testing.assert_array_equal(later(column, stamps), values)
    assert hours(later(learnt(CLOCKS)[0], zoned)) == CLOCKS.hour.tolist()


def test_a_moment_has_one_hour_from_whichever_zone_it_is_sent():
    column = learnt(CLOCKS.tz_localize("Europe/Berlin"))[0]
    noon = pd.Timestamp("2024-07-01 12:00", tz="Europe/Berlin")
    assert hours(later(column, [str(noon.tz_convert(f"Europe/{city}")) for city in ("London", "Athens")])) == [12, 12]


def test_summer_time_that_the_fit_never_saw_keeps_its_hour():
    column = learnt(["2024-01-05 09:00+01:00", "2024-01-06 10:00+01:00"])[0]
    assert hours(later(column, ["2024-07-05 09:00+02:00"])) == [9]


def test_equal_moments_in_two_zones_keep_their_own_hours():
    moment = pd.Timestamp("2024-03-01 12:00", tz="UTC")
    cells = pd.Series([moment.tz_convert("Asia/Tokyo"), moment.tz_convert("America/Chicago")], dtype=object)
    assert hours(learnt(cells)[1]) == [21, 6]


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%m/%d/%y %I:%M:%S %p", "%a, %d %b %Y %H:%M:%S", "%c"]
)
def test_any_moment_comes_back_from_any_form(form):
    moments = np.random.default_rng(0).integers(0, 2e9, 200)
    cells = pd.to_datetime(moments, unit="s").strftime(form)
    column, values = learnt(cells)
    np.testing.assert_array_equal(values, moments)
    np.testing.assert_array_equal(later(column, cells), moments)
