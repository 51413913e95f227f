import numpy as np
import pandas as pd
import pytest

from automl_imb import InputError
from automl_imb.schema.preparing import prepare
from tests.support import blobs, quick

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
        ("n", np.where(Y, RNG.integers(3, 6, 400), RNG.integers(0, 3, 400)), "another coding"),
        ("n", np.where(Y, 1 + RNG.random(400), 0), "commonest value"),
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


@pytest.mark.parametrize("slips", [1, 5, 10])
@pytest.mark.parametrize(
    "restated",
    [
        lambda says: np.where(says, "closed", "open"),
        lambda says: pd.Series(pd.date_range("2020", periods=len(says), freq="h")).where(says),
        lambda says: np.where(says, "2024-03-01", "9999-12-31"),
        lambda says: says * np.random.default_rng(1).lognormal(size=len(says)),
        lambda says: np.where(says, [f"case {row} was sent to the police" for row in range(len(says))], ""),
        lambda says: np.where(says, [f"case {row} was sent to the police" for row in range(len(says))], "no case"),
        lambda says: np.where(says, [f"case-{row}" for row in range(len(says))], "none"),
        lambda says: np.where(says, "stolen", np.where(np.arange(len(says)) % 3, np.arange(len(says)) / 7, "late")),
    ],
)
def test_a_label_that_is_restated_with_slips_is_left_out(restated, slips):
    X, y = blobs(5000, 0.05)
    says = (y == 1) ^ (np.arange(5000) < slips)
    schema = prepare(pd.DataFrame(X).assign(later=restated(says)), y, []).schema
    assert schema.describe()["used"].tolist() == [True] * 4 + [False]


def test_strong_columns_that_could_be_real_stay_and_are_pointed_out():
    rng = np.random.default_rng(0)
    y = blobs(3000, 0.05)[1]
    texts = [" ".join([*rng.choice(list("abcdefgh"), 5).astype(object) * 3, "win" * each]) for each in y]
    X = pd.DataFrame({"test": np.where(rng.random(3000) < 0.01, 1 - y, y), "message": texts})
    X["status"] = 2 * rng.integers(10, size=3000) + y
    notes = []
    assert len(prepare(X, y, notes).schema.columns) == 3
    assert notes[0].startswith("Kept 'test', 'message', 'status', which alone")


def test_a_table_sorted_by_a_whole_amount_and_a_counter_of_cycles_keep_them():
    rng = np.random.default_rng(0)
    amount = np.sort(rng.lognormal(13, 1, 600).astype(int))
    cycle = np.concatenate([np.arange(life) for life in (190, 200, 210)])
    failing = np.concatenate([np.arange(life) >= life - 30 for life in (190, 200, 210)])
    large = rng.random(600) < np.linspace(0, 0.7, 600) ** 2
    for values, y in ((amount, large), (amount[::-1], large[::-1]), (cycle, failing)):
        assert prepare(pd.DataFrame({"n": values}), y, []).schema.describe()["used"].all()


