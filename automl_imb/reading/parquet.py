"""Parquet, as one file or a folder of parts: every stored column, with its type."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from automl_imb.errors import InputError, describe, listing
from automl_imb.limits import check_shape
from automl_imb.reading.layout import require_distinct
from automl_imb.reading.parts import data_files, partition_values

CHUNK_ROWS = 100_000
CHUNK_CELLS = 10_000_000
READ_BUFFER_BYTES = 1 << 20
# The name under which pandas stores an index that has none, or whose name a column has too.
INDEX_FIELD = re.compile(r"__index_level_(\d+)__")
# The names that pandas and Dask give such an index.
UNNAMED = (None, "__null_dask_index__")
USUAL_TYPES = (
    pa.types.is_floating,
    pa.types.is_integer,
    pa.types.is_boolean,
    pa.types.is_string,
    pa.types.is_large_string,
    pa.types.is_timestamp,
    pa.types.is_duration,
    pa.types.is_dictionary,
    pa.types.is_null,
)


def read_parquet(path: Path, whole: bool, notes: list[str]) -> Iterator[pd.DataFrame]:
    """Yield the rows. Partition values and index levels come first, so that the last column stays last."""
    # Arrow learns the types of pandas, periods and intervals, only once it has been given one.
    pa.array(pd.PeriodIndex([], freq="D"))
    parts = [Part(file, path) for file in data_files(path, notes)]
    schema = _common_schema(parts, path, notes)
    rows = sum(part.rows for part in parts)
    check_shape(rows if whole else 0, len(schema), str(path))
    chunk_rows = max(rows if whole else min(CHUNK_ROWS, CHUNK_CELLS // max(len(schema), 1)), 1)
    first = 1
    for table in _joined((table for part in parts for table in part.read(schema, chunk_rows)), chunk_rows):
        # Another chunk may have the nulls that this one lacks.
        nullable = {str(cells.type) for cells in table.columns if cells.null_count or len(table) < rows}
        frame = table.to_pandas(types_mapper=partial(_lossless_type, nullable=nullable))
        yield frame.set_axis(pd.RangeIndex(first, first + len(table), name="row"))
        first += len(table)


class Part:
    """One Parquet file.

    Attributes
    ----------
    types
        The type of each column that it gives, in order.
    stored
        For each column that the file stores, the name under which it does.
    counters
        The columns that pandas stored as a start and a step.
    shadowed
        The index levels that share their name with a column, and that name.
    """

    def __init__(self, file: Path, root: Path) -> None:
        self.file = file
        with self._open() as reader:
            schema = reader.schema_arrow
            self.rows = reader.metadata.num_rows
        require_distinct(schema.names)
        self.stored: dict[str, str] = {}
        self.counters: dict[str, range] = {}
        self.shadowed: dict[str, str] = {}
        self.has_row_labels = False
        indexes = self._take_indexes(schema)
        self.stored |= {name: name for name in schema.names if name not in indexes}
        given = partition_values(file, root)
        self.constants = {name: value for name, value in given.items() if name not in self.stored}
        self.types = dict.fromkeys(self.constants, pa.large_string()) | dict.fromkeys(self.counters, pa.int64())
        self.types |= {name: schema.field(field).type for name, field in self.stored.items()}

    def index_repeats_column(self, name: str) -> bool:
        if name not in self.shadowed:
            return True
        with self._open() as reader:
            batches = reader.iter_batches(CHUNK_ROWS, columns=[self.stored[name], self.shadowed[name]])
            return all(batch.column(0).equals(batch.column(1)) for batch in batches)

    def read(self, schema: pa.Schema, chunk_rows: int) -> Iterator[pa.Table]:
        done = 0
        with self._open() as reader:
            for batch in reader.iter_batches(chunk_rows):
                yield pa.table([self._column(field, batch, done) for field in schema], schema=schema)
                done += len(batch)

    def _open(self) -> Any:
        import pyarrow.parquet

        try:
            # Nanoseconds reach only from 1677 to 2262, and reading ahead would hold the whole file in memory.
            return pyarrow.parquet.ParquetFile(
                self.file, coerce_int96_timestamp_unit="us", pre_buffer=False, buffer_size=READ_BUFFER_BYTES
            )
        except pa.ArrowInvalid as error:
            raise InputError(f"{self.file} cannot be read as Parquet: {describe(error)}") from error

    def _take_indexes(self, schema: pa.Schema) -> list[str]:
        """Make columns of the index of the pandas frame that was saved, and return the fields that hold it."""
        described = schema.pandas_metadata or {}
        names = {each.get("field_name"): each["name"] for each in described.get("columns", [])}
        levels = described.get("index_columns", [])
        fields = [level for level in levels if isinstance(level, str) and level in schema.names]
        for level in levels:
            if isinstance(level, dict) and level["name"] is not None and str(level["name"]) not in schema.names:
                counter = range(level["start"], level["stop"], level["step"])
                if len(counter) == self.rows:  # Parts inherit the description of the whole frame.
                    self.counters[str(level["name"])] = counter
        for position, field in enumerate(fields):
            name = names.get(field)
            if name in UNNAMED or INDEX_FIELD.fullmatch(str(name)):
                if len(fields) == 1 and pa.types.is_integer(schema.field(field).type):
                    self.has_row_labels = True
                    continue
                name = "index" if len(fields) == 1 else f"level_{position}"
            name = str(name)
            if name != field and (name in schema.names or name in self.stored):
                self.shadowed[field] = name if name in schema.names else self.stored[name]
                name = field
            self.stored[name] = field
        return fields

    def _column(self, field: pa.Field, batch: pa.RecordBatch, done: int) -> pa.Array:
        if field.name in self.stored:
            cells = batch.column(self.stored[field.name])
        elif field.name in self.counters:
            counter = self.counters[field.name][done : done + len(batch)]
            cells = pa.array(np.arange(counter.start, counter.stop, counter.step))
        elif self.constants.get(field.name) is not None:
            cells = pa.repeat(self.constants[field.name], len(batch))
        else:
            return pa.nulls(len(batch), field.type)
        return cells if cells.type == field.type else cells.cast(field.type)


def _common_schema(parts: Sequence[Part], path: Path, notes: list[str]) -> pa.Schema:
    """The columns of all the parts, each with a type that holds the values of all."""
    parts = [part for part in parts if part.rows] or parts
    fields = []
    lacking = []
    for name in dict.fromkeys(name for part in parts for name in part.types):
        if any(name in part.shadowed for part in parts) and all(part.index_repeats_column(name) for part in parts):
            continue
        types = [part.types[name] for part in parts if name in part.types]
        fields.append(pa.field(name, _common_type(name, types, path)))
        if len(types) < len(parts):
            lacking.append(name)
    if lacking:
        notes.append(f"Some parts of {path} lack {listing(lacking)}, so their rows are empty there.")
    if any(part.has_row_labels for part in parts):
        notes.append("Left out the unnamed row numbers that pandas stored. Name the index to make it a column.")
    return pa.schema(fields)


def _common_type(name: str, types: list[pa.DataType], path: Path) -> pa.DataType:
    if all(pa.types.is_dictionary(each) for each in types):
        values = _common_type(name, [each.value_type for each in types], path)
        return pa.dictionary(pa.int32(), values, types[0].ordered)
    plain = [each.value_type if pa.types.is_dictionary(each) else each for each in types]
    plain = [pa.large_string() if pa.types.is_string_view(each) else each for each in plain]
    if len(plain) == 1:
        return plain[0]
    try:
        return pa.unify_schemas([pa.schema({name: each}) for each in plain], promote_options="permissive").types[0]
    except pa.ArrowException as error:
        found = listing(dict.fromkeys(map(str, types)))
        raise InputError(f"The parts of {path} give the column {name!r} different types: {found}. Use one.") from error


def _joined(tables: Iterator[pa.Table], chunk_rows: int) -> Iterator[pa.Table]:
    """Small parts put together, since each chunk has a fixed cost."""
    waiting: list[pa.Table] = []
    rows = 0
    for table in tables:
        waiting.append(table)
        rows += len(table)
        if rows >= chunk_rows:
            yield pa.concat_tables(waiting)
            waiting = []
            rows = 0
    if waiting:
        yield pa.concat_tables(waiting)


def _lossless_type(kind: pa.DataType, nullable: set[str]) -> Any:
    """The pandas type for an Arrow type, or None where the usual one loses nothing."""
    if (pa.types.is_integer(kind) or pa.types.is_boolean(kind)) and str(kind) in nullable:
        return pd.array(np.empty(0, kind.to_pandas_dtype())).dtype
    if any(test(kind) for test in USUAL_TYPES) or getattr(kind, "extension_name", "").startswith("pandas."):
        return None
    return pd.ArrowDtype(kind)
