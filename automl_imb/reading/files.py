"""Reads a data file of any supported format into a frame of its cells."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import pandas as pd
import pyarrow as pa

from automl_imb.errors import InputError, describe, listing, unknown
from automl_imb.limits import check_limit, check_shape
from automl_imb.reading import arff, delimited, layout
from automl_imb.schema.labels import typed_labels
from automl_imb.schema.schema import find_column

HEAD_BYTES = 32 << 20
START_CHARACTERS = 8 << 20
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_table(path: str | Path, *, encoding: str | None = None, sheet: str | None = None) -> pd.DataFrame:
    """Read CSV, TSV, ARFF or KEEL (each also gzipped), Parquet or a workbook.

    Cells of text files stay text: ``fit`` finds their types, and ``predict`` applies those.

    Parameters
    ----------
    path : str or Path
    encoding : str, optional
        Needed only for text that is not UTF-8, UTF-16 or cp1252.
    sheet : str, optional
        Needed only for a workbook with several filled sheets.

    Returns
    -------
    DataFrame
        Indexed by each row's number in the file.
    """
    return pd.concat(list(read_chunks(path, encoding=encoding, sheet=sheet, whole=True)))


def read_labelled(path: str | Path, target: str | None, **options: str | None) -> tuple[pd.DataFrame, pd.Series]:
    """A file's features and labels. By default the labels are its last column."""
    frame = read_table(path, **options)
    filled = (name for name in frame.columns[::-1] if (frame[name].dropna().astype("str") != "").any())
    labels = frame.pop(next(filled, frame.columns[-1]) if target is None else find_column(target, frame))
    frame.attrs["name"] = Path(path).name.removesuffix(".gz").rsplit(".", 1)[0]
    return frame, typed_labels(labels)


def read_chunks(
    path: str | Path, *, encoding: str | None = None, sheet: str | None = None, whole: bool = False
) -> Iterator[pd.DataFrame]:
    """Yield a file's rows in order. ``whole`` says that all will be kept, which makes the size limits apply."""
    path, rows = Path(path), 0
    suffix = path.suffix.lower()
    try:
        if suffix in (".parquet", ".pq"):
            chunks = _parquet(path, whole)
        else:
            chunks = _workbook(path, sheet) if suffix in WORKBOOKS else _text(path, encoding, whole)
        for chunk in chunks:
            rows += len(chunk)
            check_shape(rows if whole else 0, chunk.shape[1], str(path))
            if len(chunk):
                yield chunk
    except UnicodeError as error:
        raise InputError(f"{path} is not in the expected encoding ({error}). Name it with --encoding.") from error
    except FileNotFoundError as error:
        raise InputError(f"There is no file {path}. Check the path.") from error
    except (OSError, EOFError, LookupError, zlib.error, zipfile.BadZipFile, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read as a table: {describe(error)}.") from error
    if not rows:
        raise InputError(f"{path} holds no rows of data.")


def _parquet(path: Path, whole: bool) -> Iterator[pd.DataFrame]:
    import pyarrow.parquet

    file, first = pyarrow.parquet.ParquetFile(path), 1
    check_shape(file.metadata.num_rows if whole else 0, file.metadata.num_columns, str(path))
    for batch in file.iter_batches(batch_size=max(file.metadata.num_rows, 1) if whole else 100_000):
        chunk = batch.to_pandas()
        chunk = chunk.reset_index(drop=chunk.index.name is None)
        yield chunk.set_axis(pd.RangeIndex(first, first + len(chunk), name="row"))
        first += len(chunk)


def _workbook(path: Path, sheet: str | None) -> Iterator[pd.DataFrame]:
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_limit("bytes of sheets once unpacked", sum(each.file_size for each in archive.infolist()), str(path))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        if sheet is not None and sheet not in book.sheet_names:
            raise unknown("sheet", sheet, book.sheet_names)
        names = [sheet] if sheet else book.sheet_names
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}.") from error
    tables = {name: each for name, each in sheets.items() if each.height > 1 and (each.width > 1 or len(sheets) == 1)}
    if len(tables) > 1:
        raise InputError(f"{path} has several sheets with data: {listing(tables)}. Name one with --sheet.")
    for table in tables.values():
        rows: list[list[Any]] = table.to_python(skip_empty_area=False)
        header = layout.find_header([[str(cell).removesuffix(".0") for cell in row] for row in rows[: layout.SAMPLE]])
        cells = pd.DataFrame(rows[header.first_row :], dtype=object)
        cells.index = pd.RangeIndex(header.first_row + 1, len(rows) + 1, name="row")
        yield header.apply(cells.mask(cells == "")).infer_objects()


def _text(path: Path, encoding: str | None, whole: bool) -> Iterator[pd.DataFrame]:
    with path.open("rb") as packed:
        stream: Any = gzip.GzipFile(fileobj=packed) if path.suffix.lower() == ".gz" else packed
        start, encoding = _start(path, stream, packed, encoding, whole)
        stream.seek(0)
        if arff.is_arff(start):
            yield arff.parse(stream.read().decode(encoding).removeprefix("\ufeff"))
        elif start.strip():
            yield from delimited.parse(start, stream, encoding)


def _start(path: Path, stream: IO[bytes], packed: IO[bytes], encoding: str | None, whole: bool) -> tuple[str, str]:
    """The text's first part, and its encoding. ``stream`` unpacks ``packed``, or is the same."""
    head = stream.read(HEAD_BYTES)
    if len(head) == HEAD_BYTES:
        # The head tells the size of the rest, so an oversized file is refused before it is unpacked.
        heads = path.stat().st_size / packed.tell()
        if whole:
            check_limit("bytes once unpacked", heads * HEAD_BYTES, f"Judging by its start, {path}")
            check_limit("rows", heads * head.count(b"\n"), f"Judging by its start, {path}")
        end = max(head.rfind(b"\n"), head.rfind(b"\r"))
        if end < 0:
            raise InputError(f"{path} has a line of over {HEAD_BYTES:,} bytes, so it is not a table.")
        head = head[: end - end % 2 * head.startswith(b"\xfe\xff")]
    if encoding is None:
        match = charset_normalizer.from_bytes(head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
        if match is None:
            raise InputError(f"{path} is not text in UTF-8, UTF-16 or cp1252. Name its encoding with --encoding.")
        encoding = match.encoding
    start = head.decode(encoding).removeprefix("\ufeff")
    if start[:4096].count("\0") > 0.02 * len(start[:4096]):
        raise InputError(f"{path} is not text. Save it as CSV, Parquet or xlsx, or pass --encoding.")
    return start[:START_CHARACTERS], encoding