def coarse(rows, seed=0):
    """Answers on a form: no column alone tells rows apart, but together they do."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(0, 5, (rows, 14))).add_prefix("q")
    return X, (rng.random(rows) < 0.04 + 0.03 * X["q0"]).to_numpy()


@pytest.mark.parametrize(
    "copying",
    [
        lambda rng: np.tile(np.arange(1000), 2),
        lambda rng: np.r_[np.arange(1000), rng.choice(1000, 200, replace=False)],
        lambda rng: np.arange(1000).repeat(rng.integers(1, 4, 1000)),
        lambda rng: rng.integers(1000, size=1500),
    ],
)
@pytest.mark.parametrize("added", [None, "loaded", "ref"])
def test_copies_of_coarse_rows_share_a_group_whatever_was_added_to_them(copying, added):
    X, y = coarse(1000)
    rows = copying(np.random.default_rng(0))
    more = {"loaded": pd.date_range("2024", periods=len(rows), freq="s"), "ref": [f"r{row}" for row in rows]}
    data = prepare(X.iloc[rows].assign(**{added: more[added]} if added else {}), y[rows], [])
    assert pd.Series(data.groups).groupby(rows).nunique().max() == 1
    assert "ref" not in [column.name for column in data.schema.columns]


@pytest.mark.parametrize("times", [[15] * 8, [60], [2] * 9 + [80]])
def test_many_copies_of_a_few_rare_rows_share_a_group(times):
    X, y = blobs(1800, 0.1)
    rows = np.r_[np.arange(1800), np.flatnonzero(y)[: len(times)].repeat(times)]
    assert pd.Series(prepare(X[rows], y[rows], []).groups).groupby(rows).nunique().max() == 1


def test_rows_that_repeat_by_nature_get_the_estimate_that_later_rows_bear_out():
    def claims(rows, seed):
        X = np.random.default_rng(seed).integers(0, 6, (rows, 3))
        risk = np.random.default_rng(9).choice([0.01, 0.6], (6, 6, 6), p=[0.85, 0.15])[tuple(X.T)]
        return X, np.random.default_rng(seed + 1).random(rows) < risk

    model = quick("average_precision", classifiers=["extra_trees"]).fit(*claims(3000, 0))
    assert model.estimate_.loc["average_precision", "mean"] == pytest.approx(model.score(*claims(9000, 2)), abs=0.05)


def test_a_doubled_table_is_estimated_as_the_table_itself():
    X, y = coarse(800)
    model = quick(classifiers=["extra_trees"])
    once, twice = (
        model.fit(pd.concat([X] * times), np.tile(y, times)).estimate_.loc["average_precision", "mean"]
        for times in (1, 2)
    )
    assert twice == pytest.approx(once, abs=0.04)


@pytest.mark.parametrize("seed", range(12))
def test_rows_that_chance_repeats_are_never_taken_for_copies(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(300, 5000)
    levels = rng.integers(2, 30, rng.integers(2, 7))
    X = pd.DataFrame({f"q{at}": rng.zipf(1.6, rows) % count for at, count in enumerate(levels)})
    y = rng.random(rows) < 0.03 + 0.2 * (X["q0"] == 1)
    if seed % 3 == 1:
        X = pd.get_dummies(X.astype("category"))
    elif seed % 3 == 2:
        X = X.assign(price=np.sqrt(1 + X["q0"] + 31 * X["q1"]), tax=lambda table: table["price"] / 5)
    assert X.duplicated().mean() > 0.05
    assert prepare(X, y, []).groups is None


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("prices", [1, 4])
def test_customers_joined_to_their_orders_share_a_fold_unless_the_label_is_the_orders(seed, prices):
    rng = np.random.default_rng(seed)
    customer = rng.permutation(np.repeat(np.arange(300), rng.integers(1, 5, 300)))
    orders = rng.gamma(2, 20, (len(customer), prices)).round(2)
    X = pd.DataFrame(np.c_[orders, rng.normal(size=(300, 5))[customer]]).add_prefix("x")
    notes = []
    prepare(X, (rng.random(300) < 0.15)[customer], notes)
    assert notes == [f"{len(customer) - 300} rows are copies of others; copies share a fold."]
    notes = []
    prepare(X, rng.random(len(customer)) < 0.15, notes)
    assert not notes


def test_a_few_shortened_amounts_leave_a_column_one_of_numbers_and_mixed_units_are_pointed_out():
    views = [
        f"{each / 1000:.1f}k" if each >= 1000 else str(each) for each in RNG.permutation(np.r_[100:490, 1000:2000:100])
    ]
    weight = [f"{each} {RNG.choice(['kg', 'lb'])}" for each in RNG.integers(40, 200, 400)]
    notes = []
    schema = prepare(FRAME.assign(views=views, weight=weight), Y, notes).schema
    assert schema.describe()["type"].tolist()[4:] == ["number", "category"]
    assert "as missing among the numbers, in 10 of 400 rows" in notes[0]
    assert notes[1].startswith("Read 'weight' as categories although")


@pytest.mark.parametrize("seed", range(5))
def test_measurements_that_are_mostly_zero_do_not_pass_for_a_join(seed):
    rng = np.random.default_rng(seed)
    traces = rng.random((300, 3)).round(2) * (rng.random((300, 3)) < 0.2)
    X = pd.DataFrame(np.c_[rng.normal(size=(300, 3)).round(2), traces]).add_prefix("x")
    notes = []
    prepare(X, rng.random(300) < 0.15, notes)
    assert not notes


def test_all_copies_are_found_when_only_some_agree_in_an_added_column():
    rng = np.random.default_rng(0)
    X = pd.concat([FRAME, FRAME]).assign(loaded=rng.random(800), source=rng.choice(list("abc"), 800))
    notes = []
    prepare(X, np.r_[Y, Y], notes)
    assert notes == ["400 rows are copies of others; copies share a fold."]
