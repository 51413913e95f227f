"""A logged model answers as the fitted one does, by every route, in an environment that can be built."""

import io
import json
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.pyfunc import scoring_server
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType
from sklearn.naive_bayes import GaussianNB

from automl_imb import ClassifierSpec
from automl_imb.tracking.description import describe_model
from automl_imb.tracking.requirements import write_requirements
from automl_imb.tracking.served import Served
from tests.support import ROOT, blobs, install_plugin, payments, quick
from tests.tracking.serving import ROUTES, Endpoint, packed, request_for, served_on_loopback


def parcels(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "code": rng.choice(["007", "7", "012", "HQ"], rows),
            "region": pd.Series(rng.choice(["NA", "None", "EU"], rows)).mask(rng.random(rows) < 0.2),
            "weight": rng.normal(50, 10, rows),
            "price": [f"{each:.3f}".replace(".", ",") for each in rng.uniform(0, 3, rows)],
            "floor": pd.Categorical(rng.choice([1, 2, 3], rows)),
            "insured": rng.random(rows) < 0.4,
            "sent": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 9000, rows), "h"),
        }
    )
    risk = 0.05 + 0.5 * (X["code"] == "007") + 0.3 * (X["region"] == "NA")
    return X, np.where(rng.random(rows) < risk, "lost", "ok")


@pytest.fixture(scope="module")
def model():
    return quick(outer_cv=None, decimal=",").fit(*parcels(500, 0))


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    return packed(model, tmp_path_factory.mktemp("packed"))


@pytest.fixture(scope="module")
def endpoint(folder):
    return Endpoint(folder)


def assert_same(answers, expected):
    pd.testing.assert_frame_equal(answers.reset_index(drop=True), expected.reset_index(drop=True), rtol=1e-9)


VARIANTS = {
    "as fitted": lambda rows: rows,
    "only the code 007": lambda rows: rows.assign(code="007"),
    "whole numbers": lambda rows: rows.assign(weight=rows["weight"].astype(int), floor=rows["floor"].astype(int)),
    "gaps": lambda rows: rows.assign(weight=None, code=np.nan, insured=rows["insured"].astype("boolean").shift()),
    "a word for a gap": lambda rows: rows.assign(weight=["?", *rows["weight"].round(3)[1:]]),
    "categoricals": lambda rows: rows.astype({"code": "category", "region": "category"}),
    "date strings": lambda rows: rows.assign(sent=rows["sent"].dt.strftime("%Y-%m-%dT%H:%M:%S")),
    "extra and reordered columns": lambda rows: rows.assign(note="x").iloc[:, ::-1],
}


@pytest.mark.parametrize("route", ["pyfunc", *ROUTES])
@pytest.mark.parametrize("variant", VARIANTS)
def test_every_route_gives_the_models_own_answer(model, endpoint, route, variant):
    rows = VARIANTS[variant](parcels(30, 1)[0])
    assert_same(endpoint.predict(rows, route), model.predict_frame(rows))


@pytest.mark.parametrize("key", ["inputs", "instances"])
def test_a_typed_number_in_a_tensor_request_is_not_read_as_text(model, endpoint, key):
    rows = parcels(5, 1)[0].assign(price=1.637, region="NA")
    records = json.loads(request_for(rows, "records")[0])["dataframe_records"]
    assert_same(endpoint.post(json.dumps({key: records}), "application/json"), model.predict_frame(rows))


def test_the_signature_is_typed_and_a_missing_column_is_refused(folder, endpoint):
    for schema in (Model.load(folder).get_input_schema(), endpoint.pyfunc.metadata.get_input_schema()):
        types = {each.name: each.type.name for each in schema.inputs}
        assert [types[name] for name in ("weight", "code", "price", "sent")] == ["double", *["string"] * 3]
    with pytest.raises(MlflowException, match=r"missing inputs \['code'\]"):
        endpoint.predict(parcels(3, 1)[0].drop(columns="code"), "csv")


def test_another_models_requests_are_parsed_as_before(endpoint):
    rows = scoring_server.parse_csv_input(io.StringIO("code\nNA\n007\n"), Schema([ColSpec("string", "code")]))
    assert rows["code"].isna().tolist() == [True, False]


def test_a_real_server_reads_codes_and_the_words_na_and_none(model, folder):
    rows = parcels(60, 1)[0].query("code == '007'")
    assert rows["region"].nunique(dropna=False) == 4
    with served_on_loopback(folder) as post:
        for route in ROUTES:
            assert_same(post(*request_for(rows, route)), model.predict_frame(rows))


