"""Reads a data file of any supported format into a frame of its cells."""

import json
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa

from automl_imb.errors import InputError, describe, listing
from automl_imb.limits import check_shape
from automl_imb.reading.formats import Format, find_format
from automl_imb.reading.parquet import read_parquet
from automl_imb.reading.text import read_text
from automl_imb.reading.workbook import read_workbook
from automl_imb.schema.frames import find_column
from automl_imb.schema.labels import typed_labels

# What the libraries raise for a damaged file.
DAMAGE = (
    OSError,
    EOFError,
    LookupError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    pa.ArrowException,
    json.JSONDecodeError,
    NotImplementedError,
)


def read_table(path: str | Path, *, encoding: str | None = None, sheet: str | None = None) -> pd.DataFrame:
    """Read CSV, TSV, ARFF or KEEL (each also compressed), Parquet, a folder of Parquet parts or a workbook.

    Cells of CSV and TSV stay text: ``fit`` finds their types, and ``predict`` applies those.

    Parameters
    ----------
    path : str or Path
    encoding : str, optional
        Needed only for text that is not UTF-8, UTF-16 or cp1252.
    sheet : str, optional
        Needed only for a workbook with several visible, filled sheets.

    Returns
    -------
    DataFrame
        Indexed by each row's number in the file. ``attrs["automl_imb.notes"]`` lists whatever was skipped.
    """
    notes: list[str] = []
    chunks = list(read_chunks(path, encoding=encoding, sheet=sheet, whole=True, notes=notes))
    frame = chunks[0] if len(chunks) == 1 else pd.concat(chunks)
    frame.attrs["automl_imb.notes"] = notes
    return frame


def read_labelled(path: str | Path, target: str | None, **options: str | None) -> tuple[pd.DataFrame, pd.Series]:
    """A file's features and labels. By default the labels are the output that it declares, or its last column."""
    frame = read_table(path, **options)
    labels = frame.pop(_default_target(frame, path) if target is None else find_column(target, frame))
    if unused := [name for name in frame.attrs.get("automl_imb.unused", []) if name in frame]:
        frame = frame.drop(columns=unused)
        frame.attrs["automl_imb.notes"].append(
            f"Left out {listing(unused)}, which the file does not declare as inputs."
        )
    frame.attrs["name"] = table_name(path)
    return frame, typed_labels(labels)


def table_name(path: str | Path) -> str:
    """The name of a file or folder, without the endings that give its format."""
    name = Path(Path(path).name or Path(path).resolve().name)
    return (Path(name.stem) if name.suffix.lower() in (".gz", ".bz2", ".xz", ".zip") else name).stem


def read_chunks(
    path: str | Path,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    whole: bool = False,
    notes: list[str] | None = None,
) -> Iterator[pd.DataFrame]:
    """Yield a file's rows in order.

    ``whole`` says that all will be kept, which makes the size limits apply. By the end, ``notes`` has gained a
    sentence for whatever was skipped.
    """
    path = Path(path)
    rows = 0
    try:
        for chunk in _chunks(path, encoding, sheet, whole, [] if notes is None else notes):
            rows += len(chunk)
            check_shape(rows if whole else 0, chunk.shape[1], str(path))
            if len(chunk):
                yield chunk
    except UnicodeError as error:
        raise InputError(f"{path} is not in the expected encoding ({error}). Name it with --encoding.") from error
    except FileNotFoundError as error:
        raise InputError(f"There is no file {error.filename or path}. Check the path.") from error
    except DAMAGE as error:
        raise InputError(f"{path} cannot be read as a table: {describe(error)}.") from error
    if not rows:
        raise InputError(f"{path} holds no rows of data.")


def _chunks(
    path: Path, encoding: str | None, sheet: str | None, whole: bool, notes: list[str]
) -> Iterator[pd.DataFrame]:
    match find_format(path):
        case Format.PARQUET:
            return read_parquet(path, whole, notes)
        case Format.WORKBOOK:
            return read_workbook(path, sheet, notes)
        case Format.TEXT:
            return read_text(path, encoding, whole, notes)


def _default_target(frame: pd.DataFrame, path: str | Path) -> str:
    if len(outputs := frame.attrs.get("automl_imb.outputs", [])) > 1:
        raise InputError(f"{path} declares several outputs: {listing(outputs)}. Name one with --target.")
    if "automl_imb.target" in frame.attrs:
        return frame.attrs["automl_imb.target"]
    # Separators at the ends of lines make last columns that hold nothing.
    filled = (name for name in frame.columns[::-1] if any(str(cell).strip() for cell in frame[name].dropna()))
    return next(filled, frame.columns[-1])
