"""A fit leaves the user's process as it found it. These run apart, since autologging patches libraries for good."""

from pathlib import Path

from tests.support import ROOT, start
from tests.tracking.stores import copy_store

AUTOLOGGED = """
import threading
import mlflow
from sklearn.linear_model import LogisticRegression
from tests.support import blobs, quick

def count():
    return len(mlflow.search_runs(search_all_experiments=True))

def users_fit():
    LogisticRegression().fit(X, y)

def beside(now):
    if not count():
        thread = threading.Thread(target=users_fit)
        thread.start()
        thread.join()

X, y = blobs()
mlflow.autolog(log_models=False, log_datasets=False, silent=True)
model = quick(classifiers=["logistic", "lightgbm"], tuners=["mlp_surrogate"], max_trials=12, outer_cv=None).fit(X, y)
model.predict_frame(X), model.evaluate(X, y), model.best_pipeline_.predict(X), model.set_objective("f1")
model.save("model.zip"), model.report("report.html")
print("ours", count())

from automl_imb.tracking import Tracker
Tracker.update = staticmethod(beside)
quick(outer_cv=None).fit(X, y)
print("beside", count())
users_fit()
print("after", count())
"""

WATCHED = """
import warnings
from tests.support import blobs, quick

X, y = blobs()
quick(outer_cv=None).fit(X, y).save("model.zip")
import automl_imb.report.page
changed = []
sys.addaudithook(lambda event, details: event in ("os.putenv", "os.unsetenv") and changed.append(details[0]))
filters = list(warnings.filters)
model = quick(outer_cv=None, tracking=True).fit(X, y)
print("model_uri" in model.summary()["mlflow"], changed, warnings.filters == filters, "mlflow" in sys.modules)
"""


def output_of(script, **variables):
    Path("script.py").write_text(f"import sys; sys.path.append({str(ROOT)!r})\n{script}")
    out, err = start(Path("script.py"), cwd=Path(), env=variables).communicate()
    return out.splitlines() or err


def test_autolog_makes_no_runs_of_our_fits_and_still_logs_the_users(empty_store):
    uri = copy_store(empty_store, "team.db")
    assert output_of(AUTOLOGGED, MLFLOW_TRACKING_URI=uri) == ["ours 0", "beside 1", "after 2"]


def test_logging_sets_no_variable_or_filter_and_does_not_load_mlflow():
    assert output_of(WATCHED) == ["True [] True False"]
