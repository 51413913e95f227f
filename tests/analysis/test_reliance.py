import base64
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from automl_imb import load
from automl_imb.analysis.reliance import effect_curve, importance
from tests.support import ROOT, payments, quick


def test_importance_follows_the_coefficients():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (20_000, 3))
    model = quick(outer_cv=None).fit(X, X @ [3, 1, 0] + rng.logistic(size=20_000) > 2).model_
    shares = importance(model, model.training.background)
    assert shares.to_dict() == pytest.approx({"x0": 0.75, "x1": 0.25, "x2": 0}, abs=0.05)


@pytest.mark.parametrize("name", ["amount", "channel", "day"])
def test_an_effect_is_the_mean_probability_with_that_value_in_every_row(fitted, name):
    X, model = payments()[0], fitted.model_
    curve = effect_curve(
        model, model.training.background, next(each for each in model.schema.columns if each.name == name)
    )
    expected = [fitted.predict_proba(X.assign(**{name: value}))[:, 0].mean() for value in curve.index]
    assert len(curve) >= 4
    np.testing.assert_allclose(curve, expected, atol=0.05)


def test_a_categorys_values_stay_text_in_its_plot():
    values = [r"$\frac{$", "<b>&", "東京"]
    X = pd.DataFrame({"kind": values * 100})
    quick(outer_cv=None).fit(X, np.arange(300) % 6 == 0).report("report.html")
    svg = re.search(r'base64,([^"]*)" alt="kind"', Path("report.html").read_text())[1]
    assert set(values) <= set(ElementTree.fromstring(base64.b64decode(svg)).itertext())


@pytest.mark.filterwarnings("ignore:.*saved under")
def test_a_released_model_still_shows_the_importance_that_it_holds():
    load(ROOT / "tests" / "stored" / "model-format-3" / "model.zip").report("report.html")
    assert "Which columns matter" in Path("report.html").read_text()
