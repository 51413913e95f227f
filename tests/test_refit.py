from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from automl_imb import ClassifierSpec, Cost, InputError, load, read_table
from tests.support import ROOT, blobs, payments, quick


def members(model):
    return [
        (each["classifier"], each["features"], each["params"], round(each["weight"], 9))
        for each in model.summary()["recipes"]
    ]


def test_the_same_members_are_fitted_on_the_new_rows_and_nothing_else_is_tried(fitted):
    X, y = payments(600, seed=1)
    before = fitted.predict_proba(X)
    renewed = fitted.refit(X.assign(extra=np.arange(600) % 7), y)
    assert members(renewed) == members(fitted)
    assert len(renewed.leaderboard_) == len(members(fitted))
    assert renewed.summary()["data"]["rows"] == 600
    assert not renewed.schema_.loc["extra", "used"]
    assert any("fixed recipe" in note for note in renewed.notes_)
    np.testing.assert_array_equal(fitted.predict_proba(X), before)


def test_on_the_same_rows_it_gives_the_same_model():
    X, y = payments()
    model = quick("f1", classifiers=["logistic", "lightgbm"], samplers=["smote"], features=["text"], max_trials=2).fit(
        X, y
    )
    model.save("model.zip")
    renewed = load("model.zip").set_params(n_jobs=1).refit(X, y)
    np.testing.assert_allclose(renewed.predict_proba(X), model.predict_proba(X), atol=1e-6)
    assert renewed.threshold_ == pytest.approx(model.threshold_)


def test_it_learns_and_is_calibrated_anew_with_an_honest_estimate():
    model = quick().fit(*blobs(1000, 0.05))
    X, y = blobs(3000, 0.2, gap=-1.5, seed=1)
    renewed = model.refit(X, y)
    fresh = blobs(20_000, 0.2, gap=-1.5, seed=2)
    assert renewed.predict_proba(fresh[0])[:, 1].mean() == pytest.approx(0.2, abs=0.01)
    _, low, high = renewed.estimate_.loc["roc_auc"]
    assert low < renewed.evaluate(*fresh).loc["roc_auc", "mean"] < high


def test_a_loaded_model_keeps_its_time_history_and_purpose():
    X = read_table(ROOT / "examples" / "payments.csv")[:3000]
    y = X.pop("target")
    settings = {"entities": ["card"], "label_delay": pd.Timedelta(days=1), "time_gap": pd.Timedelta(days=2)}
    model = quick(outer_cv=None, **settings).fit(X, y, time="at").set_objective(Cost(5, "amount"), prevalence=0.01)
    model.save("model.zip")
    renewed = load("model.zip").set_params(n_jobs=1, outer_cv=None).refit(X, y)
    pd.testing.assert_frame_equal(renewed.predict_frame(X[-50:]), model.predict_frame(X[-50:]), atol=1e-3)
    assert renewed.summary()["metric"] == "cost"


def test_groups_that_came_as_values_must_be_given_again():
    X, y = blobs()
    model = quick(outer_cv=None).fit(X, y, groups=np.arange(300) // 3)
    with pytest.raises(InputError, match=r"--group \(groups=\)"):
        model.refit(X, y)
    assert model.refit(X, y, groups=np.arange(300) // 3).summary()["data"]["splits"] == "by group"


def test_a_missing_column_is_named(fitted):
    X, y = payments()
    with pytest.raises(InputError, match=r"lacks columns.*'amount'"):
        fitted.refit(X.drop(columns="amount"), y)


def test_a_member_that_fails_on_the_new_rows_is_named():
    fussy = ClassifierSpec(
        "fussy", LogisticRegression, unsuitable=lambda data: "too many" if data.n_rows > 500 else None
    )
    model = quick(classifiers=[fussy, "linear_discriminant"], max_trials=2, outer_cv=None).fit(*blobs())
    assert len(members(model)) == 2
    renewed = model.refit(*blobs(1000))
    assert [(name, weight) for name, *_, weight in members(renewed)] == [("linear_discriminant", 1)]
    assert any("goes without 'fussy'" in note for note in renewed.notes_)


@pytest.mark.filterwarnings("ignore:.*saved under")
def test_a_released_model_can_be_renewed():
    model = load(ROOT / "tests" / "stored" / "model-format-3" / "model.zip").set_params(
        n_jobs=1, outer_cv=None, inner_cv=2
    )
    renewed = model.refit(*payments(200, seed=1))
    assert [each["params"] for each in renewed.summary()["recipes"]] == [
        each["params"] for each in model.summary()["recipes"]
    ]
    assert renewed.evaluate(*payments(seed=2)).loc["roc_auc", "mean"] > 0.75


def test_the_command_writes_a_run_folder(fitted, command):
    X, y = payments(seed=1)
    X.join(y).to_csv("new.csv", index=False)
    fitted.save("model.zip")
    result = command("refit", "model.zip", "new.csv", "--out", "renewed", "--n-jobs", "1", "--no-tracking")
    assert "fixed recipe" in " ".join(result.out.split())
    assert members(load("renewed/model.zip")) == members(fitted)
    assert Path("renewed/report.html").exists()


def test_a_loaded_model_keeps_its_label_delay_and_spelling():
    X, y = blobs(600)
    days = pd.date_range("2024-01-01", periods=600, freq="6h")
    X = pd.DataFrame({"at": days, "size": [f"{50 + 5 * each:.3f}" for each in X[:, 0]], "other": X[:, 1]})
    model = quick(label_delay="20d", decimal=",").fit(X, y, time="at")
    model.save("model.zip")
    renewed = load("model.zip").set_params(n_jobs=1).refit(X, y)
    assert [each.span for each in renewed.model_.schema.columns] == [each.span for each in model.model_.schema.columns]
    pd.testing.assert_frame_equal(renewed.estimate_, model.estimate_)
