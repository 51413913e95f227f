"""Using a model of a working table: explaining, checking for drift, refitting, constraining and exporting.

    taskset -c 0 python -m benchmarks.production use DATA_FOLDER TABLE...
    taskset -c 0 python -m benchmarks.production export DATA_FOLDER TABLE...
    taskset -c 0 python -m benchmarks.production monotone DATA_FOLDER TABLE [--rising COL...] [--falling COL...]

The folder and the splits are as for `benchmarks.field`. Each search has 60 s on one core. False alarms are counted on
samples of the test rows, so they mean something only for a table that is split at random.
"""

import argparse
import os
import tempfile
import time
import warnings
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import average_precision_score

from automl_imb import AutoImbClassifier
from automl_imb.analysis import explain
from automl_imb.export.runtime import OFFLINE
from automl_imb.model.training import BACKGROUND_ROWS
from benchmarks.field import tables

EXPLAINED_ROWS = 1000
COMPARED_ROWS = 40
DRIFT_SIZES = (20, 200, 2000)
DRIFT_SAMPLES = 20


def timed(call, *arguments):
    start = time.perf_counter()
    return call(*arguments), time.perf_counter() - start


def splits(args):
    for name, roles, X, y, train, test in tables(args.data):
        if name in args.table:
            yield name, roles, (X.iloc[train], y[train]), (X.iloc[test], y[test])


def use(args):
    for name, roles, train, (X, _) in splits(args):
        model = AutoImbClassifier("average_precision", n_jobs=1).fit(*train, **roles)
        model.predict_proba(X)
        values, seconds = timed(model.explain, X[:EXPLAINED_ROWS])
        again = timed(model.explain, X[:EXPLAINED_ROWS])[1]
        print(f"{name}, {X.shape[1]} columns\n  explain {seconds:.1f} s, again {again:.1f} s")
        model.model_.training.explained.clear()
        with patch.object(explain, "walks_needed", lambda *_: BACKGROUND_ROWS):
            thorough = model.explain(X[:COMPARED_ROWS])
        pair = (each.drop(columns="base")[:COMPARED_ROWS].to_numpy().ravel() for each in (values, thorough))
        print(f"  correlation with {BACKGROUND_ROWS} walks {np.corrcoef(*pair)[0, 1]:.3f}")
        samples = [X.sample(rows, random_state=seed) for rows in DRIFT_SIZES for seed in range(DRIFT_SAMPLES)]
        alarms = sum(model.drift(each)["drifted"].any() for each in samples)
        print(f"  drift {timed(model.drift, X)[1]:.1f} s for {len(X):,} rows; {alarms} of {len(samples)} false alarms")
        with_estimate = timed(model.refit, *train)[1]
        without = timed(model.set_params(outer_cv=None).refit, *train)[1]
        print(f"  refit {with_estimate:.0f} s, {without:.0f} s with no estimate")


def monotone(args):
    signs = dict.fromkeys(args.rising, 1) | dict.fromkeys(args.falling, -1)
    for _, roles, train, test in splits(args):
        free = AutoImbClassifier("average_precision", n_jobs=1).fit(*train, **roles)
        held = clone(free).set_params(monotone=signs).fit(*train, **roles)
        print(held.evaluate(*test, against=free).loc[["average_precision", "roc_auc", "log_loss"]].round(4).to_string())


def as_input(cells, kind):
    if kind == "tensor(string)":
        return cells.astype("str").fillna("").to_numpy(object)
    return ((cells - pd.Timestamp(0)).dt.total_seconds() if cells.dtype.kind == "M" else cells).to_numpy(float)


def export(args):
    os.environ.update(OFFLINE)
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    for name, roles, train, (X, y) in splits(args):
        model = AutoImbClassifier("average_precision", portable=True, n_jobs=1).fit(*train, **roles)
        with tempfile.TemporaryDirectory() as folder:
            seconds = timed(model.export, file := Path(folder, "model.onnx"))[1]
            session, size = onnxruntime.InferenceSession(file, options), file.stat().st_size
        inputs = {each.name: as_input(X[each.name], each.type) for each in session.get_inputs()}
        batches = [{key: cells[at : at + 1000] for key, cells in inputs.items()} for at in range(0, len(X), 1000)]
        proba = np.concatenate([session.run(None, batch)[0] for batch in batches])
        rows = [{key: cells[at : at + 1] for key, cells in inputs.items()} for at in range(500)]
        one_row = np.median([timed(session.run, None, row)[1] for row in rows])
        print(
            f"{name}: average precision {average_precision_score(y, proba[:, 1]):.4f}, "
            f"largest gap {np.abs(proba - model.predict_proba(X)).max():.1e}, one row {1000 * one_row:.2f} ms, "
            f"{size / 1e6:.1f} MB in {seconds:.1f} s, {len(model.summary()['recipes'])} members"
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("command", choices=["use", "monotone", "export"])
    parser.add_argument("data", type=Path)
    parser.add_argument("table", nargs="+")
    parser.add_argument("--rising", nargs="+", default=[])
    parser.add_argument("--falling", nargs="+", default=[])
    arguments = parser.parse_args()
    {"use": use, "monotone": monotone, "export": export}[arguments.command](arguments)
