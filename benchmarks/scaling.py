"""How time and memory grow with the table. Each shape is measured in a process of its own.

python -m benchmarks.scaling fit 10000x20 100000x20 10000x200   # a nested search of six trials, and predicting its rows
python -m benchmarks.scaling stream 400000x30 4000000x30        # the predict command on a CSV file of that shape
python -m benchmarks.scaling features 100000x30 1000000x30      # each feature maker, and history, on one core
"""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from automl_imb import AutoImbClassifier
from automl_imb.cli import main
from automl_imb.history.learning import learn_history
from automl_imb.schema.preparing import prepare
from automl_imb.schema.spelling import UNSTATED
from automl_imb_plugins import ArithmeticFeatures, CategoryRates, DateFeatures, TextScores, UsualValues
from benchmarks.large import synthetic
from benchmarks.memory import watching_memory
from benchmarks.timing import timed

BLOCK_ROWS = 20_000


def fit(rows, columns):
    X, y = synthetic(rows, columns, share=0.02)
    with watching_memory(0.3) as readings:
        start = time.perf_counter()
        model = AutoImbClassifier(max_trials=6).fit(X, y)
        fitted = time.perf_counter()
        model.predict(X)
    return f"fit {fitted - start:.1f} s, predict {time.perf_counter() - fitted:.1f} s, {max(readings):.1f} GB"


def stream(rows, columns):
    X, y = synthetic(BLOCK_ROWS, columns, share=0.02)
    X, block = X.add_prefix("x"), X.to_csv(index=False, header=False)
    with tempfile.TemporaryDirectory() as folder:
        model, data, out = (Path(folder, name) for name in ("model.zip", "rows.csv", "out.csv"))
        AutoImbClassifier(max_trials=2, outer_cv=None, n_jobs=1).fit(X, y).save(model)
        with data.open("w") as file:
            file.writelines([",".join(X.columns) + "\n", *[block] * (rows // BLOCK_ROWS)])
        with watching_memory(0.3) as readings:
            start = time.perf_counter()
            main(["predict", str(model), str(data), "--out", str(out)])
        seconds = time.perf_counter() - start
        with out.open() as file:
            assert sum(1 for _ in file) == 1 + rows
        return f"a file of {data.stat().st_size / 1e9:.1f} GB in {seconds:.0f} s, with {max(readings):.1f} GB"


def features(rows, columns):
    """Of the columns, a third are categories, two are dates, one is text, and the rest are numbers."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.lognormal(size=(rows, columns - columns // 3 - 3))).add_prefix("x")
    sizes = np.resize([3, 12, 200, rows // 20], columns // 3)
    categories = {f"c{at}": pd.Categorical(rng.integers(size, size=rows).astype(str)) for at, size in enumerate(sizes)}
    dates = {name: pd.to_datetime(rng.integers(10**7, size=rows), unit="s") for name in ("at", "due")}
    words = np.char.add("w", (rng.zipf(1.2, (rows, 20)) % 50_000).astype(str))
    X = pd.concat([X, pd.DataFrame({**categories, **dates, "memo": [*map(" ".join, words.tolist())]})], axis=1)
    is_risky = (X["x0"] / X["x1"]).between(0.9, 1.1) | ((X["c0"].cat.codes + X["c1"].cat.codes) % 7 == 0)
    y = (rng.random(rows) < 0.01 + 0.2 * is_risky).to_numpy(int)
    data = prepare(X, y, [], time="at", entities=["c2", "c3"])
    work = {"history": partial(learn_history, data, X, y, 86_400.0, UNSTATED)}
    for maker in (TextScores(), DateFeatures(), CategoryRates(), ArithmeticFeatures(), UsualValues()):
        maker.fit_transform(X[:500], y[:500])
        work[type(maker).__name__] = partial(maker.fit_transform, X, y)
    found = []
    for name, each in work.items():
        seconds = timed(each, 0.001)[0]
        tracemalloc.start()
        each()
        found.append(f"{name} {seconds:.2f} s, {tracemalloc.get_traced_memory()[1] / 1e9:.2f} GB")
        tracemalloc.stop()
    return "; ".join(found)


if __name__ == "__main__":
    name, *shapes = sys.argv[1:]
    if len(shapes) == 1:
        measure = {"fit": fit, "stream": stream, "features": features}[name]
        print(f"{shapes[0]}: {measure(*map(int, shapes[0].split('x')))}")
    else:
        for shape in shapes:
            subprocess.run([sys.executable, "-m", __spec__.name, name, shape], check=True)
