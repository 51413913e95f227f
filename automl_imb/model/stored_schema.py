"""A `Schema` as the plain data of a model file, and back from any format."""

from dataclasses import asdict, replace
from typing import Any

from automl_imb.schema.column import Column
from automl_imb.schema.frames import default_names
from automl_imb.schema.schema import Remark, Schema
from automl_imb.schema.spelling import Spelling

UNRECORDED = Remark("unknown", "the model's file does not record why; see its notes")


def flatten_schema(schema: Schema) -> dict[str, Any]:
    return {
        "columns": [asdict(column) for column in schema.columns],
        "names": list(schema.names),
        "spelling": asdict(schema.spelling),
        "named": schema.named,
        "remarks": [[name, *remark] for name, remark in schema.remarks.items()],
    }


def restore_schema(stored: dict[str, Any], facts: dict[str, Any]) -> Schema:
    columns = [Column(**column) for column in stored["columns"]]
    named = stored.get("named", stored["names"] != default_names(len(stored["names"])))
    schema = Schema(columns, stored["names"], Spelling(**stored["spelling"]), named)
    if "remarks" not in stored:
        return _from_format_3(schema, facts["profile"]["missing"])
    return replace(schema, remarks={name: Remark(*remark) for name, *remark in stored["remarks"]})


def _from_format_3(schema: Schema, missing: dict[str, float]) -> Schema:
    """Up to format 3 a table had one spelling, hours were those of UTC, and words were cut at spaces only."""
    columns = [
        replace(column, **asdict(schema.spelling), zone="UTC", any_script=False, gaps=missing.get(column.name, 0.0))
        for column in schema.columns
    ]
    unused = set(schema.names) - {column.name for column in columns} if columns else ()
    return replace(schema, columns=columns, remarks=dict.fromkeys(unused, UNRECORDED))
