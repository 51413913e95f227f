"""How long a model that was fitted for 10 s takes to predict.

taskset -c 0 python -m benchmarks.predicting CONTENDER DATA_FOLDER NAME,NAME...
"""

import sys
import warnings
from functools import partial
from pathlib import Path

from benchmarks.data import data_sets
from benchmarks.quality import CONTENDERS
from benchmarks.timing import timed

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name, X, y in data_sets(Path(sys.argv[2]), sys.argv[3]):
        model, many = CONTENDERS[sys.argv[1]](X, y, 10), X.sample(100_000, replace=True, ignore_index=True)
        one, all_ = (timed(partial(model.predict, rows))[0] for rows in (X[:1], many))
        print(f"{name}: one row {1000 * one:.1f} ms, 100,000 rows {all_:.1f} s")
