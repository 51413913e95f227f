"""Data and quick settings that many tests share."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from automl_imb import AutoImbClassifier

ROOT = Path(__file__).parents[1]
YEAST = ROOT / "examples" / "data" / "yeast4.csv"
QUICK = ["--classifier", "logistic", "--sampler", "none", "--selector", "none", "--max-trials", "2", "--n-jobs", "1"]


def quick(*args, **params):
    plain = {"classifiers": ["logistic"], "samplers": ["none"], "selectors": ["none"], "max_trials": 1, "n_jobs": 1}
    return AutoImbClassifier(*args, **{"features": ["none"]} | plain | params)


def blobs(rows=300, share=0.12, gap=1.5, features=4, seed=0):
    """Normal classes whose means are ``gap`` apart in the first feature."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) < round(rows * share)).astype(int)
    X = rng.normal(size=(rows, features))
    X[:, 0] += gap * y
    return X, y


def several(counts=(200, 60, 30, 9, 7), seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    return rng.normal(size=(len(y), len(counts))) + 3 * np.eye(len(counts))[y], y


def payments(rows=400, seed=0):
    """A table with each kind of column, whose rare label sorts first."""
    rng = np.random.default_rng(seed)
    fraud = rng.permutation(np.arange(rows) < rows * 0.15)
    words = np.array(["paid", "online", "store", "card", "gift", "refund", "weekly", "order", "late", "night"])
    X = pd.DataFrame(
        {
            "amount": (rng.lognormal(5, 1.2, rows) * (1 + 2 * fraud)).round(2),
            "age": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(18, 80, rows)),
            "channel": np.where(rng.random(rows) < 0.2 + 0.5 * fraud, "Web", rng.choice(["Café", "None", "NA"], rows)),
            "shop": [f"shop-{each}" for each in rng.integers(0, 40, rows)],
            "new": rng.random(rows) < 0.3,
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 365, rows), "D"),
            "memo": [" ".join(rng.choice(words, 5)) + " urgent" * bool(bad and rng.random() < 0.5) for bad in fraud],
        }
    )
    return X, pd.Series(np.where(fraud, "fraud", "ok"), name="label")


def start(*arguments, cwd, env=(), **options):
    """The command, or with a ``Path`` first a script, in a process of its own."""
    program = [] if isinstance(arguments[0], Path) else ["-m", "automl_imb"]
    return subprocess.Popen(
        [sys.executable, *program, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | dict(env),
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options,
    )


def install_plugin(folder, name, source):
    """Lay out a package with an entry point, as pip would."""
    (folder / f"{name}.py").write_text(source)
    info = folder / f"{name}-1.2.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.2\n")
    (info / "entry_points.txt").write_text(f"[automl_imb]\n{name} = {name}\n")
    return info


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
