from datetime import date, time
from uuid import UUID

import numpy as np
import pandas as pd
import pytest

from automl_imb import DataWarning, InputError
from automl_imb.schema.preparing import prepare
from tests.schema.support import NAN, learnt, words


@pytest.mark.parametrize(
    "values",
    [["AA", "Aa", "aa"], ["AaBb", "AABB", "aabb", "Aabb"], ["mW", "MW", "kW"], ["A", "a", "B", "C"], ["01", "1", "x"]],
)
def test_values_that_differ_stay_apart(values):
    column = learnt(values * 20)[0]
    assert words(column, values) == values


def test_declared_categories_stay_apart_in_any_letter_case():
    assert learnt(pd.Categorical(["polish", "Polish", "other"] * 9))[0].words == ("other", "Polish", "polish")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Web", "Web", " web ", "WEB", "Shop"], ("Shop", "Web")),
        (["yes", "yes", "Y", "no", "no", "N", "1"], ("no", "yes")),
        (["M", "M", "m", "F", "F", "f"], ("F", "M")),
        (["NY"] * 40 + ["ny", "CA"], ("CA", "NY")),
        (["a  b", "a\u00a0b", "2", "2.0", 2], ("2", "a b")),
    ],
)
def test_stray_spellings_are_one_value(cells, expected):
    assert learnt(cells)[0].words == expected


def test_ignoring_letter_case_is_reported():
    notes = []
    prepare(pd.DataFrame({"c": ["Web", "WEB", "Shop"] * 4}), [0, 1] * 6, notes)
    assert notes == ["Joined spellings in 'c': 'Web', 'WEB', for one, are the same category."]


def test_spellings_whose_labels_differ_are_not_stray():
    cells = np.array(["urgent", "URGENT", "calm"] * 100)
    rng = np.random.default_rng(0)
    assert len(learnt(cells, y=rng.integers(2, size=300))[0].words) == 2
    assert len(learnt(cells, y=(rng.random(300) < np.where(cells == "URGENT", 0.8, 0.1)).astype(int))[0].words) == 3


@pytest.mark.parametrize(
    ("trained", "cells", "expected"),
    [
        (["01", "02", "HQ"], [1, 2.0, "1", "hq", 3, None], ["01", "02", "01", "HQ", "(unknown)", "(missing)"]),
        (["1.00", "2.50", "x"], [1, "1", 2.5, "2,5"], ["1.00", "1.00", "2.50", "2.50"]),
        (["1,000", "5", "other"], [1000, 1, "5,000"], ["1,000", "(unknown)", "(unknown)"]),
        (pd.Categorical([1, 2]), ["1.00", "02", True], ["1", "2", "(unknown)"]),
        (pd.Categorical(np.float32([0.1, 0.7])), ["0.1", 0.7, np.float32(0.1)], ["0.1", "0.7", "0.1"]),
        (["Y", "N", "unknown"], [True, 1, "yes", "FALSE", 0.0], ["Y", "Y", "Y", "N", "N"]),
        (pd.Categorical([0, 1, 2]), ["Y", "N"], ["(unknown)", "(unknown)"]),
        (["AA", "Aa", "BB"], ["aa", "bb", "Aa"], ["(unknown)", "BB", "Aa"]),
        (["08:00", "night"], [time(8), time(9)], ["08:00", "(unknown)"]),
        (["2 Jan 2024", "never"], [date(2024, 1, 2)], ["2 Jan 2024"]),
        (["a", "b"], ["None", "NA", "?", ""], ["(missing)"] * 4),
        (["None", "Minor"], [NAN, "", "None"], ["None"] * 3),
        (["None", "Minor", None], [NAN, "None"], ["(missing)", "None"]),
        ([UUID(int=7).bytes, b"shop"], [UUID(int=7), str(UUID(int=7)), "shop"], [str(UUID(int=7))] * 2 + ["shop"]),
        (
            pd.Categorical([1234567890123456789, 5]),
            ["1234567890123456789", "1234567890123456788", 1234567890123456789.0],
            ["1234567890123456789", "(unknown)", "1234567890123456789"],
        ),
    ],
)
def test_a_later_value_is_matched_exactly_first_and_then_where_that_is_unambiguous(trained, cells, expected):
    assert words(learnt(trained)[0], pd.Series(cells, dtype=object)) == expected


def test_a_number_that_may_have_lost_its_zeros_is_matched_exactly_and_pointed_out():
    with pytest.warns(DataWarning, match="Several known categories are the same number"):
        assert words(learnt(["1.1", "1.10", "x"])[0], [1.1]) == ["1.1"]


def test_a_number_that_could_be_two_codes_is_refused():
    with pytest.raises(InputError, match="Several known categories could be meant: column 'c', row 0 holds '1'"):
        words(learnt(["01", "001", "HQ"])[0], [1])
