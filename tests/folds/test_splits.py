import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit, RepeatedStratifiedKFold, TimeSeriesSplit

from automl_imb import InputError
from automl_imb.contract import thin
from automl_imb.folds.plan import make_plan
from automl_imb.schema.preparing import prepare
from tests.support import blobs, quick, several


def planned(X, y, outer="auto", inner="auto", gap=0, **rows):
    notes = []
    data = prepare(X, y, [], **rows)
    return data, make_plan(data, outer, inner, 0, gap, notes), notes


@pytest.mark.parametrize("seed", range(40))
def test_no_search_trains_or_validates_on_its_outer_fold_its_own_group_or_its_future(seed):
    rng = np.random.default_rng(seed)
    X, y = several(rng.integers(25, 200, rng.integers(2, 5)), seed)
    groups = rng.integers(0, rng.integers(12, 100), len(y)) if seed % 2 else None
    time = rng.integers(0, 50, len(y)) if seed % 4 > 1 else None
    _, plan, _ = planned(X, y, *[("auto", "auto"), (3, "auto"), (4, 2)][seed % 3], gap=2, groups=groups, time=time)
    assert len(plan.scopes) > 1
    for scope in plan.scopes:
        pairs = [(plan.splits[scope.refit_split], scope.test)]
        for folds in scope.repeats:
            valid = np.concatenate([fold.valid for fold in folds])
            assert len(set(valid)) == len(valid)
            assert not set(valid) & set(scope.test)
            assert time is not None or len(valid) + len(scope.test) == len(y)
            pairs += [(plan.splits[fold.split], np.r_[fold.valid, scope.test]) for fold in folds]
        for split, scored in pairs:
            assert set(scored) <= set(split.held_out)
            assert not set(split.train) & set(scored)
            assert set(y[split.train]) == set(y)
            assert groups is None or not set(groups[split.train]) & set(groups[scored])
            assert time is None or not len(scored) or time[split.train].max() + 2 < time[scored].min()


def test_five_shared_folds_cost_fifteen_fits_and_are_stratified():
    data, plan, _ = planned(*blobs(500, 0.2))
    assert len(plan.splits) == 15 + 1
    assert [np.bincount(data.y[scope.test]).tolist() for scope in plan.scopes[1:]] == [[80, 20]] * 5


def test_a_scarce_class_gets_fewer_folds_and_the_run_says_so():
    _, plan, notes = planned(*blobs(100, 0.03))
    assert len(plan.scopes) == 4
    assert notes == ["Used 3 folds instead of 5: class '1' has only 3 rows."]


def test_positives_in_two_groups_give_two_folds_and_no_estimate():
    X, y = blobs(200, 0.1)
    groups = np.where(y, np.arange(200) % 2, np.arange(200) % 10)
    _, plan, notes = planned(X, y, groups=groups)
    assert [y[fold.valid].any() for fold in plan.scopes[0].repeats[0]] == [True, True]
    assert len(plan.scopes) == 1
    assert "no estimate" in notes[-1]
    with pytest.raises(InputError, match="has only 2 groups"):
        planned(X, y, 5, groups=groups)
    with pytest.raises(InputError, match="has only 1 group"):
        planned(X, y, groups=np.where(y, 0, groups))


@pytest.mark.parametrize(
    ("folds", "rows", "message"),
    [
        ([(range(150), range(150, 300)), (range(140, 300), range(150))], {}, "Fold 2 of outer_cv has .* overlap"),
        ([(range(150), range(150, 300)), (range(200), range(200, 300))], {}, "Fold 2 of outer_cv overlaps"),
        ([(range(150), range(150, 301))], {}, "Fold 1 of outer_cv is not a pair"),
        (KFold(3), {"groups": np.arange(300) % 30}, "one group"),
        (KFold(3), {"time": np.arange(300)}, "later than"),
    ],
)
def test_unsound_folds_are_refused_by_number(folds, rows, message):
    with pytest.raises(InputError, match=message):
        planned(*blobs(), folds, **rows)


