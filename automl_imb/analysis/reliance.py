"""How much the model that ships relies on each input column, and in which direction, on the training rows it keeps."""

import numpy as np
import pandas as pd

from automl_imb.analysis.shapley import CELLS_AT_ONCE
from automl_imb.metrics.predictions import log_odds
from automl_imb.model.fitted import FittedModel
from automl_imb.schema.census import measures
from automl_imb.schema.column import Column
from automl_imb.schema.mixing import mixed
from automl_imb.schema.table import Table

# A wide table is judged on fewer rows, so that about this many are scored.
SCORINGS = 5000
FEWEST_ROWS = 4
# A curve has at most so many points, each a mean over so many rows.
POINTS = 12
MOST_VALUES = 8
CURVE_ROWS = 40


def players_of(model: FittedModel, table: Table) -> tuple[np.ndarray, list[str]]:
    """For each of the table's columns, the number of the input column that it counts for; and those columns' names."""
    owners = [column.name for column in model.schema.columns]
    if model.history:
        owners += [model.history.entity_of(column.name) for column in table.columns[len(owners) :]]
    players, names = pd.factorize(pd.Index(owners))
    return players, names.tolist()


def importance(model: FittedModel, background: Table) -> pd.Series:
    """Each column's share of how far the log odds move when one column is taken from another row, largest first."""
    players, names = players_of(model, background)
    rows = np.arange(min(max(SCORINGS // len(names), FEWEST_ROWS), len(background)))
    donors = np.roll(np.arange(len(background)), len(background) // 2)[rows]
    own = log_odds(model.proba_of(background[rows]), model.classes.positive)
    moves = []
    at_once = max(CELLS_AT_ONCE // (len(rows) * len(players)), 1)
    for some in np.split(np.arange(len(names)), range(at_once, len(names), at_once)):
        sources = np.where(players == some[:, None, None], donors[:, None], rows[:, None])
        proba = model.proba_of(mixed(background, sources.reshape(-1, len(players))))
        moves.append(np.abs(log_odds(proba, model.classes.positive).reshape(len(some), -1) - own).mean(axis=1))
    sizes = pd.Series(np.concatenate(moves), names)
    return (sizes / (sizes.sum() or 1)).sort_values(ascending=False, kind="stable")


def effect_curve(model: FittedModel, background: Table, column: Column) -> pd.Series:
    """The mean probability of the positive class if every row had each of the column's usual values.

    This is its partial dependence. The index holds numbers, dates or a category's values.
    """
    at = model.schema.columns.index(column)
    values = list(measures(model.schema.columns[: at + 1], background))[at]
    donors = _common_rows(values) if column.kind == "category" else _spread_rows(values)
    if not len(donors):
        return pd.Series(dtype=float)
    rows = np.arange(min(CURVE_ROWS, len(background)))
    sources = np.where(np.arange(len(background.columns)) == at, donors[:, None, None], rows[:, None])
    proba = model.proba_of(mixed(background, sources.reshape(-1, len(background.columns))))
    shown = values[donors] if column.kind == "number" else background[donors].frame()[column.name]
    return pd.Series(proba[:, model.classes.positive].reshape(len(donors), -1).mean(axis=1), shown)


def _common_rows(codes: np.ndarray) -> np.ndarray:
    """One for each of the commonest values."""
    known = np.flatnonzero(codes >= 0)
    _, first, _, counts = np.unique_all(codes[known])
    return known[first[np.argsort(-counts, kind="stable")[:MOST_VALUES]]]


def _spread_rows(values: np.ndarray) -> np.ndarray:
    """With different values, evenly spread over the ranks."""
    ranked = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    if len(np.unique(values[ranked])) > POINTS:
        ranked = ranked[np.linspace(0.02 * len(ranked), 0.98 * len(ranked) - 1, POINTS).round().astype(int)]
    return ranked[np.unique_all(values[ranked]).indices]
