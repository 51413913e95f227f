"""Scores thousands of formulas of two numbers by how much of a model's error their histograms explain."""

import numpy as np

from automl_imb_plugins.classifiers.compiling import compiled

DIFFERENCE, RATIO, PRODUCT, SUM = range(4)
# A result of this size or more counts as no number.
LARGEST = 1e30
# Bins are cut at so many quantiles of the first rows. One more bin holds the missing values.
EDGES = 15
EDGE_ROWS = 64
BINS = EDGES + 2
# A bin's correction is drawn toward zero, as if by so much variance.
RIDGE = 2.0


@compiled(nogil=True)
def apply_formulas(columns: np.ndarray, formulas: np.ndarray) -> np.ndarray:
    """A row for each formula, which is an operation and two rows of ``columns``. NaN where there is no number."""
    made = np.empty((len(formulas), columns.shape[1]))
    for at in range(len(formulas)):
        _apply(formulas[at, 0], columns[formulas[at, 1]], columns[formulas[at, 2]], made[at])
    return made


@compiled(inner=True)
def _apply(operation: int, left: np.ndarray, right: np.ndarray, made: np.ndarray) -> None:
    for row in range(len(made)):
        if operation == DIFFERENCE:
            value = left[row] - right[row]
        elif operation == RATIO:
            value = left[row] / right[row]
        elif operation == PRODUCT:
            value = left[row] * right[row]
        else:
            value = left[row] + right[row]
        made[row] = value if abs(value) < LARGEST else np.nan


@compiled()
def gains(
    columns: np.ndarray, formulas: np.ndarray, errors: np.ndarray, variances: np.ndarray, step: float
) -> np.ndarray:
    """For each formula, twice the fall in log loss from a correction in each of its bins, less what chance gives.

    Each formula's corrections, times ``step``, are taken off ``errors`` before the next is scored.
    """
    n_rows = columns.shape[1]
    found = np.zeros(len(formulas))
    values, bins = np.empty(n_rows), np.empty(n_rows, np.int64)
    totals, weights = np.empty(BINS), np.empty(BINS)
    for at in range(len(formulas)):
        _apply(formulas[at, 0], columns[formulas[at, 1]], columns[formulas[at, 2]], values)
        _cut(values, bins)
        for target in range(len(errors)):
            for place in range(BINS):
                totals[place] = 0.0
                weights[place] = RIDGE
            for row in range(n_rows):
                totals[bins[row]] += errors[target, row]
                weights[bins[row]] += variances[target, row]
            for place in range(BINS):
                found[at] += (totals[place] ** 2 - weights[place] + RIDGE) / weights[place]
            if step:
                for row in range(n_rows):
                    errors[target, row] -= step * variances[target, row] * totals[bins[row]] / weights[bins[row]]
    return found


@compiled(inner=True)
def _cut(values: np.ndarray, bins: np.ndarray) -> None:
    ordered = np.empty(EDGE_ROWS)
    count = 0
    for value in values:
        if count == EDGE_ROWS:
            break
        if value == value:
            place = count
            while place and ordered[place - 1] > value:
                ordered[place] = ordered[place - 1]
                place -= 1
            ordered[place] = value
            count += 1
    for row in range(len(values)):
        bins[row] = 0 if values[row] == values[row] else BINS - 1
    last = np.nan
    for at in range(1, EDGES + 1 if count else 0):
        edge = ordered[at * count // (EDGES + 1)]
        # A value that fills several quantiles, such as a difference of exactly zero, gets a bin of its own.
        if edge == last:
            for row in range(len(values)):
                bins[row] += values[row] > edge
        else:
            for row in range(len(values)):
                bins[row] += values[row] >= edge
        last = edge


def compile_screening() -> None:
    columns, formulas = np.zeros((1, 2)), np.zeros((1, 3), np.int64)
    apply_formulas(columns, formulas)
    gains(columns, formulas, columns, columns, 0.0)