@pytest.mark.parametrize(
    ("cv", "rows"),
    [
        (RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0), {}),
        (PredefinedSplit(np.arange(300) % 4), {}),
        (GroupKFold(3), {"groups": np.arange(300) % 30}),
        (TimeSeriesSplit(2), {"time": np.arange(300)[::-1]}),
    ],
)
def test_the_users_splitters_serve_both_levels(cv, rows):
    model = quick(outer_cv=cv, inner_cv=cv).fit(*blobs(share=0.25, gap=2.5), **rows)
    assert len(model.model_.evidence.outer) == cv.get_n_splits()
    assert model.estimate_.loc["roc_auc", "mean"] > 0.88


def test_a_large_table_is_scored_on_all_rare_rows_and_a_weighted_sample_of_the_rest():
    data, plan, _ = planned(*blobs(30_000, 0.01, features=1))
    assert np.bincount(data.y[plan.weights > 0]).tolist() == [11_700, 300]
    np.testing.assert_allclose(np.bincount(data.y, plan.weights), [29_700, 300])


def test_thinning_takes_from_the_largest_classes_first():
    y = np.repeat([0, 1, 2], [1000, 300, 20])
    assert np.bincount(y[thin(y, 420, 0)]).tolist() == [200, 200, 20]
    assert np.bincount(y[thin(y, 1000, 0)]).tolist() == [680, 300, 20]


def test_windows_are_placed_so_that_a_long_gap_fits():
    X, y = blobs(4000, 0.1)
    day = np.arange(4000) // 100
    _, plan, notes = planned(X, y, gap=7, time=day)
    assert [len(scope.repeats[0]) for scope in plan.scopes] == [3] * 4
    for split in plan.splits:
        assert len(split.train) >= 200
        assert not len(split.held_out) or day[split.train].max() + 7 < day[split.held_out].min()
    tested = np.concatenate([scope.test for scope in plan.scopes])
    assert tested.tolist() == list(range(tested[0], 4000))
    assert notes[0] == (
        f"The estimate is from {len(tested):,} of 4,000 rows, with {y[tested].sum()} of 400 positives: "
        f"{tested[0]:,} are earlier than any that was tested."
    )


def test_windows_start_after_a_class_that_appears_late():
    X, y = blobs(1000, 0.2)
    _, plan, _ = planned(X, y * (np.arange(1000) > 500), time=np.arange(1000))
    assert [len(scope.repeats[0]) for scope in plan.scopes] == [3] * 4


def test_windows_that_cannot_fit_are_counted_and_the_cause_is_named():
    X, y = blobs(400, 0.2)
    _, plan, notes = planned(X, y, time=np.arange(400) // 100)
    assert notes[0].startswith(f"Used {len(plan.scopes) - 1} folds instead of 3: the rows have 4 distinct times")
    with pytest.raises(InputError, match=r"each window is 125% of the time.*Shorten time_gap"):
        planned(X, y, gap=500, time=np.arange(400))


def test_rows_that_groups_keep_out_of_a_window_are_counted():
    _, plan, notes = planned(*blobs(900, 0.2), time=np.arange(900), groups=np.arange(900) % 90)
    tested = sum(len(scope.test) for scope in plan.scopes)
    assert f"from {tested} of 900 rows" in notes[0]
    early = plan.scopes[1].test.min()
    assert f"{early} are earlier than any that was tested, and {900 - early - tested} have a group" in notes[0]


def test_the_gap_also_holds_in_the_users_folds():
    time = np.arange(600)
    _, plan, _ = planned(*blobs(600, 0.2), TimeSeriesSplit(2), TimeSeriesSplit(2), gap=20, time=time)
    assert {split.held_out.min() - split.train.max() for split in plan.splits if len(split.held_out)} == {21}


def test_test_rows_that_lack_a_class_are_refused_or_reported():
    X, y = several((200, 60, 30))
    rows = np.arange(len(y))
    common, two = rows[y == 0][:50], rows[y < 2][:50]
    with pytest.raises(InputError, match="test rows of outer_cv are all of one class"):
        planned(X, y, [(np.setdiff1d(rows, common), common)])
    assert (
        "The estimate leaves out '2', of which no row was tested." in planned(X, y, [(np.setdiff1d(rows, two), two)])[2]
    )
