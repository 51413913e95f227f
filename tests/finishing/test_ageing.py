"""Scores by window and by age, and the interval, for a model that is tested forward in time."""

import numpy as np
import pandas as pd

from automl_imb import load
from automl_imb.report.terminal import format_run
from tests.support import blobs, quick


def fading(strength):
    """Rows over 900 hours, whose signal at each hour is ``strength`` of it."""
    rng = np.random.default_rng(0)
    hour = np.arange(9000) // 10
    y = rng.random(len(hour)) < 0.2
    X = pd.DataFrame({"x": rng.normal(size=len(y)) + y * strength(hour)})
    return X.assign(at=pd.Timestamp("2024-01-01") + pd.to_timedelta(hour, "h")), y


def test_windows_and_ages_are_those_of_the_folds_and_survive_saving():
    model = quick("roc_auc").fit(*fading(lambda hour: 2 - 2 * ((hour - 300) % 200) / 200), time="at")
    windows, ages = (model.ageing_.query(f"by == '{by}'") for by in ("window", "age"))
    assert windows["start"].tolist() == [pd.Timestamp("2024-01-01") + pd.Timedelta(hours=at) for at in (300, 500, 700)]
    assert (ages["start"].iloc[0], ages["end"].iloc[-1]) == (pd.Timedelta(hours=1), pd.Timedelta(hours=200))
    assert ages["positives"].sum() == windows["positives"].sum()
    assert (np.diff(ages["score"]) < -0.08).all()
    assert "rows that come 1 hour to 8.3 days after training" in " ".join(format_run(model.model_).split())
    model.save("model.zip")
    pd.testing.assert_frame_equal(load("model.zip").ageing_, model.ageing_)
    assert (model.set_objective("log_loss").ageing_["score"] < 0.7).all()


def test_the_interval_widens_only_where_windows_differ_beyond_chance():
    steady, varying = (
        quick("roc_auc").fit(*fading(strength), time="at")
        for strength in (lambda hour: 1, lambda hour: np.where((hour >= 500) & (hour < 700), 0.3, 1.5))
    )
    _, low, high = steady.estimate_.loc["roc_auc"]
    assert high - low < 0.07
    _, low, high = varying.estimate_.loc["roc_auc"]
    assert varying.ageing_.query("by == 'window'")["score"].between(low, high).all()


def test_without_a_time_there_is_no_ageing():
    assert quick().fit(*blobs()).ageing_.empty
