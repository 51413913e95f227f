import numpy as np
import pandas as pd
import pytest

from automl_imb import InputError
from automl_imb.schema.dataset import prepare
from tests.support import blobs

X, Y = blobs(400, 0.15)
ORDER = np.argsort(Y, kind="stable")
FRAME, Y = pd.DataFrame(X[ORDER], columns=list("abcd")), Y[ORDER]
RNG = np.random.default_rng(0)


def screened(**options):
    columns = {name: options.pop(name) for name in list(options) if name not in ("keep", "drop", "groups", "time")}
    notes = []
    data = prepare(FRAME.assign(**columns), Y, notes, **options)
    return [column.name for column in data.schema.columns][4:], " ".join(notes)


@pytest.mark.parametrize(
    ("name", "values", "why"),
    [
        ("n", np.arange(400), "counts the rows"),
        ("n", np.r_[np.arange(340), np.arange(60)], "counts the rows"),
        ("n", np.cumsum(RNG.integers(1, 50, 400)), "counts the rows"),
        ("n", RNG.permutation(400) + 1000, "is an id"),
        ("customerID", RNG.choice(10**6, 400, replace=False), "is an id"),
        ("id", np.arange(400) // 4, "pass it as the group"),
        ("code", [f"C-{each}" for each in range(400)], "is an id"),
        ("n", 7 - 2 * Y, "another coding"),
        ("n", np.where(Y, "churned", "stayed"), "another coding"),
        ("n", np.where(Y, RNG.choice(["stolen", "forged"], 400), "fine"), "another coding"),
        ("n", np.where(Y, RNG.random(400), np.nan), "one class only"),
        ("n", np.where(Y & (RNG.random(400) < 0.6), "refund", ""), "one class only"),
        ("n", pd.Series(pd.Timestamp("2020-01-01"), range(400)).where(Y == 0), "one class only"),
    ],
)
def test_ids_and_restated_labels_are_left_out_unless_kept(name, values, why):
    used, notes = screened(**{name: values})
    assert used == []
    assert why in notes
    assert screened(**{name: values}, keep=[name])[0] == [name]


@pytest.mark.parametrize(
    "values",
    [
        RNG.choice(10**6, 400, replace=False),
        np.sort(RNG.normal(size=400)),
        np.sort(RNG.integers(18, 90, 400)),
        np.where(RNG.random(400) < 0.03, 1.0 + RNG.random(400), np.nan),
        np.where(RNG.random(400) < 0.9, Y, 1 - Y),
    ],
)
def test_measurements_stay(values):
    assert screened(n=values)[0] == ["n"]


def test_a_measurement_that_separates_the_classes_stays_and_is_pointed_out():
    used, notes = screened(n=RNG.normal(size=400) + 20 * Y)
    assert used == ["n"]
    assert "Kept 'n', which alone can tell" in notes


def test_constant_group_and_time_columns_are_not_features():
    used, notes = screened(
        same=1, blank=np.nan, site=RNG.integers(0, 20, 400), t=RNG.random(400), groups="site", time="t"
    )
    assert used == []
    assert "never vary: 'same', 'blank'" in notes
    with pytest.raises(InputError, match=r"No column is left.*another coding"):
        prepare(pd.DataFrame({"n": Y}), Y, [])


def test_rows_with_no_label_are_set_aside_and_counted():
    notes = []
    data = prepare(FRAME, np.where(np.arange(400) % 10, Y, np.nan), notes, groups=np.arange(400))
    assert len(data.table) == len(data.y) == len(data.groups) == 360
    assert notes == ["Set aside 40 rows that have no label."]


@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize("new_ids", [False, True])
def test_copies_of_the_minority_share_a_group(coarse, new_ids):
    rows = RNG.permutation(np.r_[np.arange(400), RNG.choice(np.flatnonzero(Y), 280)])
    frame = FRAME.round() if coarse else FRAME
    data = prepare(frame.iloc[rows].assign(id=np.arange(680) if new_ids else rows), Y[rows], [])
    assert [column.name for column in data.schema.columns] == list("abcd")
    assert pd.Series(data.groups).groupby(rows).nunique().max() == 1


def test_rows_that_repeat_by_nature_are_left_alone():
    assert prepare(FRAME > 0.5, Y, []).groups is None
