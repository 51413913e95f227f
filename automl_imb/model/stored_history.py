"""A `History` as the plain data of a model file, and back."""

from dataclasses import asdict
from typing import Any

from automl_imb.history.entities import Entity
from automl_imb.history.events import Events
from automl_imb.history.fitted import EventReader, History
from automl_imb.history.measures import Measures
from automl_imb.schema.column import Column


def flatten_history(history: History | None) -> dict[str, Any] | None:
    return None if history is None else asdict(history)


def restore_history(stored: dict[str, Any] | None) -> History | None:
    if stored is None:
        return None
    reader = stored["reader"]
    parts: dict[str, Any] = {
        "reader": EventReader(
            Column(**reader["time"]),
            [Entity(**each) for each in reader["entities"]],
            [Column(**each) for each in reader["amounts"]],
            reader["by_clock"],
        ),
        "measures": Measures(**stored["measures"]),
        "events": Events(**stored["events"]),
    }
    return History(**stored | parts)
