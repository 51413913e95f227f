"""How time and memory grow with the table. Each shape is measured in a process of its own.

python -m benchmarks.scaling fit 10000x20 100000x20 10000x200   # a nested search of six trials, and predicting its rows
python -m benchmarks.scaling stream 400000x30 4000000x30        # the predict command on a CSV file of that shape
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from automl_imb import AutoImbClassifier
from automl_imb.cli import main
from benchmarks.large import synthetic
from benchmarks.memory import watching_memory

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


if __name__ == "__main__":
    name, *shapes = sys.argv[1:]
    if len(shapes) == 1:
        print(f"{shapes[0]}: {({'fit': fit, 'stream': stream}[name])(*map(int, shapes[0].split('x')))}")
    else:
        for shape in shapes:
            subprocess.run([sys.executable, "-m", __spec__.name, name, shape], check=True)
