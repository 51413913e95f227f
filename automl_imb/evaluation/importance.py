"""Permutation importance by original column, on rows that the model never saw."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from automl_imb.contract import thin
from automl_imb.evaluation.fold_model import FoldModel
from automl_imb.schema.column import Column
from automl_imb.schema.table import Table, mixed

PERMUTED_ROWS = 8000
MOST_COLUMNS = 200


def permutation_importance(
    model: FoldModel, table: Table, y: np.ndarray, columns: Sequence[Column], seed: int
) -> np.ndarray:
    """How far ROC AUC falls when each column is shuffled. NaN if the rows are all of one class."""
    rows = thin(y, PERMUTED_ROWS // (len(columns) + 1), seed)
    table, y, order = table[rows], y[rows], np.random.default_rng(seed).permutation(len(rows))
    is_shuffled = np.eye(len(columns) + 1, len(columns), k=-1, dtype=bool)[:, None]
    sources = np.where(is_shuffled, order[:, None], np.arange(len(rows))[:, None])
    variants = mixed(table, sources.reshape(-1, len(columns)))
    scores = model.scores(model.features_of(variants))
    ranks = rankdata(scores.reshape(len(columns) + 1, len(y), -1), axis=1)
    areas = []
    for column, code in enumerate(range(scores.shape[1]) if scores.shape[1] > 1 else [1]):
        if 0 < (hits := (y == code).sum()) < len(y):
            areas.append((ranks[:, y == code, column].mean(axis=1) - (hits + 1) / 2) / (len(y) - hits))
    area = np.mean(areas, axis=0) if areas else np.full(len(columns) + 1, np.nan)
    return area[0] - area[1:]
