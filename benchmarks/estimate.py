"""Is the estimate right? Compares it with the truth on rows that the fit never saw.

python -m benchmarks.estimate DATA_FOLDER [--runs 200] [--trials 5]    # small samples of large data sets
python -m benchmarks.estimate rare [--runs 40] [--first 40] [--trials 3] [--keep FOLDER]  # 300,000 rows, 0.1% positive

The rare tables are numbered. The interval was designed on tables 0 to 39, so a run starts at table 40 by default.
With --keep, each fit is stored, so that a change to the rule or the interval can be measured with no refit.
"""

import argparse
import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.metrics import average_precision_score
from sklearn.model_selection import train_test_split

from automl_imb import AutoImbClassifier, RecallAtFPR, RecallAtPrecision, TopK
from benchmarks import rare
from benchmarks.data import data_sets

METRICS = ["balanced_accuracy", "average_precision", "roc_auc", "f1", "recall", "log_loss"]
RARE_ROWS = 300_000
# Each constrained objective, and the quantity that it bounds.
BOUNDED = {
    RecallAtPrecision(0.9): "precision",
    RecallAtPrecision(0.5): "precision",
    RecallAtFPR(0.0001): "false-positive rate",
    RecallAtFPR(0.01): "false-positive rate",
    TopK(0.001): "share flagged",
}


def samples(folder, runs):
    """Training samples of 300 to 1,500 rows with 15 to 60 rows of the rarest class, and the rest."""
    large = [each for each in data_sets(folder) if len(each[2]) >= 3000 and np.bincount(each[2]).min() >= 150]
    rng = np.random.default_rng(1)
    for run in range(runs):
        name, X, y = large[run % len(large)]
        size = int(np.clip(rng.uniform(15, 60) * len(y) / np.bincount(y).min(), 300, 1500))
        yield name, *train_test_split(X, y, train_size=size, stratify=y, random_state=1000 + run)


def calibration_error(y, proba):
    """The mean gap between the rarest class's probability and its share, over ten bins of equal rows."""
    bins = np.array_split(np.argsort(proba[:, -1]), 10)
    return np.mean([abs(proba[rows, -1].mean() - (y[rows] == y.max()).mean()) for rows in bins])


def measure(name, X, rest_X, y, rest_y, trials):
    model = AutoImbClassifier(max_trials=trials, n_jobs=1).fit(X, y)
    truth = model.evaluate(rest_X, rest_y)["mean"]
    types = {column: pd.CategoricalDtype(X[column].dropna().unique()) for column in X.select_dtypes(exclude="number")}
    peer = LGBMClassifier(n_jobs=1, verbose=-1).fit(X.astype(types), y).predict_proba(rest_X.astype(types))
    table = model.estimate_.assign(truth=truth, data=name).loc[METRICS]
    return model, table.assign(
        optimism=model.leaderboard_["score"].max() - truth["balanced_accuracy"],
        ours=calibration_error(rest_y, model.predict_proba(rest_X)),
        lightgbm=calibration_error(rest_y, peer),
    )


def with_errors(runs):
    return runs.assign(
        error=runs["mean"] - runs["truth"],
        covered=runs["truth"].between(runs["low"], runs["high"]),
        width=runs["high"] - runs["low"],
    )


def report(runs):
    runs = with_errors(runs)
    by_metric = runs.groupby("metric", sort=False)
    # What an interval would need if it knew each data set's spread of errors.
    needed = runs.groupby(["metric", "data"])["error"].agg(lambda each: 2 * each.abs().quantile(0.9))
    print(by_metric[["error", "covered", "width"]].mean().assign(needed=needed.groupby("metric").mean()).round(3))
    print(f"Optimism of the best inner balanced accuracy: {runs['optimism'].mean():+.3f}")
    print(f"Calibration error: {runs['ours'].mean():.4f}; unweighted LightGBM {runs['lightgbm'].mean():.4f}")


def fit_rare(run, trials):
    """A model, and its probabilities for fresh rows with their labels and weights."""
    kind, rng = rare.KINDS[run % len(rare.KINDS)], np.random.default_rng(run)
    model = AutoImbClassifier("average_precision", max_trials=trials, n_jobs=1, random_state=run)
    model.fit(*rare.training_table(kind, RARE_ROWS, rng))
    X, y, weights = rare.fresh_table(kind, rng)
    return kind, model, model.predict_proba(X)[:, 1], y, weights


def measure_rare(kind, model, chance, y, weights):
    estimate = model.set_objective("average_precision").estimate_.loc["average_precision"]
    truth = average_precision_score(y, chance, sample_weight=weights)
    yield {"objective": "average_precision", "data": kind, **estimate, "truth": truth}
    for objective, bounded in BOUNDED.items():
        flagged = chance >= model.set_objective(objective).threshold_
        reached = {
            "precision": weights @ (flagged * y) / (weights @ flagged) if flagged.any() else np.nan,
            "false-positive rate": flagged[y == 0].mean(),
            "share flagged": weights @ flagged,
        }
        estimate, truth = model.estimate_.loc[objective.name], flagged[y == 1].mean()
        yield {"objective": repr(objective), "data": kind, **estimate, "truth": truth, "bounded": reached[bounded]}


def report_rare(runs):
    runs = with_errors(runs)
    by_objective = runs.groupby("objective", sort=False)
    print(by_objective[["truth", "error", "covered", "width"]].mean().round(3).to_string())
    print("\nThe bounded quantity on fresh rows")
    print(by_objective["bounded"].describe(percentiles=[0.1, 0.9])[["mean", "10%", "90%"]].dropna().to_string())
    print("\nMean error by kind of table")
    print(runs.pivot_table("error", "objective", "data", sort=False).round(3).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("--runs", type=int)
    parser.add_argument("--first", type=int, default=40)
    parser.add_argument("--trials", type=int)
    parser.add_argument("--keep", type=Path)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    if args.data == "rare":
        fit = joblib.Memory(args.keep, compress=1, verbose=0).cache(fit_rare)
        fits = (fit(args.first + run, args.trials or 3) for run in range(args.runs or 40))
        report_rare(pd.DataFrame(row for each in fits for row in measure_rare(*each)))
    else:
        drawn = samples(Path(args.data), args.runs or 200)
        report(pd.concat(measure(*sample, args.trials or 5)[1] for sample in drawn))
