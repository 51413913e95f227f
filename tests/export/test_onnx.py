from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from automl_imb import AutoImbClassifier, Choice, ClassifierSpec, Cost, InputError, ModelFileError, load
from automl_imb.contract import apply, hstack
from automl_imb.contract.specs import VIEWS
from automl_imb.registry import discover
from tests.support import blobs, payments, quick, several

pytestmark = pytest.mark.filterwarnings("ignore::automl_imb.DataWarning")
CONVERTED = [each.spec.name for each in discover().components if each.spec.kind == "classifier" and each.spec.onnx]
SMALL = {"outer_cv": None, "inner_cv": 2, "portable": True}


def orders(rows=1500, seed=0, values=40):
    """A table in which every exportable feature maker finds something."""
    rng = np.random.default_rng(seed)
    product, region, kind = rng.integers(0, values, rows), rng.integers(0, 9, rows), rng.integers(0, values // 8, rows)
    markup, debt, slack = rng.normal(0, 0.1, rows), rng.lognormal(3, 1, rows), rng.normal(0, 0.05, rows)
    placed = pd.Timestamp("2021-01-01", tz="Europe/Paris") + pd.to_timedelta(rng.integers(0, 10**8, rows), "s")
    X = pd.DataFrame(
        {
            "price": np.exp(product * 7 % 40 / 8 + markup),
            "product": [f"p{each}" for each in product],
            "debt": np.where(rng.random(rows) < 0.05, np.nan, debt),
            "limit": debt * np.exp(slack),
            "placed": placed,
            "region": region,
            "kind": np.where(rng.random(rows) < 0.05, None, [f"Kind {each}" for each in kind]),
            "born": (placed.tz_localize(None) - pd.to_timedelta(rng.integers(0, 9000, rows), "D")).floor("D"),
            "serial": 1.7e12 + rng.integers(0, 500, rows),
        }
    )
    X.loc[rng.random(rows) < 0.03, "born"] = pd.NaT
    risk = 15 * markup + 30 * slack + 3 * ((region + kind) % 3 == 0) + 2 * (placed.day > 25)
    return X, np.where(rng.logistic(size=rows) < risk - 4, "bad", "good")


def run(X, path="model.onnx"):
    """As a user would, with ONNX Runtime alone."""
    session, inputs = onnxruntime.InferenceSession(path), {}
    for each in session.get_inputs():
        cells = X[each.name]
        if each.type == "tensor(string)":
            inputs[each.name] = cells.fillna("").to_numpy(object)
        elif cells.dtype.kind == "M":
            inputs[each.name] = (cells - pd.Timestamp(0, tz=cells.dt.tz)).dt.total_seconds().to_numpy()
        else:
            inputs[each.name] = cells.to_numpy(float)
    return session.run(["probabilities", "label"], inputs)


def assert_exports(model, X):
    model.export("model.onnx")
    onnx.checker.check_model("model.onnx", full_check=True)
    proba, labels = run(X)
    np.testing.assert_allclose(proba, model.predict_proba(X), atol=1e-5)
    assert labels.tolist() == model.predict(X).tolist()
    np.testing.assert_allclose(run(X[3:4])[0], proba[3:4], atol=1e-9)


def as_frame(X):
    return pd.DataFrame(X).add_prefix("x")


@pytest.mark.parametrize("name", CONVERTED)
def test_each_classifier_answers_as_the_model_does_on_new_rows_with_gaps_and_new_values(name):
    assert_exports(quick(classifiers=[name], **SMALL).fit(*orders()), orders(500, 1, values=48)[0])


@pytest.mark.parametrize("name", CONVERTED)
def test_several_classes(name):
    model = quick("macro_f1", classifiers=[name], **SMALL).fit(*several())
    assert_exports(model, as_frame(several(seed=1)[0]))


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("columns", [slice(None), ["kind"], ["product", "kind"], ["placed"]], ids=str)
def test_each_view_of_any_kind_of_table(view, columns):
    X, y = orders(3000)
    space = {"lightgbm": {"view": Choice([view]), "n_estimators": Choice([30])}}
    model = quick(classifiers=["lightgbm"], spaces=space, **SMALL).fit(X.loc[:, columns], y)
    assert_exports(model, orders(500, 1, values=48)[0].loc[:, columns])


@pytest.mark.parametrize("maker", ["dates", "categories", "arithmetic", "usual"])
def test_each_feature_maker(maker):
    model = quick(features=[maker], classifiers=["logistic", "lightgbm"], max_trials=2, **SMALL).fit(*orders(4000))
    assert set(model.made_columns_["maker"]) == {maker}
    assert_exports(model, orders(500, 1, values=48)[0])


def test_a_default_portable_search_leaves_out_text_and_exports_after_loading_and_refitting():
    X, y = payments(600)
    model = AutoImbClassifier(max_trials=8, n_jobs=1, **SMALL).fit(X, y)
    assert model.schema_.loc["memo", "reason"] == "text cannot be exported"
    assert any("cannot be exported: " in note and "'knn'" in note for note in model.notes_)
    model.save("model.zip")
    assert_exports(loaded := load("model.zip"), payments(seed=1)[0])
    assert_exports(loaded.set_params(n_jobs=1, outer_cv=None).refit(X, y), payments(seed=1)[0])


@pytest.mark.parametrize(
    "settings",
    [
        {"metric": Cost(5, "debt2"), "drop": ["debt2"]},
        {"metric": Cost("price", "limit")},
        {"threshold": 0.3, "prevalence": 0.01, "pos_label": "good"},
        {"selectors": ["mutual_info"], "samplers": ["smote"]},
        {"portable": False, "classifiers": ["logistic", "lightgbm"], "max_trials": 2},
        {"monotone": {"price": 1}, "classifiers": ["lightgbm"], "features": ["categories"]},
    ],
    ids=lambda settings: "-".join(settings),
)
def test_rules_and_other_settings(settings):
    (X, y), later = orders(), orders(500, 1)[0]
    model = quick(**SMALL | settings).fit(X.assign(debt2=X["limit"] ** 0.5), y)
    assert_exports(model, later.assign(debt2=later["limit"] ** 0.5))


@pytest.mark.parametrize("labels", [(False, True), (3, 7), (0.0, 1.0), ("né", "é")])
def test_labels_keep_their_type(labels):
    X, y = blobs()
    assert_exports(quick(**SMALL).fit(X, np.array(labels)[y]), as_frame(X))


def test_stray_words_and_other_letter_cases():
    X, y = orders()
    model = quick(**SMALL).fit(X.assign(price=X["price"].astype(str).mask(X.index % 9 == 0, "refused")), y)
    assert_exports(model, X.assign(kind=X["kind"].str.upper()))


def test_a_category_is_known_however_training_wrote_it():
    X, y = orders()
    spellings = {
        "Kind 0": " padded  twice ",
        "Kind 1": "D\u00b4Arc",
        "Kind 2": "e\u0301te\u0301",
        "Kind 3": "\uff21\uff22",
    }
    X["kind"] = X["kind"].replace(spellings).mask(X.index % 200 == 0, "kInD 4").mask(X.index % 70 == 0, "  ")
    assert_exports(quick(**SMALL).fit(X, y), X)


def test_codes_may_be_written_as_floats():
    X, y = orders()
    model = quick(types={"region": "category"}, **SMALL).fit(X, y)
    assert_exports(model, X.assign(region=X["region"].astype(float).astype(str)))


def test_the_message_names_the_parts_and_the_remedy(fitted):
    with pytest.raises(InputError, match=r"text columns 'memo'.*--portable"):
        fitted.export("model.onnx")
    with pytest.raises(InputError, match=r"classifiers 'knn'.*--portable"):
        quick(classifiers=["knn"], outer_cv=None).fit(*blobs()).export("model.onnx")
    with pytest.raises(InputError, match="'knn' cannot be exported"):
        quick(classifiers=["knn"], **SMALL).fit(*blobs())
    with pytest.raises(InputError, match="History cannot be exported"):
        quick(entities=["product"], **SMALL).fit(*orders(), time="placed")
    assert not Path("model.onnx").exists()


def test_a_plugin_brings_its_own_converter_and_a_wrong_one_is_caught():
    X, y = blobs()
    right = ClassifierSpec("own", LogisticRegression, onnx=lambda model, X: X @ model.coef_.T + model.intercept_)
    wrong = ClassifierSpec("own", LogisticRegression, onnx=lambda model, X: X @ model.coef_.T)
    with pytest.raises(ModelFileError, match="differ from the model's"):
        quick(classifiers=[wrong], **SMALL).fit(X, y).export("model.onnx")
    assert not Path("model.onnx").exists()
    assert_exports(quick(classifiers=[right], **SMALL).fit(X, y), as_frame(X))


def test_the_command_chooses_by_the_suffix(command):
    X, y = orders(600)
    X.assign(target=y).to_parquet("rows.parquet")
    options = ["--max-trials", "2", "--outer-cv", "0", "--no-tracking", "--n-jobs", "1", "--out", "run"]
    assert command("fit", "rows.parquet", "--target", "target", "--portable", *options).status == 0
    assert command("export", "run", "--out", "model.onnx").status == 0
    np.testing.assert_allclose(run(X)[0], load("run/model.zip").predict_proba(X), atol=1e-5)
    assert command("export", "run", "--out", "model.onnx").status == 2


def test_a_row_whose_cost_is_missing_or_negative_is_flagged():
    X, y = blobs()
    X = as_frame(X).assign(amount=np.arange(300) % 7 + 1.0)
    quick(Cost(500, "amount"), drop=["amount"], **SMALL).fit(X, y).export("model.onnx")
    assert run(X[:3].assign(amount=[1, np.nan, -1]))[1].tolist() == [0, 1, 1]


class OnlyProbabilities(BaseEstimator):
    def fit(self, X, y):
        fitted = LogisticRegression().fit(X, y)
        self.coef_, self.intercept_, self.classes_ = fitted.coef_, fitted.intercept_, fitted.classes_
        return self

    def predict_proba(self, X):
        chance = expit(X @ self.coef_.T + self.intercept_)
        return np.hstack([1 - chance, chance])


def test_a_converter_can_use_any_of_the_operators():
    def proba(model, X):
        chance = 1 / (1 + apply("Exp", -(X @ model.coef_.T + model.intercept_) / 2) ** 2)
        return hstack([1 - chance, chance])

    X, y = blobs()
    spec = ClassifierSpec("own", OnlyProbabilities, onnx=proba)
    assert_exports(quick(classifiers=[spec], **SMALL).fit(X, y), as_frame(X))
