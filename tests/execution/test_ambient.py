"""The user's settings of libraries neither reach our work nor are changed by it."""

import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import optuna
import pytest
from sklearn import config_context, get_config
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_info, threadpool_limits

from automl_imb import ClassifierSpec, TunerSpec, load, read_table
from automl_imb.model.predictor import BLOCK_ROWS
from automl_imb.testing import check_spec
from tests.support import ROOT, blobs, payments, quick

STORED = ROOT / "tests" / "stored" / "model-format-3"
STRICT = {
    "pandas output": lambda: config_context(transform_output="pandas"),
    "polars output": lambda: config_context(transform_output="polars"),
    "metadata routing": lambda: config_context(enable_metadata_routing=True),
    "floating-point errors": lambda: np.errstate(all="raise"),
    "warnings as errors": lambda: warnings.catch_warnings(action="error"),
}


def settings():
    threads = {each["filepath"]: each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}
    return threads, optuna.logging.get_verbosity(), get_config(), np.geterr()


@pytest.fixture(scope="module")
def every_classifier():
    return load(STORED / "model.zip")


@pytest.mark.parametrize("setting", STRICT)
def test_every_classifier_predicts_the_same_under_a_users_settings(every_classifier, setting):
    rows = read_table(STORED / "rows.csv")
    expected = every_classifier.predict_proba(rows)
    with STRICT[setting]():
        np.testing.assert_allclose(every_classifier.predict_proba(rows), expected, atol=1e-6)


@pytest.mark.parametrize("setting", STRICT)
def test_a_fit_is_the_same_under_a_users_settings(setting):
    X, y = payments()
    model = quick(classifiers=["nystroem"], samplers=["smote"], max_trials=2, outer_cv=2)
    expected = model.fit(X, y).estimate_
    with STRICT[setting]():
        before = settings()
        np.testing.assert_allclose(model.fit(X, y).estimate_, expected)
        assert settings() == before


def test_predictions_that_overlap_leave_the_thread_limits_as_they_were():
    X, y = blobs()
    model = quick(classifiers=[ClassifierSpec("plain", LogisticRegression, refit=True)], outer_cv=None).fit(X, y)
    many = np.tile(X, (40, 1))
    first_is_in, second_is_in, first_is_out = (threading.Event() for _ in range(3))

    def decision_function(rows):
        """The first call to begin is the first to end, which is the order that nested limits get wrong."""
        if len(rows) == len(many) % BLOCK_ROWS:
            first_is_in.set()
            assert second_is_in.wait(60)
        elif len(rows) == (len(many) - 1) % BLOCK_ROWS:
            second_is_in.set()
            assert first_is_out.wait(60)
        return rows[:, 0]

    model.model_.members[0].models[0].classifier.decision_function = decision_function
    with threadpool_limits(3, "blas"), ThreadPoolExecutor(2) as threads:
        before = settings()
        first = threads.submit(model.predict_proba, many)
        assert first_is_in.wait(60)
        second = threads.submit(model.predict_proba, many[1:])
        first.result()
        first_is_out.set()
        second.result()
        assert settings() == before


def test_checking_a_tuner_leaves_optunas_verbosity(request):
    earlier = optuna.logging.get_verbosity()
    request.addfinalizer(lambda: optuna.logging.set_verbosity(earlier))
    optuna.logging.set_verbosity(optuna.logging.DEBUG)
    check_spec(TunerSpec("random", optuna.samplers.RandomSampler))
    assert optuna.logging.get_verbosity() == optuna.logging.DEBUG
