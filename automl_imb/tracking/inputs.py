"""Gets a request's cells to the model as they were sent, so that the model's own parser is the only one.

Under a typed signature MLflow refuses whole numbers for real ones and codes that are not strings, before the model sees
them. Under any signature its server reads the words NA and None in CSV as gaps. It has no option or hook for either.
"""

import inspect
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import Model
from mlflow.pyfunc.context import get_prediction_context
from mlflow.types import ColSpec, DataType, Schema
from mlflow.types.schema import AnyType

from automl_imb.errors import warn

SERVER = "mlflow.pyfunc.scoring_server"


class Inputs(Schema):
    """The input schema of one of our loaded models."""

    def __init__(self, types: Mapping[str, str]) -> None:
        super().__init__([ColSpec(kind, name) for name, kind in types.items()])
        self.untyped = Schema([ColSpec(AnyType(), name) for name in types])

    def in_force(self) -> Schema:
        """While a prediction is made, MLflow checks the columns' names and the model checks their cells."""
        return self if get_prediction_context() is None else self.untyped


def pass_cells_as_sent(types: Mapping[str, str]) -> None:
    """Call this while MLflow loads a model whose columns have these types. Other models are treated as before."""
    if not types:
        return
    if (metadata := _metadata_being_loaded()) is None:
        warn("This version of MLflow will parse requests itself, so send each column as its signature types it.")
        return
    metadata.get_input_schema = Inputs(types).in_force
    server: Any = sys.modules.get(SERVER)  # Only a process that scores requests has it.
    if server and not isinstance(server.parse_csv_input, partial):
        server.parse_csv_input = partial(_parse_csv, server.parse_csv_input)
        server.infer_and_parse_data = partial(_parse_json, server.infer_and_parse_data)


def _metadata_being_loaded() -> Model | None:
    """MLflow gives a loader only a path, so this is taken from the call to `load_model`."""
    frame = inspect.currentframe()
    while frame and (frame.f_globals.get("__name__"), frame.f_code.co_name) != ("mlflow.pyfunc", "load_model"):
        frame = frame.f_back
    return next((each for each in frame.f_locals.values() if isinstance(each, Model)), None) if frame else None


def _parse_json(mlflows_parser: Callable[..., Any], data: Any, schema: Schema | None = None) -> Any:
    return mlflows_parser(data, schema.untyped if isinstance(schema, Inputs) else schema)


def _parse_csv(mlflows_parser: Callable[..., Any], csv_input: Any, schema: Schema | None = None) -> pd.DataFrame:
    if not isinstance(schema, Inputs):
        return mlflows_parser(csv_input, schema)
    is_one_column = len(schema.inputs) == 1  # Then a blank line is a row with a gap.
    try:
        rows = pd.read_csv(
            csv_input,
            dtype={each.name: str for each in schema.inputs if each.type is DataType.string},
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=not is_one_column,
            index_col=False,  # Or a comma at the end of each row would shift the columns.
        )
    except ValueError as error:
        raise MlflowException.invalid_parameter_value(f"The request is not valid CSV: {error}") from error
    for each in schema.inputs:
        if each.type is DataType.double and each.name in rows and rows[each.name].dtype == "str":
            # A word in one row must not turn the numbers of the others into text, which has its own spelling.
            numbers = pd.to_numeric(rows[each.name], errors="coerce")
            rows[each.name] = rows[each.name].astype(object).where(numbers.isna(), numbers)
    return rows
