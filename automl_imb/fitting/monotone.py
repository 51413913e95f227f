"""Sets a run up so that the positive class's probability only rises, or only falls, with the columns that are named.

Such a column reaches the classifiers alone, and only through steps that keep its order. They must promise the rest.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from automl_imb.errors import InputError, listing
from automl_imb.schema.dataset import Dataset
from automl_imb.schema.frames import find_column
from automl_imb.search.space import Components

SHOWN = 30


def constrained(data: Dataset, monotone: Any, notes: list[str]) -> Dataset:
    """The data with each named column marked with its direction."""
    if monotone is None:
        return data
    if not isinstance(monotone, Mapping) or not all(sign in (1, -1, 0) for sign in monotone.values()):
        raise InputError(f"monotone must be a dict from a column's name to 1 or -1, not {monotone!r}.")
    described, header = data.schema.describe(), pd.DataFrame(columns=list(data.schema.names))
    if not (signs := {find_column(name, header): int(sign) for name, sign in monotone.items() if sign}):
        return data
    if len(data.classes) > 2 or not data.schema.columns:
        raise InputError("monotone needs two classes, and a table that is not a wide sparse matrix.")
    for name in signs:
        if name in data.entities or (data.time_column and name == data.time_column.name):
            raise InputError(f"{name!r} cannot be monotone, since it holds the time or an entity.")
        if described.loc[name, "used"] and (kind := described.loc[name, "type"]) != "number":
            raise InputError(f"Only a number can be monotone, and {name!r} is of type {kind}. Write it as numbers.")
    label = str(data.classes.labels[data.classes.positive])
    for sign, word in ((1, "falls"), (-1, "rises")):
        if names := [name for name in signs if signs[name] == sign]:
            notes.append(f"The probability of {label!r} never {word} with a rise in {listing(names, SHOWN)}.")
    columns = [replace(column, monotone=signs.get(column.name, 0)) for column in data.schema.columns]
    return replace(data, schema=replace(data.schema, columns=columns), table=replace(data.table, columns=columns))


def only_monotone(components: Components, data: Dataset, notes: list[str]) -> Components:
    """Without the classifiers that cannot keep to the data's directions, if it has any."""
    if not data.schema.monotone:
        return components
    return components.only("classifier", lambda spec: spec.monotone, "be monotone", notes)
