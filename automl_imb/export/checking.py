"""Compares an exported graph with its model, on rows made up from those that the model keeps."""

from collections.abc import Sequence

import numpy as np

from automl_imb.errors import ModelFileError
from automl_imb.export.runtime import run_graph
from automl_imb.model.fitted import FittedModel
from automl_imb.schema.categories import MISSING, UNKNOWN
from automl_imb.schema.column import Column
from automl_imb.schema.table import Table, assemble, parts
from automl_imb.schema.zones import instants

TOLERANCE = 1e-4
# Beside the kept rows there are so many that mix their cells. This share of those cells is missing or new.
MIXED_ROWS = 500
SPOILT_SHARE = 0.03


def check_graph(graph: bytes, model: FittedModel, background: Table, costs: Sequence[Column]) -> None:
    """Raise unless the graph answers as the model does. ``costs`` are the inputs that only the rule reads."""
    rng = np.random.default_rng(0)
    columns = model.schema.columns
    cells = {column.name: _varied(column, values, rng) for column, values in _cells(background)}
    rows = len(background) + MIXED_ROWS
    table = assemble(columns, cells, {column.name: np.zeros((rows, len(column.flagged))) for column in columns})
    amounts = cells | {column.name: _varied(column, rng.lognormal(2, 2, len(background)), rng) for column in costs}
    inputs = {column.name: _as_input(column, amounts[column.name]) for column in (*columns, *costs)}
    proba, labels = run_graph(graph, inputs)
    if not (gap := np.abs(proba - model.proba_of(table)).max()) <= TOLERANCE:
        raise ModelFileError(
            f"The exported probabilities differ from the model's by {gap:.2g}, so no file was written."
        )
    decided = model.decision.rule.decide(proba, amounts)
    for name in model.cost_columns:
        decided[~(amounts[name] >= 0)] = model.classes.positive
    if (labels != model.classes.labels[decided]).any():
        raise ModelFileError("The exported labels differ from the model's, so no file was written.")


def _cells(table: Table) -> list[tuple[Column, np.ndarray]]:
    """As `Parser.read` gave them."""
    return [
        (column, table.cells[column.name] if column.type == "date" else getattr(table, block)[:, span.start])
        for column, (block, span) in zip(table.columns, parts(table.columns), strict=True)
    ]


def _varied(column: Column, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    mixed, is_spoilt = rng.choice(values, MIXED_ROWS), rng.random(MIXED_ROWS) < SPOILT_SHARE
    mixed[is_spoilt] = rng.choice(
        [column.gap_code, UNKNOWN] if column.kind == "category" else [np.nan], is_spoilt.sum()
    )
    return np.append(values, mixed)


def _as_input(column: Column, values: np.ndarray) -> np.ndarray:
    if column.kind == "category":
        new = column.categorical.categories[-1]
        return np.array(
            [column.words[code] if code >= 0 else "" if code == MISSING else new for code in values], object
        )
    return instants(values, np.nan, column.zone) if column.type == "date" else values
