"""Each piece of work against its usual alternative, side by side in one run, with the results checked to be equal.

python -m benchmarks.speed DATA_FOLDER [NAME...]   # the two grids also take sizes, as in svm_grid:200:350
"""

import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import optuna
import pandas as pd
import psutil
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline
from lightgbm import LGBMClassifier
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from automl_imb import AutoImbClassifier, Choice, load, read_table
from automl_imb.folds.plan import make_plan
from automl_imb.schema.preparing import prepare
from automl_imb_plugins import ASWBoostClassifier, ASWBoostCV, MLPSurrogateTuner, RangeSampler, SlackReplicator
from benchmarks.data import data_sets
from benchmarks.timing import timed

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
ONLY = {"samplers": ["none"], "selectors": ["none"], "features": ["none"], "n_jobs": 1, "time_budget": None}


def table(rows, columns=20, share=0.1):
    return make_classification(rows, columns, n_informative=6, weights=[1 - share], flip_y=0.02, random_state=rows)


def few_valued_table(rows=5800, columns=85):
    """Like the COIL 2000 insurance table: half of the columns are grades from 0 to 9, and half are mostly zero."""
    rng = np.random.default_rng(0)
    n_grades = (columns + 1) // 2
    grades = rng.binomial(9, rng.uniform(0.05, 0.7, n_grades), (rows, n_grades))
    shape = (rows, columns - n_grades)
    is_nonzero = rng.random(shape) < np.geomspace(0.002, 0.5, shape[1])
    counts = is_nonzero * rng.integers(1, rng.integers(2, 10, shape[1]), shape)
    X = np.hstack([grades, counts]).astype(float)
    risk = X @ rng.normal(size=columns)
    risk += rng.normal(0, 1.5 * risk.std(), rows)
    return X, (risk > np.quantile(risk, 0.94)).astype(int)


def outer_folds(X, y):
    """Those that our own search will use."""
    plan = make_plan(prepare(X, y, []), "auto", "auto", 0, 0, [])
    return [(plan.splits[scope.refit_split].train, scope.test) for scope in plan.scopes[1:]]


def agree(model, other):
    """The inner folds differ, so on a few dozen positives the two searches may pick other candidates."""
    mean, low, high = model.estimate_.loc["roc_auc"]
    print(f"  estimated ROC AUC on the same outer folds: {mean:.3f} against {other:.3f}")
    assert low <= other <= high


def versus(what, ours, theirs):
    (mine, found), (other, expected) = timed(ours), timed(theirs)
    print(f"{what}: {mine:.3g} s against {other:.3g} s, {other / mine:.1f}x", flush=True)
    return found, expected


def aswboost(folder):
    ASWBoostClassifier().fit(*table(300))
    sizes = ((300, 8), (3000, 20), (100_000, 20), (1_000_000, 10))
    for make_table in (*(partial(table, *size) for size in sizes), few_valued_table):
        X, y = make_table()
        rows, columns = X.shape
        ours = partial(ASWBoostClassifier(balanced=False).fit, X, y)
        mine, other = versus(f"ASWBoost, {rows:,} x {columns}, AdaBoost", ours, partial(AdaBoostClassifier().fit, X, y))
        assert (mine.predict(X[:5000]) == other.predict(X[:5000])).mean() > 0.999
        stumps = LGBMClassifier(n_estimators=50, num_leaves=2, n_jobs=1, verbose=-1)
        versus(f"ASWBoost, {rows:,} x {columns}, LightGBM", ours, partial(stumps.fit, X, y))


