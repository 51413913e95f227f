"""The built-in feature makers, on tables where the right columns are known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from automl_imb import Context
from automl_imb_plugins import ArithmeticFeatures, CategoryRates, DateFeatures, RecentLabels, TextScores, UsualValues
from automl_imb_plugins.features.ngrams import term_matrix

ROWS = 3000


def sales(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.lognormal(0, 1.5, (ROWS, 3)), columns=["a", "b", "c"])
    X["month"] = rng.integers(1, 13, ROWS)
    X["region"] = pd.Categorical(rng.choice(list("uvwxyz"), ROWS))
    X["product"] = pd.Categorical(rng.integers(0, 60, ROWS).astype(str))
    return X, rng


@pytest.mark.parametrize("seed", range(3))
def test_the_ratio_that_decides_is_found_and_equals_pandas(seed):
    X, _ = sales(seed)
    maker = ArithmeticFeatures(random_state=0).fit(X, (X["a"] / X["c"]).between(0.8, 1.25))
    new = sales(9)[0].assign(c=lambda each: each["c"].mask(each.index < 3, 0))
    made = maker.transform(new)
    assert made.columns[0] == "a / c"
    assert maker.sources_["a / c"] == ["a", "c"]
    np.testing.assert_array_equal(made["a / c"], (new["a"] / new["c"]).replace(np.inf, np.nan))


@pytest.mark.parametrize("seed", range(3))
def test_a_pair_with_an_undeclared_code_is_found_and_its_rate_is_the_smoothed_mean(seed):
    X, rng = sales(seed)
    y = pd.Series(rng.random(ROWS) < np.where((X["month"] * 7 + X["region"].cat.codes * 3) % 5 == 0, 0.5, 0.03))
    maker = CategoryRates(random_state=0).fit(X, y)
    groups = y.groupby([X["region"], X["month"]])
    expected = (groups.transform("sum") + 20 * y.mean()) / (groups.transform("size") + 20) / y.mean()
    np.testing.assert_allclose(np.exp(maker.transform(X)["label rate of region and month"]), expected, rtol=1e-5)
    strange = maker.transform(X[:2].assign(region=pd.Categorical(["new", None])))
    assert (strange[["label rate of region and month", "count of region and month"]] == 0).all(axis=None)


def test_a_training_rows_rate_comes_from_its_folds_training_rows_alone():
    X, rng = sales(0)
    y = (rng.random(ROWS) < np.where(X["product"].cat.codes % 4 == 0, 0.5, 0.03)).astype(int)
    early, late = np.arange(1500), np.arange(1500, ROWS)
    context = Context(make_folds=lambda: [(early, late)])
    rates = np.exp(CategoryRates(random_state=0).fit_transform(X, y, context)["label rate of product"])
    groups = pd.Series(y[early]).groupby(X["product"][:1500].to_numpy())
    expected = (groups.sum() / y[early].mean() + 20) / (groups.size() + 20)
    np.testing.assert_allclose(rates[late], expected[X["product"][1500:]].to_numpy())
    assert (rates[early] == 1).all()


def test_a_price_is_set_against_its_products_median():
    X, rng = sales(0)
    y = rng.random(ROWS) < 0.08
    X["a"] = rng.lognormal(0, 2, 60)[X["product"].cat.codes] * rng.lognormal(0, 0.1, ROWS) * np.where(y, 2, 1)
    made = UsualValues(random_state=0).fit_transform(X, y)
    expected = X["a"] / X.groupby("product")["a"].transform("median")
    np.testing.assert_allclose(made["a against its median for product"], expected)


@pytest.mark.parametrize("maker", [ArithmeticFeatures, CategoryRates, UsualValues])
def test_next_to_nothing_is_made_from_noise(maker):
    tables = [sales(seed) for seed in range(5)]
    assert sum(maker(random_state=0).fit_transform(X, rng.random(ROWS) < 0.1).shape[1] for X, rng in tables) <= 4


def test_gaps_and_calendar_parts_equal_pandas():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {name: pd.Timestamp("1968-06-01") + pd.to_timedelta(rng.integers(0, 30_000, 50), "h") for name in "ab"}
    )
    X.loc[0, "a"] = pd.NaT
    expected = {
        "days from a to b": (X["b"] - X["a"]) / pd.Timedelta(days=1),
        "a: month": X["a"].dt.month,
        "a: day of month": X["a"].dt.day,
        "a: days to the month's end": X["a"].dt.days_in_month - X["a"].dt.day,
    }
    made = DateFeatures().fit_transform(X, np.arange(50) % 2)
    pd.testing.assert_frame_equal(made[list(expected)], pd.DataFrame(expected), check_column_type=False)


@pytest.mark.parametrize(
    ("words", "space"),
    [(["red", "green", "blue", "white", "black", "grey"], " "), ("红绿蓝白黑灰", ""), ("กขคงจฉ", "")],
)
def test_the_order_of_words_is_learnt_in_any_script(words, space):
    def texts(seed):
        rng = np.random.default_rng(seed)
        orders = np.array([rng.permutation(6) for _ in range(600)])
        y = (orders == 0).argmax(axis=1) + 1 == (orders == 1).argmax(axis=1)
        return pd.DataFrame({"memo": [space.join(words[at] for at in order) for order in orders]}), y

    maker = TextScores(characters=False, random_state=0)
    (X, y), (new, new_y) = texts(0), texts(1)
    assert roc_auc_score(y, maker.fit_transform(X, y)) > 0.99
    assert roc_auc_score(new_y, maker.transform(new)) > 0.99


def test_terms_ignore_case_spacing_and_unicode_form():
    terms = term_matrix(["Café  ÉCLAIR, café", "cafe\u0301 éclair café", "", None], 0, False)
    assert (terms[0] != terms[1]).nnz == 0
    assert terms.getnnz(axis=1).tolist() == [5, 5, 0, 0]  # Two words, the first word as such, and two pairs.


def timed_sales():
    X, rng = sales(0)
    X["at"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(rng.integers(0, 100, ROWS)), "D")
    return X, rng.random(ROWS) < 0.3


def test_a_later_row_gets_the_days_since_its_values_last_positive_and_negative():
    X, y = timed_sales()
    later = X.drop_duplicates("product").assign(at=pd.Timestamp("2024-06-01"))
    made = RecentLabels("at").fit(X, y).transform(later)
    for label, rows in (("positive", y), ("negative", ~y)):
        last = X[rows].groupby("product")["at"].max()[later["product"]]
        expected = (pd.Timestamp("2024-06-01") - last).dt.days
        np.testing.assert_array_equal(made[f"product: days since its last {label}"], expected)


def test_a_training_row_sees_no_label_within_the_gap_or_after_it_and_gets_the_same_columns_later():
    X, y = timed_sales()
    cut = X["at"] >= "2024-02-20"
    context = Context(time_gap=7 * 86_400)
    maker = RecentLabels("at")
    made = maker.fit_transform(X, y, context)
    shuffled = y.copy()
    shuffled[cut] = y[cut][::-1]
    unaffected = X["at"] <= "2024-02-27"
    pd.testing.assert_frame_equal(RecentLabels("at").fit_transform(X, shuffled, context)[unaffected], made[unaffected])
    pd.testing.assert_frame_equal(maker.transform(X[::9]), made[::9])
    assert made["product: days since its last positive"].min() > 7