def test_a_model_as_the_first_release_logged_it_still_serves():
    stored = ROOT / "tests" / "stored" / "model-format-3"
    rows = pd.read_csv(stored / "rows.csv", dtype=str, keep_default_na=False)
    mlflow.pyfunc.save_model(
        "model",
        loader_module="automl_imb.tracking.served",
        data_path=str(stored / "model.zip"),
        signature=ModelSignature(Schema([ColSpec(AnyType(), name) for name in rows])),
        pip_requirements=["automl-imb==0.1.0"],
    )
    answers = Endpoint("model").predict(rows, "csv").filter(like="probability")
    assert_same(answers, pd.read_csv(stored / "predictions.csv").filter(like="probability"))


def test_a_served_model_has_flattened_its_trees_before_the_first_request(monkeypatch):
    model = quick(classifiers=["lightgbm"], outer_cv=None).fit(*payments())
    served, rows = Served(model), payments(3, seed=1)[0]
    monkeypatch.setattr("lightgbm.Booster.predict", None)
    monkeypatch.setattr("lightgbm.Booster.model_to_string", None)
    assert set(served.predict(rows)["prediction"]) <= {"fraud", "ok"}


def test_the_requirements_hold_our_own_wheel_and_the_members_packages(tmp_path):
    X, y = blobs()
    model = quick(classifiers=["xgboost"], outer_cv=None).fit(X, y)
    folder = packed(model, "packed")
    lines = (folder / "requirements.txt").read_text().split()
    assert {f"scikit-learn=={version('scikit-learn')}", f"mlflow=={version('mlflow')}"} <= set(lines)
    assert [line for line in lines if line.startswith(("xgboost==", "xgboost-cpu=="))]
    (own,) = [line for line in lines if "automl" in line or "catboost" in line]
    names = zipfile.ZipFile(folder / own).namelist()
    assert {"automl_imb/report/page.html", "automl_imb_plugins/classifiers/specs.py"} <= set(names)
    assert_same(Endpoint(folder).predict(X, "pyfunc"), model.predict_frame(X))


def test_a_plugin_and_its_dependency_from_a_path_install_from_the_logged_wheels(tmp_path, monkeypatch):
    (site := tmp_path / "site").mkdir()
    plugin = install_plugin(site, "my_plugin", "import my_helper")
    with (plugin / "METADATA").open("a") as metadata:
        metadata.write(f"Requires-Dist: my-helper @ {site.as_uri()}\nRequires-Dist: catboost; extra == 'more'\n")
    helper = install_plugin(site, "my_helper", "VALUE = 42")
    (helper / "direct_url.json").write_text(json.dumps({"url": site.as_uri(), "dir_info": {}}))
    (helper / "RECORD").write_text("my_helper.py,,\nmy_helper-1.2.dist-info/METADATA,,\n")
    monkeypatch.syspath_prepend(site)
    lines = write_requirements(["my_plugin"], [], tmp_path)
    shutil.rmtree(site)

    assert not [line for line in lines if "catboost" in line]
    options = ["--quiet", "--no-index", "--target", "built"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, *(e for e in lines if "my_" in e)], check=True)
    assert Path("built", "my_helper.py").read_text() == "VALUE = 42"
    assert "my_plugin = my_plugin" in Path("built", "my_plugin-1.2.dist-info", "entry_points.txt").read_text()


def test_an_editable_plugin_is_logged_with_all_of_its_source_folder(tmp_path, monkeypatch):
    (site := tmp_path / "site").mkdir()
    (source := tmp_path / "src").mkdir()
    plugin = install_plugin(site, "my_plugin", "import other_name")
    (site / "my_plugin.py").rename(source / "my_plugin.py")
    (source / "other_name.py").write_text("VALUE = 42")
    (site / "mine.pth").write_text(str(source))
    (plugin / "RECORD").write_text("mine.pth,,\n")
    (plugin / "direct_url.json").write_text(json.dumps({"url": tmp_path.as_uri(), "dir_info": {"editable": True}}))
    monkeypatch.syspath_prepend(site)
    monkeypatch.syspath_prepend(source)
    (wheel,) = [line for line in write_requirements(["my_plugin"], [], tmp_path) if "my_plugin" in line]
    assert [name for name in zipfile.ZipFile(wheel).namelist() if "/" not in name] == ["my_plugin.py", "other_name.py"]


class Mine(GaussianNB):
    """A class that no installed plugin vouches for."""


@pytest.mark.parametrize(("build", "count"), [(GaussianNB, 0), (Mine, 1)])
def test_a_model_that_needs_a_spec_which_is_not_installed_gets_a_note(build, count):
    model = quick(classifiers=[ClassifierSpec("mine", build)], outer_cv=None).fit(*blobs())
    model.save(file := Path("model.zip"))
    notes = []
    describe_model(model.model_, file, notes)
    assert len(notes) == count
