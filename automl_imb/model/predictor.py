"""From a table to calibrated probabilities."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from automl_imb.data.table import Table
from automl_imb.evaluation.fold_model import FoldModel
from automl_imb.finishing.calibration import Calibration
from automl_imb.finishing.ensemble import blend

BLOCK_ROWS = 10_000
BLOCK_CELLS = 4_000_000


@dataclass(frozen=True)
class Member:
    """A candidate in the ensemble. Its models' scores are averaged and then calibrated."""

    weight: float
    calibration: Calibration
    models: list[FoldModel]


def predict_proba(members: list[Member], table: Table) -> np.ndarray:
    count = len(table) // min(BLOCK_ROWS, BLOCK_CELLS // (table.numbers.shape[1] + table.codes.shape[1] + 1))
    if count < 2:
        return _predict(members, table)
    blocks = (table[start:end] for start, end in pairwise(np.linspace(0, len(table), count + 1).astype(int)))
    # The models' compiled code lets other threads run, so blocks go to all the cores.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(cpu_count()) as threads:
        return np.concatenate(list(threads.map(partial(_predict, members), blocks)))


def _predict(members: list[Member], table: Table) -> np.ndarray:
    totals: list[Any] = [0.0] * len(members)
    # Models that were fitted on the same rows share their encoder and views, which then run once.
    models = [(at, model) for at, member in enumerate(members) for model in member.models]
    for encoder in {id(model.encoder): model.encoder for _, model in models}.values():
        encoded, views = encoder.transform(table), {}
        for at, model in models:
            if model.encoder is encoder:
                if id(model.view) not in views:
                    views[id(model.view)] = model.view.transform(encoded)
                totals[at] += model.scores(model.features(views[id(model.view)]).copy()).astype(float)
    return blend(
        (member.weight, member.calibration.log_proba(total / len(member.models)))
        for member, total in zip(members, totals, strict=True)
    )
