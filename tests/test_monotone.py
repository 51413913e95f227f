import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from automl_imb import AutoImbClassifier, Choice, ClassifierSpec, InputError, load
from automl_imb.testing import check_spec
from tests.support import blobs, payments, quick, several

SIGNS = {"arrears": 1, "income": -1}


def applicants(seed, rows=1500):
    """Risk rises and falls with both columns, and also depends on their ratio and on a branch's usual income."""
    rng = np.random.default_rng(seed)
    branch = rng.integers(0, 40, rows)
    X = pd.DataFrame(
        {
            "arrears": np.where(rng.random(rows) < 0.05, np.nan, rng.integers(0, 9, rows)),
            "income": np.exp(branch / 10 + rng.normal(0, 0.3, rows)),
            "debt": rng.lognormal(size=rows),
            "branch": [f"b{each}" for each in branch],
            "kind": rng.choice(list("xyz"), rows),
        }
    )
    risk = 2 * np.sin(X["arrears"].fillna(0) / 2) + 3 * np.abs(np.log(X["income"]) - branch / 10) + np.log(X["debt"])
    return X, rng.logistic(size=rows) < risk - 3.5


def worst_move(model, X):
    """The furthest that any row's probability goes the wrong way, over a ladder of each constrained column."""
    worst = 0
    for name, sign in SIGNS.items():
        ladder = [-1e6, *np.nanquantile(X[name], np.linspace(0, 1, 12)), 1e6]
        rows = [
            pd.concat([X[at : at + 1]] * len(ladder)).assign(**{name: ladder}) for at in range(0, len(X), len(X) // 40)
        ]
        chance = model.predict_frame(pd.concat(rows))[f"probability_{model.pos_label_}"].to_numpy()
        worst = max(worst, (-sign * np.diff(chance.reshape(-1, len(ladder)))).max())
    return worst


pytestmark = pytest.mark.filterwarnings("ignore::automl_imb.DataWarning")


def test_without_a_constraint_these_rows_give_a_model_that_breaks_it():
    X, y = applicants(0)
    assert worst_move(quick(classifiers=["lightgbm"], outer_cv=None).fit(X, y), X) > 0.05


@pytest.mark.parametrize(
    ("seed", "settings"),
    list(
        enumerate(
            [
                {
                    "classifiers": ["lightgbm"],
                    "spaces": {"lightgbm": {"view": Choice([view]), "extra_trees": Choice([extra])}},
                }
                for view, extra in [("native", True), ("coded", False), ("projected", False), ("whitened", True)]
            ]
            + [
                {"classifiers": ["xgboost"], "features": ["arithmetic", "usual", "categories"]},
                {"classifiers": ["catboost", "lightgbm"], "ensemble": False},
                {"classifiers": ["lightgbm"], "samplers": ["smote"], "selectors": ["mutual_info"], "prevalence": 0.01},
            ]
        )
    ),
)
def test_the_probability_never_moves_against_a_named_column(seed, settings):
    X, y = applicants(seed)
    labels = np.where(y, "bad", "good") if seed % 2 else y  # The positive class sorts first, or last.
    model = quick(**settings, monotone=SIGNS, outer_cv=None, inner_cv=2).fit(X, labels)
    assert worst_move(model, applicants(seed + 100)[0]) < 1e-6
    assert model.evaluate(X, labels).loc["roc_auc", "mean"] > 0.65


def test_the_default_search_keeps_to_it_after_saving_and_refitting_and_says_what_it_left_out():
    X, y = applicants(0)
    model = AutoImbClassifier(monotone=SIGNS, max_trials=6, outer_cv=None, inner_cv=2, n_jobs=1).fit(X, y)
    assert any("cannot be monotone: " in note and "'logistic'" in note for note in model.notes_)
    model.save("model.zip")
    model.report("report.html")
    loaded = load("model.zip").set_params(outer_cv=None, inner_cv=2, n_jobs=1)
    assert loaded.monotone == SIGNS
    assert worst_move(loaded, X) < 1e-6
    assert worst_move(loaded.refit(*applicants(1)), X) < 1e-6


def test_history_makes_nothing_of_a_monotone_amount():
    X, y = applicants(0)
    X["at"] = pd.date_range("2024-01-01", periods=len(X), freq="h")
    model = quick(classifiers=["lightgbm"], monotone=SIGNS, entities=["branch"], outer_cv=None).fit(X, y, time="at")
    assert worst_move(model, X[-80:].assign(at=X["at"].max() + pd.Timedelta(hours=1))) < 1e-6


def test_a_run_folder_is_not_shared_with_another_constraint():
    X, y = applicants(0, 400)
    model = quick(classifiers=["lightgbm"], outer_cv=None, run_dir="run").fit(X, y)
    with pytest.raises(InputError, match=r"differs.*monotone"):
        model.set_params(monotone=SIGNS).fit(X, y)


@pytest.mark.parametrize(
    ("data", "monotone", "words"),
    [
        (payments, {"channel": 1}, "Only a number"),
        (payments, {"amonut": 1}, "amount"),
        (payments, {"amount": "up"}, "to 1 or -1"),
        (payments, ["amount"], "must be a dict"),
        (several, {0: 1}, "two classes"),
        (blobs, {0: 1}, "'logistic' cannot be monotone"),
    ],
)
def test_what_cannot_be_promised_is_refused(data, monotone, words):
    with pytest.raises(InputError, match=words):
        quick(monotone=monotone).fit(*data())


class Careless(LogisticRegression):
    def fit(self, X, y, context=None):
        return super().fit(X, y)


def test_the_check_of_a_plugin_finds_a_false_promise():
    with pytest.raises(AssertionError, match=r"moved against context\.monotone"):
        check_spec(ClassifierSpec("careless", Careless, monotone=True))


def test_the_command_takes_directions(command):
    X, y = applicants(0, 600)
    X.assign(bad=y).to_csv("rows.csv", index=False)
    fit = [
        "fit",
        "rows.csv",
        "--target",
        "bad",
        "--max-trials",
        "1",
        "--outer-cv",
        "0",
        "--no-tracking",
        "--out",
        "run",
    ]
    assert "COL:+ or COL:-" in command(*fit, "--monotone", "arrears").err
    assert command(*fit, "--monotone", "Arrears:+", "--monotone", "income:-", "--n-jobs", "1").status == 0
    assert worst_move(load("run/model.zip"), X) < 1e-6
