"""A large table: time, peak memory over all processes, and scores on a fifth of the rows that is held out.

python -m benchmarks.large CONTENDER FILE --budget 60
python -m benchmarks.large automl_imb 5000000 --budget 300    # a synthetic table of that many rows, 0.2% positive
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data import data_sets
from benchmarks.memory import watching_memory
from benchmarks.quality import flaml, scores


def synthetic(rows, columns, share=0.002):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns))
    risk = X[:, 0] + X[:, 1] * X[:, 2] + np.abs(X[:, 3]) + 0.7 * rng.standard_normal(rows)
    return pd.DataFrame(X, copy=False), (risk > np.quantile(risk, 1 - share)).astype(int)


def automl_imb(X, y, budget):
    from automl_imb import AutoImbClassifier

    model = AutoImbClassifier(time_budget=budget).fit(X, y)
    print(model.estimate_.loc[["average_precision", "balanced_accuracy"]].round(3))
    return model


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("contender", choices=["automl_imb", "flaml"])
    parser.add_argument("data")
    parser.add_argument("--budget", type=int, default=60)
    parser.add_argument("--columns", type=int, default=30)
    args = parser.parse_args()
    if args.data.isdecimal():
        X, y = synthetic(int(args.data) * 5 // 4, args.columns)
    else:
        _, X, y = next(data_sets(Path(args.data).parent, Path(args.data).name.split(".")[0]))
        order = np.random.default_rng(0).permutation(len(y))
        X, y = X.iloc[order].reset_index(drop=True), y[order]
    cut = len(y) * 4 // 5
    with watching_memory() as readings:
        start = time.perf_counter()
        model = {"automl_imb": automl_imb, "flaml": flaml}[args.contender](X[:cut], y[:cut], args.budget)
        seconds, memory = time.perf_counter() - start, max(readings)
    precision, accuracy = scores(model, X[cut:], y[cut:], y[:cut])
    print(f"{seconds:.0f} s, {memory:.1f} GB; average precision {precision:.3f}, balanced accuracy {accuracy:.3f}")
