import json
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from automl_imb import ClassifierSpec, ModelFileError, load, read_table
from automl_imb.model.file import FORMAT
from tests.support import ROOT, blobs, install_plugin, payments, quick

STORED = ROOT / "tests" / "stored"
OWN_CLASS = """
from sklearn.linear_model import LogisticRegression
from automl_imb import ClassifierSpec, hookimpl

class Mine(LogisticRegression):
    pass

@hookimpl
def automl_imb_classifiers():
    return [ClassifierSpec("mine", lambda: Mine())]
"""


UNTRUSTED = """
from sklearn.linear_model import LogisticRegression
from automl_imb import ClassifierSpec, hookimpl

class Part:
    pass

class Whole(LogisticRegression):
    def fit(self, X, y):
        with open("fits", "a") as count:
            count.write("1")
        self.part_ = Part()
        return super().fit(X, y)

@hookimpl
def automl_imb_classifiers():
    return [ClassifierSpec("untrusted", Whole)]
"""


class Local(LogisticRegression):
    pass


class Planted:
    def __setstate__(self, state):
        Path("ran").touch()


def rewrite(name, change):
    with zipfile.ZipFile("model.zip") as archive:
        parts = {each: archive.read(each) for each in archive.namelist()}
    parts[name] = json.dumps(change(json.loads(parts[name]))) if name.endswith("json") else change(parts[name])
    with zipfile.ZipFile("model.zip", "w") as archive:
        for each in parts.items():
            archive.writestr(*each)


def test_a_loaded_model_is_whole(fitted):
    fitted.save("first.zip")
    load("first.zip").save("model.zip")
    loaded, (X, y) = load("model.zip"), payments(seed=1)
    pd.testing.assert_frame_equal(loaded.predict_frame(X), fitted.predict_frame(X))
    pd.testing.assert_frame_equal(loaded.evaluate(X, y), fitted.evaluate(X, y))
    pd.testing.assert_frame_equal(loaded.estimate_, fitted.estimate_)
    pd.testing.assert_frame_equal(loaded.leaderboard_, fitted.leaderboard_)
    np.testing.assert_array_equal(loaded.best_pipeline_.predict(X), fitted.best_pipeline_.predict(X))
    assert loaded.summary() == fitted.summary()


def test_the_manifest_names_the_format_the_versions_and_the_recipes(fitted):
    fitted.save("model.zip")
    manifest = json.loads(zipfile.ZipFile("model.zip").read("manifest.json"))
    assert manifest["format"] == 4
    assert manifest["versions"]["scikit-learn"] == sys.modules["sklearn"].__version__
    assert {each["package"] for each in manifest["plugins"]} == {"automl-imb"}
    assert sum(each["weight"] for each in manifest["recipes"]) == pytest.approx(1)


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_the_stored_model_of_each_format_opens_and_predicts_as_it_did(number):
    folder = STORED / f"model-format-{number}"
    model, expected = load(folder / "model.zip"), pd.read_csv(folder / "predictions.csv")
    rows = read_table(folder / "rows.csv")
    pd.testing.assert_frame_equal(model.predict_frame(rows).reset_index(drop=True), expected, atol=1e-6)
    assert set(model.best_pipeline_.predict(rows)) <= set(model.classes_)
    assert model.set_objective("accuracy").estimate_.loc["accuracy", "mean"] > 0.8
    model.report("report.html")
    assert "Did resampling help?" in Path("report.html").read_text()


@pytest.mark.parametrize("number", range(4, FORMAT + 1))
def test_the_stored_model_with_feature_makers_and_history_predicts_as_it_did(number):
    folder = STORED / f"model-format-{number}"
    found = load(folder / "timed.zip").predict_frame(read_table(folder / "timed-rows.csv")).reset_index(drop=True)
    pd.testing.assert_frame_equal(found, pd.read_csv(folder / "timed-predictions.csv"), atol=1e-6)