def protocol(folder):
    _, X, y = next(data_sets(folder, "mammography"))
    X = X.to_numpy()
    ASWBoostClassifier().fit(X, y)
    ours, _ = timed(lambda: cross_val_score(ASWBoostCV(), X, y, cv=FOLDS))
    order = np.random.default_rng(0).permutation(len(y))
    inner, outer = (
        timed(partial(AdaBoostClassifier().fit, X[rows], y[rows]))[0]
        for rows in (order[: len(y) * 8 // 15], order[: len(y) * 4 // 5])
    )
    theirs = 300 * inner + 5 * outer
    print(f"ASWBoost's protocol on mammography: {ours:.3g} s against {theirs:.3g} s for 305 fits, {theirs / ours:.1f}x")


def svm_grid(folder, *sizes):
    grid = {"C": [0.01, 0.1, 1, 10, 100], "gamma": ["scale", 0.001, 0.01, 0.1, 1]}
    spaces = {"rbf_svm": {name: Choice(values) for name, values in grid.items()}}
    ours = AutoImbClassifier("roc_auc", classifiers=["rbf_svm"], tuners=["grid"], spaces=spaces, max_trials=25, **ONLY)
    search = GridSearchCV(SVC(), grid, scoring="roc_auc", cv=5)
    ours.set_params(ensemble=False).fit(*table(200))

    def nested_search(X, y, folds):
        search.fit(X, y)
        return cross_val_score(search, X, y, cv=folds, scoring="roc_auc").mean()

    for rows in sizes or (200, 350, 1500, 5000):
        X, y = table(rows)
        X = StandardScaler().fit_transform(X)

        theirs = partial(nested_search, X, y, outer_folds(X, y))
        mine, other = versus(f"Nested 25-point SVM grid, {rows:,} rows", partial(ours.fit, X, y), theirs)
        agree(mine, other)


def samplers_grid(folder, *sizes):
    samplers = {"none": "passthrough", "smote": SMOTE(), "random_over": RandomOverSampler()}
    classifiers, values = {"logistic": LogisticRegression, "rbf_svm": SVC}, [0.1, 1, 10]
    spaces = {"smote": {}, "random_over": {}} | {name: {"C": Choice(values)} for name in classifiers}
    names = {"samplers": list(samplers), "classifiers": list(classifiers), "tuners": ["grid"]}
    ours = AutoImbClassifier("roc_auc", **ONLY | names, spaces=spaces, max_trials=18, ensemble=False)
    ours.fit(*table(200))

    def build(sampler, classifier, C):
        return make_pipeline(StandardScaler(), samplers[sampler], classifiers[classifier](C=C))

    def tuned(X, y):
        grid = {"sampler": list(samplers), "classifier": list(classifiers), "C": values}

        def objective(trial):
            pipeline = build(**{name: trial.suggest_categorical(name, each) for name, each in grid.items()})
            return cross_val_score(pipeline, X, y, cv=5, scoring="roc_auc").mean()

        study = optuna.create_study(direction="maximize", sampler=optuna.samplers.GridSampler(grid))
        study.optimize(objective)
        return build(**study.best_params).fit(X, y)

    def nested_search(X, y, folds):
        tuned(X, y)
        scores = [(y[test], tuned(X[train], y[train]).decision_function(X[test])) for train, test in folds]
        return np.mean([roc_auc_score(*each) for each in scores])

    for rows in sizes or (300, 1500, 10_000):
        X, y = table(rows)
        theirs = partial(nested_search, X, y, outer_folds(X, y))
        mine, other = versus(f"Nested 3 samplers x 2 classifiers, {rows:,} rows", partial(ours.fit, X, y), theirs)
        assert len(mine.leaderboard_) == 18
        agree(mine, other)


def nesting(folder):
    X, y = table(1000)
    plain = AutoImbClassifier(max_trials=8, n_jobs=1, outer_cv=None).fit(X, y)
    nested, both = (AutoImbClassifier(max_trials=8, n_jobs=jobs) for jobs in (1, 2))
    versus("Without the estimate against with it", partial(plain.fit, X, y), partial(nested.fit, X, y))
    both.fit(X, y)
    one, two = versus("Two workers against one", partial(both.fit, X, y), partial(nested.fit, X, y))
    assert one.estimate_.equals(two.estimate_)


def bookkeeping(folder):
    """The driver fits no classifier, so its time is Optuna's, MLflow's or ours, apart from one tuner's own network."""
    propose, network = MLPSurrogateTuner.propose, []

    def counted(*arguments):
        start = time.thread_time()
        point = propose(*arguments)
        network.append(time.thread_time() - start)
        return point

    with tempfile.TemporaryDirectory() as store, patch.object(MLPSurrogateTuner, "propose", counted):
        for label, tracking in (("none", False), ("new", f"{store}/mlflow.db"), ("existing", f"{store}/mlflow.db")):
            before, own = worked(), time.process_time()
            AutoImbClassifier(tracking=tracking).fit(*table(1000))
            own = time.process_time() - own
            total = own + sum(seconds - before.get(pid, 0) for pid, seconds in worked().items())
            shares = f"{own / total:.1%}, or {(own - sum(network)) / total:.1%} without the surrogate"
            print(f"Default run, MLflow store {label}: of {total:.0f} s of processor time the driver took {shares}")
            network.clear()


def worked():
    return {each.pid: sum(each.cpu_times()[:2]) for each in psutil.Process().children()}


def samplers(folder):
    X, y = table(1_000_000, share=0.02)
    mine, other = versus(
        "range, 1,000,000 rows, SMOTE", partial(RangeSampler().fit_resample, X, y), partial(SMOTE().fit_resample, X, y)
    )
    assert len(mine[1]) == len(other[1])
    X, y = table(100_000)
    print(f"slack, 100,000 rows: {timed(partial(SlackReplicator().fit_resample, X, y))[0]:.3g} s")
    summary = AutoImbClassifier(samplers=["slack"], classifiers=["rbf_svm"]).fit(X, y).summary()
    print(f"slack and rbf_svm, 100,000 rows: {summary['trials']} trials and an estimate in {summary['seconds']:.0f} s")


def interfaces(folder):
    for arguments in (["--help"], ["plugins"]):
        command = [Path(sys.executable).with_name("automl-imb"), *arguments]
        print(f"automl-imb {arguments[0]}: {timed(partial(subprocess.run, command, capture_output=True), 4)[0]:.2f} s")
    _, X, y = next(data_sets(folder, "churn"))
    model, many = AutoImbClassifier(time_budget=10, outer_cv=None, n_jobs=1).fit(X, y), X.sample(100_000, replace=True)
    with tempfile.TemporaryDirectory() as scratch:
        file, rows = Path(scratch, "model.zip"), Path(scratch, "rows.csv")
        many.to_csv(rows)
        for what, work in {
            "save": partial(model.save, file),
            "load": partial(load, file),
            "report": partial(model.report, Path(scratch, "report.html")),
            "read 100,000 rows": partial(read_table, rows),
            "read them with pandas": partial(pd.read_csv, rows),
        }.items():
            print(f"churn, {what}: {timed(work)[0]:.3g} s")


def cluster(folder):
    from distributed import Client

    with Client(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as client:
        for executor in (None, client.scheduler.address):
            model = AutoImbClassifier(**ONLY, classifiers=["logistic"], max_trials=15, executor=executor)
            model.fit(*table(300))
            own = time.process_time()
            fits = model.fit(*table(1000)).model_.record.facts["fits"]
            print(
                f"Driver, {'Dask' if executor else 'local'}: {1000 * (time.process_time() - own) / fits:.1f} ms a task"
            )


BENCHMARKS = [aswboost, protocol, svm_grid, samplers_grid, nesting, bookkeeping, samplers, interfaces, cluster]

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    by_name = {each.__name__: each for each in BENCHMARKS}
    for name, *sizes in (each.split(":") for each in sys.argv[2:] or by_name):
        by_name[name](Path(sys.argv[1]), *map(int, sizes))
