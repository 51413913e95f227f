"""From a table to calibrated probabilities."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from joblib import cpu_count

from automl_imb.encoding.encoder import Encoder
from automl_imb.encoding.made import MadeColumns, joined
from automl_imb.encoding.views import View
from automl_imb.evaluation.fold_model import FoldModel, corrected
from automl_imb.execution.address_space import within_process_limits
from automl_imb.execution.ambient import library_defaults, one_blas_thread, thread_pools
from automl_imb.execution.memory import process_limits
from automl_imb.finishing.calibration import Calibration
from automl_imb.finishing.ensemble import blend, pool
from automl_imb.schema.table import Table

BLOCK_ROWS = 10_240
BLOCK_CELLS = 4_000_000


@dataclass(frozen=True)
class Member:
    """A candidate in the ensemble. Its models' scores are averaged and then calibrated."""

    weight: float
    calibration: Calibration
    models: list[FoldModel]


class Predictor:
    """An ensemble, arranged for predicting. A ``stacked`` one averages log odds, and any other probabilities."""

    def __init__(self, members: list[Member], stacked: bool) -> None:
        self._combine = pool if stacked else blend
        models = [model for member in members for model in member.models]
        # Models that were fitted on the same rows share their encoder, feature makers and views, which then run once.
        self._steps: dict[Encoder, dict[View, list[Any]]] = {}
        for at, model in enumerate(models):
            self._steps.setdefault(model.encoder, {}).setdefault(model.view, []).append((at, model, model.scorer()))
        self._has_makers = any(model.makers for model in models)
        self._offsets, self._weights = np.array([each.offset for each in models]).T, [each.weight for each in members]
        counts = np.array([len(member.models) for member in members])
        self._means = np.repeat(np.diag(1 / counts), counts, axis=1)
        self._calibration = Calibration.stacked([member.calibration for member in members])

    def __call__(self, table: Table) -> np.ndarray:
        # Held for a small batch too: scikit-learn's neighbours set this limit, and leave it set if two overlap.
        with one_blas_thread:
            if not process_limits():
                return self._in_blocks(table, parallel=True)
            # Each further thread would need a BLAS buffer, for which there may be no room.
            with within_process_limits(), thread_pools("openmp").limit(limits=1):
                return self._in_blocks(table, parallel=False)

    def _in_blocks(self, table: Table, parallel: bool) -> np.ndarray:
        width = table.numbers.shape[1] + table.codes.shape[1] + self._offsets.size
        step = min(BLOCK_ROWS, max(BLOCK_CELLS // width, 1))
        if len(table) <= step:
            return self._predict(table)
        blocks = (table[start : start + step] for start in range(0, len(table), step))
        if not parallel:
            return np.concatenate([self._predict(block) for block in blocks])
        # The models' compiled code lets other threads run, so blocks go to all the cores.
        with ThreadPoolExecutor(cpu_count()) as threads:
            return np.concatenate(list(threads.map(self._predict, blocks)))

    @library_defaults()
    def _predict(self, table: Table) -> np.ndarray:
        # With a column's cells side by side, NumPy and the trees work through them far faster.
        table = replace(table, numbers=np.asfortranarray(table.numbers))
        classes, models = self._offsets.shape
        log_odds = np.empty((1 if classes == 2 else classes, models, len(table)))
        frame = table.frame() if self._has_makers else None
        for encoder, views in self._steps.items():
            encoded = encoder.transform(table)
            made: dict[MadeColumns, np.ndarray] = {}
            for view, users in views.items():
                makers = users[0][1].makers
                made |= {maker: maker.transform(frame) for maker in makers if maker not in made}
                viewed = view.transform(joined(encoder, makers, [encoded, *(made[maker] for maker in makers)]))
                for at, model, scorer in users:
                    log_odds[:, at] = scorer(model.features(viewed).copy("K"))  # A plugin may alter its input.
        log_proba = self._calibration.log_proba((self._means @ corrected(log_odds, self._offsets)).T)
        return self._combine(zip(self._weights, log_proba.swapaxes(0, 1), strict=True))