def test_every_classifier_gives_a_row_alone_the_answer_that_it_gives_in_a_large_batch():
    model, (X, _) = load(STORED / f"model-format-{FORMAT}" / "model.zip"), payments(12, seed=2)
    together = model.predict_proba(pd.concat([X] * 900))[: len(X)]
    alone = np.vstack([model.predict_proba(X[at : at + 1]) for at in range(len(X))])
    np.testing.assert_allclose(alone, together, atol=1e-6)


def test_a_type_that_only_the_file_vouches_for_is_never_built(fitted):
    fitted.save("model.zip")
    planted = Planted()
    planted.state = 1
    rewrite("model.skops", lambda _: skops.io.dumps(planted))
    rewrite("manifest.json", lambda manifest: manifest | {"trusted": [f"{__name__}.Planted"]})
    with pytest.raises(ModelFileError, match="no installed plugin vouches for"):
        load("model.zip")
    assert not Path("ran").exists()


def test_a_missing_plugin_is_named(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    info = install_plugin(tmp_path, "own_class", OWN_CLASS)
    quick(classifiers=["mine"]).fit(*blobs()).save("model.zip")
    assert load("model.zip").score(*blobs(seed=1)) > 0.65
    shutil.rmtree(info)
    with pytest.raises(ModelFileError, match=r"classifier 'mine', which is missing. Install own_class 1.2"):
        load("model.zip")


def test_a_spec_from_a_script_is_passed_to_load():
    spec = ClassifierSpec("local", Local)
    model = quick(classifiers=[spec]).fit(*blobs())
    model.save("model.zip")
    with pytest.raises(ModelFileError, match="Pass its spec to load"):
        load("model.zip")
    assert load("model.zip", [spec]).score(*blobs()) == model.score(*blobs())


def test_a_model_that_could_not_be_opened_is_not_saved_and_the_old_file_stays():
    Path("model.zip").write_text("earlier")
    spec = ClassifierSpec("anonymous", lambda: make_pipeline(FunctionTransformer(lambda X: X), LogisticRegression()))
    with pytest.warns(UserWarning, match="'anonymous' cannot be saved"):
        model = quick(classifiers=[spec]).fit(*blobs())
    with pytest.raises(ModelFileError, match="Use a named function"):
        model.save("model.zip")
    assert [(each.name, each.read_text()) for each in Path().iterdir()] == [("model.zip", "earlier")]


def test_an_installed_plugin_that_cannot_be_saved_fails_at_its_first_fit_and_the_rest_is_saved(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    install_plugin(tmp_path, "untrusted", UNTRUSTED)
    model = quick(classifiers=["untrusted", "logistic"], max_trials=4).fit(*blobs())
    failed = model.leaderboard_.query("classifier == 'untrusted'")
    assert set(failed["status"]) == {"failed"}
    assert "'untrusted.Part'. Add them to `trusted`" in failed["cause"].iloc[0]
    assert len(Path("fits").read_text()) < 15  # Not even one trial's; a few were already on their way.
    assert "`trusted`" in " ".join(model.notes_)
    model.save("model.zip")


def test_a_newer_format_and_other_library_versions_are_named(fitted):
    fitted.save("model.zip")
    rewrite("manifest.json", lambda each: each | {"versions": each["versions"] | {"scikit-learn": "1.2.0"}})
    with pytest.warns(UserWarning, match=r"saved under scikit-learn 1.2.0 \(installed: 1"):
        load("model.zip")
    rewrite("model.skops", lambda _: b"")
    with pytest.raises(ModelFileError, match=r"saved under scikit-learn 1\.2\.0"):
        load("model.zip")
    rewrite("manifest.json", lambda each: each | {"format": FORMAT + 1})
    with pytest.raises(ModelFileError, match=f"format {FORMAT + 1}, newer.*Upgrade"):
        load("model.zip")


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-999], lambda data: data[:9000] + b"xxxx" + data[9004:], lambda _: b""]
)
def test_a_damaged_file_gets_a_clear_message(fitted, damage):
    fitted.save(path := Path("model.zip"))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ModelFileError, match="is damaged"):
        load(path)
