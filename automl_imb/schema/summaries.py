"""What plugins are told of the user's columns before anything is fitted. It uses no labels."""

import numpy as np

from automl_imb.contract import ColumnSummary
from automl_imb.schema.table import Table, parts

SAMPLE_ROWS = 2000


def summarise_columns(table: Table, time: str | None) -> tuple[ColumnSummary, ...]:
    rows = np.unique(np.linspace(0, len(table) - 1, SAMPLE_ROWS).astype(int))
    numbers = np.sort(table.numbers[rows], axis=0)
    n_values = 1 + (numbers[1:] > numbers[:-1]).sum(axis=0)
    is_whole = ~(numbers > np.floor(numbers)).any(axis=0)
    summaries = []
    for column, (_, span) in zip(table.columns, parts(table.columns), strict=True):
        summary = ColumnSummary(column.name, column.type, is_time=column.name == time)
        if column.kind == "number":
            summary = summary._replace(n_values=int(n_values[span.start]), is_whole=bool(is_whole[span.start]))
        elif column.kind == "category":
            summary = summary._replace(n_values=len(column.words))
        elif column.kind == "text":
            summary = summary._replace(length=sum(map(len, table.cells[column.name][rows])) / len(rows))
        if not column.monotone:  # Feature makers do not get it.
            summaries.append(summary)
    return tuple(summaries)
