"""Sets a run up so that its model can be exported as ONNX."""

from dataclasses import replace

from automl_imb.errors import InputError, listing
from automl_imb.schema.dataset import Dataset
from automl_imb.schema.schema import Remark
from automl_imb.search.space import Components

TEXT_REASON = "text cannot be exported"


def without_text(data: Dataset, notes: list[str]) -> Dataset:
    if data.entities:
        raise InputError("History cannot be exported. Leave out either the entities or --portable (portable=True).")
    schema, table = data.schema, data.table
    if not (columns := [column for column in schema.columns if column.kind != "text"]):
        raise InputError("A portable model needs a column of numbers, categories or dates, in a dense table.")
    if not (texts := [column.name for column in schema.columns if column.kind == "text"]):
        return data
    notes.append(f"Left out {listing(texts)}, since {TEXT_REASON}.")
    remarks = {**schema.remarks, **dict.fromkeys(texts, Remark("text", TEXT_REASON))}
    cells = {name: values for name, values in table.cells.items() if name not in texts}
    return replace(
        data,
        schema=replace(schema, columns=columns, remarks=remarks),
        table=replace(table, columns=columns, counts=None, cells=cells),
    )


def only_portable(components: Components, notes: list[str]) -> Components:
    for kind in ("classifier", "feature"):
        components = components.only(kind, lambda spec: spec.onnx or not spec.build, "be exported", notes)
    return components
