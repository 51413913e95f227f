"""Average precision and balanced accuracy on every data set of a folder: three stratified splits, one core.

taskset -c 0 python -m benchmarks.quality run CONTENDER DATA_FOLDER OUT.csv --budget 10
python -m benchmarks.quality table RESULTS.csv...
"""

import argparse
import tempfile
import time
import warnings
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, balanced_accuracy_score

from benchmarks.data import OUTER, data_sets

METRICS = ("average_precision", "balanced_accuracy")


def ours(outer_cv):
    def fit(X, y, budget):
        from automl_imb import AutoImbClassifier

        return AutoImbClassifier("average_precision", time_budget=budget, outer_cv=outer_cv, n_jobs=1).fit(X, y)

    return fit


def flaml(X, y, budget):
    from flaml import AutoML

    model = AutoML()
    metric = "ap" if y.max() == 1 else "log_loss"
    model.fit(X.copy(), y, task="classification", metric=metric, time_budget=budget, n_jobs=1, seed=0, verbose=0)
    return model


def autogluon_bagged(X, y, budget):
    from autogluon.tabular import TabularPredictor

    metric, bagging = "average_precision" if y.max() == 1 else "log_loss", {"fold_fitting_strategy": "sequential_local"}
    with tempfile.TemporaryDirectory() as folder:
        model = TabularPredictor("target", eval_metric=metric, path=folder, verbosity=0)
        model.fit(X.assign(target=y), time_limit=budget, num_cpus=1, num_bag_folds=5, ag_args_ensemble=bagging)
        model.persist()
    return model


CONTENDERS = {
    "automl_imb": ours(None),
    "automl_imb_nested": ours("auto"),
    "flaml": flaml,
    "autogluon_bagged": autogluon_bagged,
}


def scores(model, X, y, training_y):
    proba = np.asarray(model.predict_proba(X))
    classes = [1] if training_y.max() == 1 else np.unique(y)
    return (
        np.mean([average_precision_score(y == code, proba[:, code]) for code in classes]),
        balanced_accuracy_score(y, (proba / np.bincount(training_y)).argmax(axis=1)),
    )


def run(args):
    """One fit a split, for average precision. Balanced accuracy is that model's, cut at the class prior."""
    warnings.simplefilter("ignore")
    for name, X, y in data_sets(args.folder, args.only):
        for fold, (train, test) in enumerate(islice(OUTER.split(X, y), args.splits)):
            start = time.perf_counter()
            model = CONTENDERS[args.contender](X.iloc[train].reset_index(drop=True), y[train], args.budget)
            seconds = time.perf_counter() - start
            found = scores(model, X.iloc[test].reset_index(drop=True), y[test], y[train])
            place = {"contender": args.contender, "dataset": name, "metric": METRICS, "budget": args.budget}
            rows = pd.DataFrame({**place, "fold": fold, "score": found, "seconds": seconds}).round(4)
            rows.to_csv(args.out, mode="a", header=not args.out.exists(), index=False)


def table(args):
    results = pd.concat(map(pd.read_csv, args.results))
    results["system"] = results["contender"].str.removesuffix("+prior") + " " + results["budget"].astype(str) + " s"
    means = results.groupby(["metric", "system", "contender", "dataset"])["score"].mean()
    for metric in METRICS:
        # Where a peer was run under its own rule and under the prior, its better mean counts.
        rules = means[metric].unstack()
        best = rules.loc[rules.mean(axis=1).groupby("system").idxmax()].droplevel("contender")
        summary = pd.DataFrame({"mean": best.mean(axis=1), "sets": best.count(axis=1)})
        for peer in best.index[~best.index.str.startswith("automl_imb")]:
            summary[f"beats {peer}"] = (best > best.loc[peer]).sum(axis=1)
        seconds = results.groupby("system")["seconds"].agg(["mean", "max"]).add_suffix(" seconds")
        print(f"\n{metric}\n{summary.join(seconds).round(4).to_string()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    runner, printer = commands.add_parser("run"), commands.add_parser("table")
    runner.add_argument("contender", choices=CONTENDERS)
    runner.add_argument("folder", type=Path)
    runner.add_argument("out", type=Path)
    runner.add_argument("--budget", type=int, default=10)
    runner.add_argument("--only", help="names of data sets, with commas between")
    runner.add_argument("--splits", type=int, default=3, help="run only the first few of the three")
    runner.set_defaults(command=run)
    printer.add_argument("results", type=Path, nargs="+")
    printer.set_defaults(command=table)
    arguments = parser.parse_args()
    arguments.command(arguments)
