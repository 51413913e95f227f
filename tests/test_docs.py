"""Every python and sh block of the docs runs, each page in a folder of its own, with searches cut short."""

import os
import re
import shlex
import shutil

import mlflow
import pytest

import automl_imb_plugins
from automl_imb import AutoImbClassifier
from automl_imb.fitting.settings import Settings
from automl_imb.registry import discover
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?ms)^```(python|sh)\n(.*?)^```")


@pytest.mark.parametrize("page", [each for each in PAGES if BLOCK.search(each.read_text())], ids=lambda page: page.stem)
def test_snippets_run(page, command, monkeypatch):
    check = Settings.__init__

    def short(self, params):
        check(self, params)
        self.seconds, self.max_trials, self.workers = None, min(self.max_trials or 2, 2), 1

    monkeypatch.setattr(Settings, "__init__", short)
    shutil.copytree(ROOT / "examples" / "data", "examples/data")
    shutil.copy(ROOT / "examples" / "payments.csv", "examples")
    names = {"__name__": "snippet"}
    try:
        for language, code in BLOCK.findall(page.read_text()):
            if language == "python":
                exec(code, names)
                continue
            for program, *arguments in map(shlex.split, code.replace("\\\n", "").splitlines()):
                result = command(*arguments)
                assert (program, result.status) == ("automl-imb", 0), result.err
    finally:
        mlflow.set_tracking_uri(None)
        os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CONTRIBUTING.md", ROOT / "examples" / "README.md"], ids=lambda page: page.stem
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target).read_text())
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_reference_names_every_parameter_component_and_export():
    named = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "reference.md").read_text()))
    components = {each.spec.name for each in discover().components if each.package == "automl-imb"}
    assert {*AutoImbClassifier().get_params(), *components, *automl_imb_plugins.__all__} - named == set()
