import html
import re
import shutil
from pathlib import Path

import numpy as np
import optuna
import pytest
from playwright.sync_api import sync_playwright
from scipy.spatial.distance import cdist

from automl_imb import Features
from tests.support import blobs, payments, quick

MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
@pytest.mark.parametrize("width", [1280, 375])
def test_in_a_browser_the_page_is_offline_fits_the_screen_and_its_slider_works(width):
    X, y = payments()
    model = quick(samplers=["none", "smote"], max_trials=2).fit(
        X.rename(columns={"amount": MARKUP}), y.replace("fraud", MARKUP)
    )
    model.report("report.html")
    known = [test for _, test in model.model_.evidence.outer]
    chance, hit = np.concatenate([each.proba[:, 0] for each in known]), np.concatenate([each.y == 0 for each in known])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": width, "height": 800}
        )
        events = []
        page.on("dialog", events.append)
        page.on("pageerror", events.append)
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or events.append(request.url))
        page.goto(Path("report.html").resolve().as_uri())
        assert page.get_by_role("cell", name=MARKUP).count() == 4
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 10
        assert page.inner_text("#caught") == str((hit & (chance >= model.threshold_)).sum())
        page.fill("#threshold", "0")
        page.fill("#alarm-cost", "2")
        assert [page.inner_text(f"#{name}") for name in ("missed", "recall", "cost")] == ["0", "1", "1.7"]
        assert not events


@pytest.mark.parametrize(
    "components",
    [
        {},
        {"samplers": ["smote_enn"], "selectors": ["mutual_info"]},
        {"classifiers": ["spline_logistic"], "samplers": ["range"]},
        {"classifiers": ["lightgbm"]},
    ],
)
def test_the_reports_code_rebuilds_the_best_pipeline(components):
    X, y = payments()
    model = quick(**components, outer_cv=None, inner_cv=2).fit(X.assign(id=range(len(X))), y)
    model.report("report.html")
    names = {"X": X.assign(id=0), "y": y}
    exec(html.unescape(re.search(r'(?s)<pre id="code">(.*?)</pre>', Path("report.html").read_text())[1]), names)
    later = payments(seed=1)[0]
    np.testing.assert_allclose(
        names["pipeline"].predict_proba(later), model.best_pipeline_.predict_proba(later), atol=1e-4
    )


def test_importance_finds_the_columns_that_carry_the_signal(fitted):
    fitted.report("report.html")
    table = re.search(r'(?s)id="importance">(.*?)</table>', Path("report.html").read_text())[1]
    assert set(re.findall(r"<tr><td>(\w+)", table)[:3]) == {"amount", "channel", "memo"}


def test_the_profile_counts_neighbours_and_gaps():
    X, y = blobs()
    scaled = Features().fit_transform(X, y)
    alike = y[np.argsort(cdist(scaled[y == 1], scaled))[:, 1:6]].sum(axis=1)
    found = quick(outer_cv=None).fit(X, y).model_.record.facts["profile"]["neighbours"]
    assert [found[name] for name in ("safe", "isolated")] == [np.mean(alike > 3), np.mean(alike < 2)]
    X[:30, 2] = np.nan
    assert quick(outer_cv=None).fit(X, y).model_.record.facts["profile"]["missing"] == {"x2": 0.1}


def test_the_gain_over_the_baseline_shows_what_a_line_cannot_learn():
    X = np.random.default_rng(0).normal(size=(500, 2))
    summary = quick(classifiers=["rbf_svm"]).fit(X, np.hypot(*X.T) < 0.6).summary()
    assert summary["baseline"]["estimate"] < 0.65
    assert summary["baseline"]["gain"] > 0.3


def test_a_notebook_shows_the_report_and_optuna_reads_the_studies(fitted, command):
    assert "Did resampling help?" in fitted._repr_mimebundle_()["text/html"]
    quick(max_trials=6, outer_cv=None).fit(*blobs()).save("model.zip")
    assert command("export", "model.zip").status == 0
    study = optuna.load_study(study_name="none+none+logistic", storage="sqlite:///optuna.db")
    assert len(study.trials) == 6
    assert set(study.best_params) == {"C", "view", "balance"}
