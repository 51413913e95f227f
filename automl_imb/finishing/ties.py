"""Gives equal rows equal out-of-fold probabilities, as the model that ships will.

In a table of few different rows, each is scored a little differently by each fold's model. A threshold between those
scores would flag a part of the equal rows, where in use it flags all of them or none.
"""

from dataclasses import replace

import numpy as np

from automl_imb.metrics.predictions import Predictions
from automl_imb.schema.copies import hash_rows
from automl_imb.schema.table import Table

# Fewer equal rows than this hardly move a bound, and their mean would lean on each row's own label.
FEWEST_EQUAL = 20
GLIMPSE_ROWS = 1000


def with_ties(out_of_fold: Predictions, table: Table, rows: np.ndarray) -> Predictions:
    """``out_of_fold`` holds the predictions for these ``rows`` of the table."""
    if table.counts is not None or _largest_tie(table[rows[:: len(rows) // GLIMPSE_ROWS + 1]]) == 1:
        return out_of_fold
    _, kinds, counts = np.unique(_hashes(table[rows]), return_inverse=True, return_counts=True)
    means = np.column_stack([np.bincount(kinds, each) / counts for each in out_of_fold.proba.T])
    return replace(out_of_fold, proba=np.where(counts[kinds, None] >= FEWEST_EQUAL, means[kinds], out_of_fold.proba))


def _hashes(table: Table) -> np.ndarray:
    return hash_rows([*table.numbers.T, *table.codes.T])


def _largest_tie(table: Table) -> int:
    return int(np.unique(_hashes(table), return_counts=True)[1].max())
