"""Is the estimate right? Fits small samples of large data sets, and takes the remaining rows as the truth.

python -m benchmarks.estimate DATA_FOLDER [--runs 200] [--trials 5]
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.model_selection import train_test_split

from automl_imb import AutoImbClassifier
from benchmarks.data import data_sets

METRICS = ["balanced_accuracy", "average_precision", "roc_auc", "f1", "recall", "log_loss"]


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


def report(runs):
    runs = runs.assign(
        error=runs["mean"] - runs["truth"],
        covered=runs["truth"].between(runs["low"], runs["high"]),
        width=runs["high"] - runs["low"],
    )
    by_metric = runs.groupby("metric", sort=False)
    # What an interval would need if it knew each data set's spread of errors.
    needed = runs.groupby(["metric", "data"])["error"].agg(lambda each: 2 * each.abs().quantile(0.9))
    print(by_metric[["error", "covered", "width"]].mean().assign(needed=needed.groupby("metric").mean()).round(3))
    print(f"Optimism of the best inner balanced accuracy: {runs['optimism'].mean():+.3f}")
    print(f"Calibration error: {runs['ours'].mean():.4f}; unweighted LightGBM {runs['lightgbm'].mean():.4f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--trials", type=int, default=5)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    report(pd.concat(measure(*sample, args.trials)[1] for sample in samples(args.folder, args.runs)))
