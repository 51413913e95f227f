"""Feature makers in a search: earning their place, what they are given, and what the run says of them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.metrics import roc_auc_score

from automl_imb import FeatureSpec, Float, InputError, SearchError, compare, load
from automl_imb.schema.preparing import prepare
from automl_imb.testing import check_spec
from automl_imb_plugins import DateFeatures
from tests.support import payments, quick


class Formula(TransformerMixin, BaseEstimator):
    def __init__(self, formula="a * b", scale=1.0):
        self.formula = formula
        self.scale = scale

    def fit(self, X, y):
        self.sources_ = {self.formula: [name for name in X if name in self.formula]}
        return self

    def transform(self, X):
        return pd.DataFrame({self.formula: self.scale * X.eval(self.formula)})


class OwnLabel(TransformerMixin, BaseEstimator):
    """Remembers the label of each row that it was fitted on."""

    def fit(self, X, y):
        self.labels_ = dict(zip(X.iloc[:, 0].tolist(), y.tolist(), strict=True))
        return self

    def transform(self, X):
        return pd.DataFrame({"label": X.iloc[:, 0].map(self.labels_).fillna(0.5)})


class Band(Formula):
    """Gives a category."""

    def transform(self, X):
        return pd.DataFrame({"band": (X.eval(self.formula) * 2).round().clip(-3, 3).astype("category")})


def maker(name, formula, build=Formula, **more):
    return FeatureSpec(name, build, starts=[{"formula": formula}], **more)


PRODUCT, JUNK, BROKEN = maker("product", "a * b"), maker("junk", "c * c"), maker("broken", "nowhere")


def crossed(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    return X, (X["a"] * X["b"] + rng.normal(0, 0.3, rows) > 0.9).astype(int)


def test_the_maker_that_helps_is_adopted_named_and_shipped():
    settings = {"classifiers": ["logistic", "linear_svm"], "max_trials": 12, "tuners": ["none"]}
    model = quick(features=["none", PRODUCT, JUNK], **settings).fit(*crossed())
    verdicts = model.feature_making_.set_index("features")["verdict"]
    assert verdicts.to_dict() == {"product+junk": "helped", "product": "helped", "junk": "no clear effect"}
    assert model.made_columns_.loc["a * b", ["maker", "sources"]].tolist() == ["product", ["a", "b"]]
    assert "product" in model.leaderboard_.query("classifier == 'linear_svm'")["features"].iloc[0]
    X, y = crossed(seed=1)
    assert min(model.estimate_["mean"]["roc_auc"], roc_auc_score(y, model.predict_proba(X)[:, 1])) > 0.95
    model.save("model.zip")
    np.testing.assert_allclose(load("model.zip", [PRODUCT, JUNK]).predict_proba(X), model.predict_proba(X))
    model.report("report.html")
    assert "a * b" in Path("report.html").read_text()
    assert "product+junk+none+none+logistic" in model.to_optuna()


def test_a_maker_that_does_not_help_goes_to_no_other_candidate():
    X, y = crossed()
    model = quick(features=["none", JUNK], max_trials=8, outer_cv=None).fit(X.assign(d=X["a"] * X["b"]), y)
    board = model.leaderboard_
    assert set(board.query("features == 'junk'")["origin"]) <= {"feature test", "tuner"}
    assert "with features" not in set(board["origin"])


def test_a_broken_maker_does_not_cost_the_others():
    model = quick(features=["none", BROKEN, PRODUCT], max_trials=10, outer_cv=None).fit(*crossed())
    assert model.summary()["best"]["features"] == "product"


def test_named_makers_are_in_every_candidate_and_their_spaces_are_tuned():
    spec = maker("product", "a * b", space={"scale": Float(0.5, 2)})
    board = quick(features=[spec], max_trials=5, outer_cv=None).fit(*crossed()).leaderboard_
    assert set(board["features"]) == {"product"}
    assert len({params.get("features__product__scale") for params in board["params"]}) > 2


@pytest.mark.parametrize("classifier", ["logistic", "lightgbm"])
def test_a_made_category_is_used_and_the_best_pipeline_fits_again(classifier):
    model = quick(features=[maker("band", "a * b", Band)], classifiers=[classifier], outer_cv=None).fit(*crossed())
    X, y = crossed(seed=1)
    assert roc_auc_score(y, model.predict_proba(X)[:, 1]) > 0.93
    np.testing.assert_allclose(model.predict_proba(X[:1]), model.predict_proba(X)[:1], atol=1e-6)
    assert roc_auc_score(y, clone(model.best_pipeline_).fit(*crossed()).predict_proba(X)[:, 1]) > 0.93


def test_a_maker_that_memorises_labels_cannot_flatter_the_estimate_and_fails_its_check():
    X, _ = crossed()
    y = np.random.default_rng(0).random(len(X)) < 0.3
    spec = FeatureSpec("memory", OwnLabel)
    assert abs(quick(features=[spec]).fit(X, y).estimate_["mean"]["roc_auc"] - 0.5) < 0.07
    with pytest.raises(AssertionError, match="tells labels that are pure noise"):
        check_spec(spec)


def test_on_wide_noise_the_built_in_makers_leave_the_estimate_at_chance():
    eager = {"arithmetic": {"least_gain": Float(-20, -19)}}
    estimates = []
    for rng in map(np.random.default_rng, range(4)):
        X = pd.DataFrame(rng.normal(size=(1500, 20))).add_prefix("n")
        X[[f"c{at}" for at in range(12)]] = np.char.add("v", rng.integers(0, 20, (1500, 12)).astype(str))
        model = quick(features=["categories", "arithmetic", "usual"], spaces=eager).fit(X, rng.random(1500) < 0.2)
        assert len(model.made_columns_) > 30
        estimates.append(model.estimate_["mean"]["roc_auc"])
    assert abs(np.mean(estimates) - 0.5) < 0.03  # One table's estimate has a standard deviation of 0.023.


def test_a_maker_gets_the_users_names_and_types_and_a_context():
    class Spy(TransformerMixin, BaseEstimator):
        def fit(self, X, y, context=None, sample_weight=None):
            kinds = {name: str(dtype) for name, dtype in X.dtypes.items()}
            assert kinds["amount"] == "float64" and kinds["shop"] == "category" and "datetime" in kinds["day"]
            assert set(X["memo"]) <= set(table["memo"]) and set(X["day"]) <= set(table["day"])
            assert all(context.time[train].max() < context.time[held].min() for train, held in context.folds)
            assert context.folds and len(sample_weight) == len(X)
            return self

        def transform(self, X):
            return pd.DataFrame(index=X.index)

    table, y = payments()
    model = quick(features=[FeatureSpec("spy", Spy)], outer_cv=None)
    model.fit(table, y, time="day", sample_weight=np.linspace(1, 2, len(y)))
    assert model.made_columns_.empty


def test_a_maker_that_returns_no_frame_is_told_so():
    class Bare(Formula):
        def transform(self, X):
            return X.to_numpy()

    with pytest.raises(SearchError, match="must return a pandas frame"):
        quick(features=[FeatureSpec("bare", Bare)]).fit(*crossed())


def test_a_resumed_search_with_makers_equals_an_unbroken_one():
    def fitted(trials, **more):
        return quick(features=None, max_trials=trials, outer_cv=None, **more).fit(*payments())

    fitted(3, run_dir="run")
    resumed, unbroken = fitted(8, run_dir="run"), fitted(8)
    assert resumed.notes_[-1].startswith("Resumed")
    assert resumed.feature_making_.equals(unbroken.feature_making_)
    np.testing.assert_allclose(resumed.predict_proba(payments()[0]), unbroken.predict_proba(payments()[0]))


def test_compare_takes_makers_in_a_methods_name():
    X = crossed(1200)[0]
    table = X, (X["a"] - X["b"]).between(0.5, 0.7)
    found = compare({"band": table}, ["aswboost", "arithmetic+aswboost"], metric="roc_auc", max_trials=1, n_jobs=1)
    scores = found.means.loc["band"]
    assert scores["arithmetic+aswboost"] > 0.95 > 0.9 > scores["aswboost"]


def test_a_new_value_does_not_get_the_label_rate_of_missing_ones():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop": rng.choice([*(f"s{at}" for at in range(60)), *[None] * 8], 3000), "x": rng.random(3000)})
    y = rng.random(3000) < np.where(X["shop"].isna(), 0.7, 0.08)
    model = quick(features=["categories"], outer_cv=None).fit(X, y)
    missing, new = model.predict_proba(pd.DataFrame({"shop": [None, "never seen"], "x": 0.5}))[:, 1]
    assert "label rate of shop" in model.made_columns_.index
    assert missing > 0.5 > 0.25 > new


def test_a_run_folder_of_texts_in_another_order_is_refused():
    X, y = payments()
    quick(run_dir="run", outer_cv=None).fit(X, y)
    with pytest.raises(InputError, match="differs from this one in 'texts'"):
        quick(run_dir="run", outer_cv=None).fit(X.assign(memo=X["memo"].str.split().str[::-1].str.join(" ")), y)


def test_the_gap_between_dates_in_two_zones_is_the_time_that_passed():
    sent = pd.Series(pd.date_range("2024-01-01", periods=300, freq="D", tz="UTC"))
    hours = np.random.default_rng(0).integers(1, 9, len(sent))
    X = pd.DataFrame({"sent": sent, "got": (sent + pd.to_timedelta(hours, "h")).dt.tz_convert("America/New_York")})
    made = DateFeatures().fit_transform(prepare(X, hours > 6, []).table.frame(), hours > 6)
    np.testing.assert_allclose(24 * made["days from sent to got"], hours)


def test_no_rows_of_a_table_with_text_get_the_usual_message(fitted):
    with pytest.raises(InputError, match="no rows"):
        fitted.predict(payments()[0][:0])
