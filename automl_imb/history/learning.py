"""Sets a history up from the training rows, and suggests entities where none are named."""

from dataclasses import replace
from typing import Any

import numpy as np

from automl_imb.errors import listing
from automl_imb.history.fitted import EventReader, History
from automl_imb.history.lengths import choose_windows
from automl_imb.history.measures import Measures
from automl_imb.schema.column import Column
from automl_imb.schema.dataset import Dataset
from automl_imb.schema.ids import ID_NAME
from automl_imb.schema.spelling import Spelling

MOST_AMOUNTS = 3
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
    reader = EventReader(data.time_column, data.entities, amounts)
    events = reader.read(data.schema, X, stated, data.classes.encode(y), data.classes.positive)
    timed = events[~np.isnan(events.times)]
    sizes = [_usual_size(column) for column in timed.amounts.T]
    history = History(
        reader,
        Measures([column.name for column in amounts], sizes, delay, data.dated),
        [choose_windows(timed.times, keys, data.dated) for keys in timed.keys.T],
        timed,
        started=float(timed.times.min()),
        longest_pause=float(np.diff(np.unique(timed.times)).max(initial=0)),
    )
    return replace(data, table=history.extended(data.table, events[data.kept], timed)), history.for_later_rows()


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


def _amounts(data: Dataset) -> list[Column]:
    """The numbers with the most different values, in the table's order."""
    time = data.time_column and data.time_column.name
    numbers = [each for each in data.column_summaries if each.type == "number" and each.name not in data.entities]
    varied = [each for each in numbers if each.n_values >= FEWEST_AMOUNT_VALUES and each.name != time]
    chosen = {each.name for each in sorted(varied, key=lambda each: -each.n_values)[:MOST_AMOUNTS]}
    return [column for column in data.schema.columns if column.name in chosen]


def _usual_size(amounts: np.ndarray) -> float:
    """A power of two, so that no one row moves it."""
    sizes = np.abs(amounts[np.abs(amounts) > 0])
    return float(2 ** np.round(np.log2(np.median(sizes)))) if len(sizes) else 1.0
