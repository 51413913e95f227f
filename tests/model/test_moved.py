"""A stored model opens after its classes have moved."""

import json
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from automl_imb import ClassifierSpec, ModelFileError, load
from automl_imb.registry import discover
from tests.support import ROOT, blobs, quick


class Former(LogisticRegression):
    pass


class Current(LogisticRegression):
    pass


def test_a_plugin_can_rename_a_class_that_stored_models_hold(tmp_path, monkeypatch):
    X, y = blobs()
    model = quick(classifiers=[ClassifierSpec("mine", Former)]).fit(X, y)
    model.save(tmp_path / "model.zip")
    expected = model.predict_proba(X)
    monkeypatch.delattr(sys.modules[__name__], "Former")
    renamed = ClassifierSpec("mine", Current)
    with pytest.raises(ModelFileError, match="Former"):
        load(tmp_path / "model.zip", [renamed])
    renamed = replace(renamed, moved={f"{__name__}.Former": f"{__name__}.Current"})
    np.testing.assert_array_equal(load(tmp_path / "model.zip", [renamed]).predict_proba(X), expected)


def test_each_built_in_classifier_declares_the_moves_of_its_own_classes():
    """A model of one classifier is opened with that classifier's spec alone."""
    with zipfile.ZipFile(ROOT / "tests" / "stored" / "model-format-3" / "model.zip") as archive:
        recipes = json.loads(archive.read("manifest.json"))["recipes"]
    stored = load(ROOT / "tests" / "stored" / "model-format-3" / "model.zip").model_
    specs = [each.spec for each in discover().components if each.spec.kind == "classifier"]
    moved = {current.rpartition(".")[2] for spec in specs for current in spec.moved.values()}
    for recipe, member in zip(recipes, stored.members, strict=True):
        spec = discover().find("classifier", recipe["classifier"]).spec
        held = set(class_names(member.models[0].classifier))
        assert held & moved <= {current.rpartition(".")[2] for current in spec.moved.values()}, spec.name


def class_names(part):
    """Of our own classes within a fitted estimator."""
    if isinstance(part, list | tuple):
        for each in part:
            yield from class_names(each)
    elif type(part).__module__.startswith("automl_imb"):
        yield type(part).__name__
        yield from class_names(list(vars(part).values()))
