"""Columns are matched by label, and rows by position only where no index says otherwise."""

import numpy as np
import pandas as pd
import pytest

from automl_imb import InputError
from tests.support import blobs, quick

X, Y = blobs(features=3)


@pytest.mark.parametrize("labels", [[0, 1, 2], [1, 2, 3], [2, 0, 1], [("a", 1), ("a", 2), ("b", 1)], [0.5, "b", 7]])
def test_columns_of_any_label_can_be_reordered(labels):
    frame = pd.DataFrame(X, columns=pd.Index(labels))
    model = quick(outer_cv=None).fit(frame, Y)
    expected = model.predict_proba(X)
    for order in ([0, 1, 2], [2, 0, 1], [1, 2, 0]):
        np.testing.assert_array_equal(model.predict_proba(frame.iloc[:, order]), expected)
    np.testing.assert_array_equal(
        model.predict_proba(pd.concat([frame.iloc[:, ::-1], pd.Series(Y, name="more")], axis=1)), expected
    )


def test_columns_that_are_really_called_x0_and_x1_are_not_taken_by_position():
    model = quick(outer_cv=None).fit(pd.DataFrame(X[:, :2], columns=["x0", "x1"]), Y)
    with pytest.raises(InputError, match=r"lacks columns.*'x1'"):
        model.predict(pd.DataFrame(X[:, :2], columns=["id", "x0"]))


def test_a_frames_own_attrs_are_not_taken_for_ours():
    frame = pd.DataFrame(abs(X), columns=list("abc"))
    frame.attrs = {"notes": "from the third quarter", "weight": "a"}
    model = quick().fit(frame, Y)
    assert (model.notes_, model.schema_["used"].all()) == ([], True)


def test_a_missing_label_is_not_made_up_for_by_position():
    model = quick(outer_cv=None).fit(pd.DataFrame(X, columns=[1, 2, 3]), Y)
    with pytest.raises(InputError, match=r"lacks columns.*'3'"):
        model.predict(pd.DataFrame(X, columns=[1, 2, 4]))


@pytest.mark.parametrize(
    ("labels", "drop", "used"),
    [
        ([1, 2, 3], [1], [False, True, True]),
        ([1, 2, 3], 3, [True, True, False]),
        ([0, 1, 2], [1], [True, False, True]),
        (["a", "b", "c"], [1], [True, False, True]),
        ([("a", 1), ("a", 2), ("b", 1)], ("a", 2), [True, False, True]),
    ],
)
def test_drop_goes_by_label_before_position(labels, drop, used):
    model = quick(outer_cv=None, drop=drop).fit(pd.DataFrame(X, columns=pd.Index(labels)), Y)
    assert model.schema_["used"].tolist() == used


def test_an_index_in_another_order_is_refused():
    frame, y = pd.DataFrame(X), pd.Series(Y)
    moved = frame.sort_values(0)
    model = quick(outer_cv=None).fit(moved, y.loc[moved.index])
    calls = [
        lambda: model.fit(moved, y),
        lambda: model.evaluate(moved, y),
        lambda: model.score(moved, y.to_frame()),
        *(lambda role=role: model.fit(moved, Y, **{role: y + 1}) for role in ("groups", "time", "sample_weight")),
    ]
    for call in calls:
        with pytest.raises(InputError, match="same index in another order"):
            call()
    assert model.score(frame[100:], y[100:].reset_index(drop=True)) > 0.7
