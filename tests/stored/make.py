"""Adds a model and a run folder of the current formats, if there are none. Those of earlier formats stay for good."""

from pathlib import Path
from unittest.mock import patch

from automl_imb import Choice, Cost, DataSummary, read_table
from automl_imb.model import file
from automl_imb.registry import discover
from automl_imb.scheduling import run_folder
from automl_imb.search.archive import Archive
from automl_imb_plugins.features import rates, usual
from tests.support import ROOT, blobs, payments, quick

HERE = Path(__file__).parent
SMALL = {"n_estimators": 3, "n_components": 20, "units": 4, "rounds": 1, "balance": 0.5, "bins": 3}
SHAPE = DataSummary((100, 20), 10)
VIEWS = {"catboost": "coded", "logistic": "ranked", "mlp": "whitened", "extra_trees": "projected"}


def everyone(archive):
    return [(1 / len(archive.trials), trial) for trial in archive.trials]


def make_model(folder):
    specs = [each.spec for each in discover().components if each.spec.kind == "classifier"]
    spaces = {spec.name: {key: Choice([SMALL[key]]) for key in SMALL if key in spec.space_for(SHAPE)} for spec in specs}
    for name, view in VIEWS.items():
        spaces[name]["view"] = Choice([view])
    settings = {
        "classifiers": list(spaces),
        "spaces": spaces,
        "max_trials": len(specs) + 8,
        "outer_cv": 2,
        "inner_cv": 2,
    }
    model = quick(Cost(50, "amount"), **settings, selectors=None)
    with patch.object(Archive, "members", property(everyone)):
        model.fit(*payments(120))
    assert {each["classifier"] for each in model.summary()["recipes"]} == set(spaces)
    model.save(folder / "model.zip")
    payments(25, seed=1)[0].to_csv(folder / "rows.csv", index=False)
    model.predict_frame(read_table(folder / "rows.csv")).to_csv(folder / "predictions.csv", index=False)


def make_timed_model(folder):
    """One with every feature maker and with history. The rows follow its training period."""
    X = read_table(ROOT / "examples" / "payments.csv")[:1500]
    y = X.pop("target")
    X["shop"] = X["terminal"]
    makers = [each.spec.name for each in discover().components if each.spec.kind == "feature" and each.spec.build]
    with patch.object(usual, "LEAST_GAIN", -20), patch.object(rates, "LEAST_EVIDENCE", 0):
        model = quick(features=makers, entities=["card"], label_delay="1d", outer_cv=2, inner_cv=2)
        model.fit(X[:1475], y[:1475], time="at")
    assert set(model.made_columns_["maker"]) >= set(makers) - {"dates"}
    model.save(folder / "timed.zip")
    X[1475:].to_csv(folder / "timed-rows.csv", index=False)
    model.predict_frame(read_table(folder / "timed-rows.csv")).to_csv(folder / "timed-predictions.csv", index=False)


if __name__ == "__main__":
    (folder := HERE / f"model-format-{file.FORMAT}").mkdir(exist_ok=True)
    if not (folder / "timed.zip").exists():  # First, since its patches reach only the process's first workers.
        make_timed_model(folder)
    if not (folder / "model.zip").exists():
        make_model(folder)
    if not (folder := HERE / f"run-format-{run_folder.FORMAT}").exists():
        quick(run_dir=folder, max_trials=3, outer_cv=None).fit(*blobs())
        (folder / ".trials.lock").unlink(missing_ok=True)
