"""Working tables, with ids, amounts, dates and text: one split a table, one core, the nested estimate on.

    taskset -c 0 python -m benchmarks.field run DATA_FOLDER OUT.csv --budget 60 [--no-tuners]
    python -m benchmarks.field tuners DATA_FOLDER OUT.csv
    python -m benchmarks.field table RESULTS.csv...

The folder holds NAME.csv.gz files, and a sets.toml that gives any `categories`, `dates`, `group` and `time` of each.
`tuners` gives each tuner the same number of LightGBM trials, against LightGBM's first start alone.
"""

import argparse
import time
import tomllib
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, log_loss
from sklearn.model_selection import GroupShuffleSplit, train_test_split

from automl_imb import AutoImbClassifier

TEST_SHARE = 0.3
TUNERS = ("tpe", "mlp_surrogate", "annealing", "grid", "random")
TUNING = {
    "classifiers": ["lightgbm"],
    "samplers": ["none"],
    "selectors": ["none"],
    "features": ["none"],
    "outer_cv": None,
    "inner_cv": 3,
}
TUNING_TRIALS = 20
TUNING_ROWS = 12_000


def tables(folder):
    """Each table's name, its declared roles, its rows and labels, and which of them train and test."""
    for name, roles in tomllib.loads((folder / "sets.toml").read_text()).items():
        X = pd.read_csv(folder / f"{name}.csv.gz", low_memory=False)
        for column in roles.get("dates", []):
            X[column] = pd.to_datetime(X[column], utc=True).dt.tz_localize(None)
        if "time" in roles:
            X = X.sort_values(roles["time"], kind="stable", ignore_index=True)
        labels = X.pop("target")
        y = (labels == labels.value_counts().idxmin()).to_numpy(int)
        X = X.astype(dict.fromkeys(roles.get("categories", []), "category"))
        yield name, {"groups": roles.get("group"), "time": roles.get("time")}, X, y, *split(X, y, roles)


def split(X, y, roles):
    if "time" in roles:
        times = X[roles["time"]]
        cut = times.searchsorted(times.iloc[int((1 - TEST_SHARE) * len(y))])
        return np.split(np.arange(len(y)), [cut])
    if "group" in roles:
        return next(GroupShuffleSplit(1, test_size=TEST_SHARE, random_state=0).split(y, y, X[roles["group"]]))
    return train_test_split(np.arange(len(y)), test_size=TEST_SHARE, stratify=y, random_state=0)


def measure(system, table, out, most_rows=0, **settings):
    name, roles, X, y, train, test = table
    train = train[-most_rows:]
    model = AutoImbClassifier("average_precision", n_jobs=1, **settings)
    start = time.perf_counter()
    model.fit(X.iloc[train].reset_index(drop=True), y[train], **roles)
    seconds = time.perf_counter() - start
    chance = model.predict_proba(X.iloc[test])[:, 1]
    board = model.leaderboard_
    row = {
        "system": system,
        "table": name,
        "average_precision": average_precision_score(y[test], chance),
        "log_loss": log_loss(y[test], chance),
        "estimate": np.nan if model.estimate_ is None else model.estimate_.loc["average_precision", "mean"],
        "seconds": seconds,
        "trials": len(board),
        "tuned_trials": (board["origin"] == "tuner").sum(),
        **{f"weight_{tuner}": board.loc[board["tuner"] == tuner, "weight"].sum() for tuner in TUNERS},
    }
    pd.DataFrame([row]).to_csv(out, mode="a", header=not out.exists(), index=False)
    return model


def run(args):
    system = f"{args.budget} s" + ", no tuners" * args.no_tuners
    for table in tables(args.data):
        measure(system, table, args.out, time_budget=args.budget, tuners=[] if args.no_tuners else None)


def tuners(args):
    for table in tables(args.data):
        measure("first start", table, args.out, TUNING_ROWS, **TUNING, max_trials=1)
        for tuner in (*TUNERS, "none"):
            measure(tuner, table, args.out, TUNING_ROWS, **TUNING, max_trials=TUNING_TRIALS, tuners=[tuner])


def table(args):
    results = pd.concat(map(pd.read_csv, args.results))
    for column in ("average_precision", "log_loss", "seconds"):
        print(f"\n{column}\n{results.pivot_table(column, 'table', 'system').round(4).to_string()}")
    print(f"\nmeans\n{results.groupby('system').mean(numeric_only=True).T.round(4).to_string()}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for command in (run, tuners):
        options = commands.add_parser(command.__name__)
        options.add_argument("data", type=Path)
        options.add_argument("out", type=Path)
        options.set_defaults(command=command)
    commands.choices["run"].add_argument("--budget", type=int, default=60)
    commands.choices["run"].add_argument("--no-tuners", action="store_true")
    options = commands.add_parser("table")
    options.add_argument("results", type=Path, nargs="+")
    options.set_defaults(command=table)
    arguments = parser.parse_args()
    arguments.command(arguments)
