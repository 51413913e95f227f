"""Sets a history up from the training rows, and suggests entities where none are named."""

from dataclasses import replace
from typing import Any

import numpy as np

from automl_imb.errors import listing
from automl_imb.history.entities import Entity
from automl_imb.history.fitted import EventReader, History
from automl_imb.history.lengths import choose_windows, in_words, period_of
from automl_imb.history.measures import Measures
from automl_imb.schema.column import Column
from automl_imb.schema.dataset import Dataset
from automl_imb.schema.ids import ID_NAME
from automl_imb.schema.spelling import Spelling
from automl_imb.schema.table import parts

MOST_AMOUNTS = 3
# The amounts are chosen from this share of the rows, within these limits.
EARLY_SHARE = 0.1
EARLY_ROWS = (100, 5000)
# A number that goes up from one row to the next this often is a counter or a clock.
RISING_SHARE = 0.95
# What a number's skew is marked down by if it is always negative.
NEGATIVE_PENALTY = 2.0
# A number with fewer different values than this is a code or a count, and not an amount.
FEWEST_AMOUNT_VALUES = 20
# A column may name entities if it has at least so many values, and they come back so many times on average.
FEWEST_ENTITIES = 100
FEWEST_ROWS_EACH = 1.3


def learn_history(data: Dataset, X: Any, y: Any, delay: float | None, stated: Spelling) -> tuple[Dataset, History]:
    """The data with its entities' columns, and the history that gives later rows theirs.

    Every row of ``X`` that has a time is history, whether or not it has a label or any weight.
    """
    assert data.time_column is not None
    amounts = _amounts(data)
    time = data.time_column
    by_clock = time.kind == "date" and np.isnan(data.schema.parser(X, [time.name], stated).read_stamps(time)[1]).all()
    entities = [Entity.of(name, ids) for name, ids in data.entities.items()]
    reader = EventReader(time, entities, list(amounts), bool(by_clock))
    events = reader.read(data.schema, X, stated, data.classes.encode(y), data.classes.positive)
    timed = events.in_order()
    first, last = period_of(timed.times)
    history = History(
        reader,
        Measures([column.name for column in amounts], list(amounts.values()), delay, data.dated),
        [choose_windows(timed.times, keys, data.dated) for keys in timed.keys.T],
        timed,
        started=first,
        longest_pause=float(np.diff(timed.between(first, last).times).max(initial=0)),
    )
    return replace(data, table=history.extended(data.table, events[data.kept], timed)), history.for_later_rows()


def describe_history(history: History) -> str:
    measures = history.measures
    windows = "; ".join(
        f"{entity!r} over {', '.join(in_words(each, measures.dated) for each in lengths)}"
        for entity, lengths in zip(history.reader.entity_names, history.windows, strict=True)
    )
    amounts = f" The amounts are {listing(measures.amounts)}." if measures.amounts else ""
    return f"Added the history of {windows}.{amounts}"


def suggestion(data: Dataset) -> str | None:
    """For data with a time but no entities: the columns that look like some."""
    most = len(data.y) / FEWEST_ROWS_EACH
    names = [
        column.name
        for column in data.column_summaries
        if column.type == "category" or (column.is_whole and ID_NAME.search(column.name))
        if FEWEST_ENTITIES <= column.n_values <= most
    ]
    if not names:
        return None
    return (
        f"The values of {listing(names, 5)} come back over time. If they name cards, customers or the like, pass them "
        "as --entity (entities=), so that each row is judged by their history."
    )


def _amounts(data: Dataset) -> dict[Column, float]:
    """The numbers that are most like sums of money, each with its usual size.

    Only the earliest rows are looked at, so that later ones cannot change the history of those before them.
    """
    assert data.time is not None
    n_early = np.clip(EARLY_SHARE * len(data.y), *EARLY_ROWS).astype(int)
    early = data.table[np.argsort(data.time, kind="stable")[:n_early]]
    roles = (*data.entities, data.time_column and data.time_column.name)
    found = {}
    for column, (_, span) in zip(early.columns, parts(early.columns), strict=True):
        if column.kind == "number" and column.name not in roles and not column.monotone:
            values = early.numbers[:, span.start]
            values = values[~np.isnan(values)]
            if len(np.unique(values)) >= FEWEST_AMOUNT_VALUES and (np.diff(values) >= 0).mean() < RISING_SHARE:
                found[column] = values
    chosen = sorted(found, key=lambda column: -_skew(found[column]))[:MOST_AMOUNTS]
    return {column: _usual_size(values) for column, values in found.items() if column in chosen}


def _skew(values: np.ndarray) -> float:
    """How much longer the sizes' upper tail is than their lower one, from -1 to 1. Money has a long upper tail."""
    low, middle, high = np.quantile(np.abs(values), [0.05, 0.5, 0.95])
    return float((high + low - 2 * middle) / (high - low or 1)) - NEGATIVE_PENALTY * float(np.mean(values < 0))


def _usual_size(amounts: np.ndarray) -> float:
    sizes = np.abs(amounts[np.abs(amounts) > 0])
    return float(np.median(sizes)) if len(sizes) else 1.0
