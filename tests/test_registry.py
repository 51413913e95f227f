import pytest

from automl_imb import AutoImbClassifier, InputError
from automl_imb.registry import discover
from tests.support import blobs, install_plugin, start

QDA = """
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from automl_imb import ClassifierSpec, Float, hookimpl

@hookimpl
def automl_imb_classifiers():
    return [ClassifierSpec(name="qda", build=QuadraticDiscriminantAnalysis, space={"reg_param": Float(0, 1)})]
"""


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


def test_an_installed_plugin_joins_the_default_search_early(site):
    install_plugin(site, "a_qda", QDA)
    board = AutoImbClassifier(max_trials=6, outer_cv=None, n_jobs=1).fit(*blobs(120)).leaderboard_
    assert list(board.query("classifier == 'qda'")["status"]) == ["complete"]


@pytest.mark.parametrize(
    ("name", "source", "cause"),
    [
        ("a_missing", "import not_installed", "No module named 'not_installed'"),
        ("a_exits", "raise SystemExit(3)", "SystemExit"),
        ("a_misspelt", QDA.replace("automl_imb_classifiers", "automl_imb_classifier"), "unknown hook"),
        ("a_wrong", QDA.replace("automl_imb_classifiers", "automl_imb_samplers"), "must return SamplerSpec"),
    ],
)
def test_a_broken_plugin_is_listed_with_its_cause_and_the_rest_work(site, command, name, source, cause):
    install_plugin(site, name, source)
    registry = discover()
    assert cause in registry.failures[f"{name}: {name}"]
    assert registry.find("classifier", "aswboost").package == "automl-imb"
    assert cause in command("plugins").out


def test_a_plugin_that_is_installed_between_two_calls_is_found(site):
    assert not discover().named("classifier", "qda")
    install_plugin(site, "a_late", QDA)
    assert discover().find("classifier", "qda").package == "a_late"


def test_listing_the_built_in_plugins_loads_no_learning_library(tmp_path):
    (script := tmp_path / "listing.py").write_text(
        "import sys, automl_imb.cli\n"
        "automl_imb.cli.main(['plugins'])\n"
        "print({'sklearn', 'lightgbm', 'numba'} & set(sys.modules))"
    )
    out, _ = start(script, cwd=tmp_path).communicate()
    assert "rbf_svm" in out
    assert out.endswith("set()\n")


def test_a_name_clash_names_both_packages(site):
    install_plugin(site, "a_first", QDA)
    install_plugin(site, "a_second", QDA)
    registry = discover()
    assert "qda" not in [spec.name for spec in registry.resolve("classifier", None)]
    with pytest.raises(InputError, match="a_first and a_second"):
        registry.resolve("classifier", ["qda"])
