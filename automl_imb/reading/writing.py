"""Writes tables: CSV that is safe to open in a spreadsheet, and Parquet that keeps every value as it is."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from automl_imb.atomic import replacing
from automl_imb.reading.formats import PARQUET_SUFFIXES
from automl_imb.schema.values import written

FORMULA = r"(?s)\s*[=+\-@].|[\t\r]"
PLAIN_NUMBER = r"[+-]?\d*\.?\d+([eE][+-]?\d+)?"


def save_chunks(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    """Write a table piece by piece: as Parquet if the name says so, and otherwise as CSV."""
    with replacing(path) as partial:
        if path.suffix.lower() in PARQUET_SUFFIXES:
            _write_parquet(chunks, partial)
        else:
            with partial.open("w", encoding="utf-8", newline="") as stream:
                write_csv_chunks(chunks, stream)


def save_csv(frame: pd.DataFrame, path: Path) -> None:
    save_chunks([frame], path)


def write_csv_chunks(chunks: Iterable[pd.DataFrame], stream: IO[str]) -> None:
    for number, chunk in enumerate(chunks):
        write_csv(chunk, stream, header=number == 0)


def write_csv(frame: pd.DataFrame, stream: IO[str], *, header: bool = True) -> None:
    """Write a frame so that a spreadsheet takes none of its text for a formula."""
    safe = frame.copy()
    names = _defused(pd.Series(frame.columns))
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype) or isinstance(dtype, pd.ArrowDtype):
            safe.isetitem(position, _defused(frame.iloc[:, position]))
    safe.to_csv(stream, index=False, header=list(names) if header else False, lineterminator="\n")


def _defused(cells: pd.Series) -> pd.Series:
    text = _as_text(cells)
    is_formula = text.str.match(FORMULA) & ~text.str.fullmatch(PLAIN_NUMBER)
    return text.mask(is_formula, "'" + text)


def _as_text(cells: pd.Series) -> pd.Series:
    if isinstance(cells.dtype, pd.StringDtype) or cells.dtype.kind in "mM":
        return cells.astype("str")
    values = pa.array(cells).to_pylist() if isinstance(cells.dtype, pd.ArrowDtype) else cells.tolist()
    texts = [None if missing else _spelt(value) for value, missing in zip(values, cells.isna(), strict=True)]
    return pd.Series(texts, cells.index, dtype="str")


def _spelt(value: Any) -> str:
    return written(value) if isinstance(value, bytes) else str(value)


def _write_parquet(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    import pyarrow.parquet

    with ExitStack() as stack:
        writer = None
        for chunk in chunks:
            table = pa.table({name: _to_arrow(cells) for name, cells in chunk.items()})
            if writer is None:
                file = stack.enter_context(path.open("wb"))
                writer = stack.enter_context(pyarrow.parquet.ParquetWriter(file, _described(table.schema, chunk)))
            writer.write_table(table)


def _to_arrow(cells: pd.Series) -> pa.Array:
    # A workbook's column can mix numbers and words, which no Parquet type holds.
    if cells.dtype == object and len(set(map(type, cells.dropna()))) > 1:
        cells = _as_text(cells)
    array = pa.array(cells, from_pandas=True)
    if pa.types.is_dictionary(array.type):  # The width of the codes would differ from chunk to chunk.
        return array.cast(pa.dictionary(pa.int32(), array.type.value_type, array.type.ordered))
    return array


def _described(schema: pa.Schema, chunk: pd.DataFrame) -> pa.Schema:
    """Tell pandas which integers may be missing, or it would read them back as floats and round long ids."""
    nullable = [name for name, dtype in chunk.dtypes.items() if dtype.kind in "iu" and not isinstance(dtype, np.dtype)]
    return schema.with_metadata(pa.Schema.from_pandas(chunk[nullable], preserve_index=False).metadata)
