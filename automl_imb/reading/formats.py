"""Tells a file's format by its content, since names mislead, and opens compressed text."""

import bz2
import gzip
import lzma
import os
import re
import zipfile
from enum import Enum, auto
from pathlib import Path
from typing import IO, cast

from automl_imb.errors import InputError, listing

PARQUET_SUFFIXES = (".parquet", ".pq")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SIGNATURE_BYTES = 10
PARQUET_MARK = b"PAR1"
ZIP_MARK = b"PK\x03\x04"
OLD_WORKBOOK_MARK = b"\xd0\xcf\x11\xe0"
ZSTANDARD_MARK = b"\x28\xb5\x2f\xfd"
COMPRESSIONS = {rb"\x1f\x8b": gzip, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ": lzma}
# An Office or OpenDocument file is a zip archive with one of these.
WORKBOOK_MEMBERS = {"[Content_Types].xml", "xl/workbook.xml", "META-INF/manifest.xml"}


class Format(Enum):
    TEXT = auto()
    PARQUET = auto()
    WORKBOOK = auto()


def find_format(path: Path) -> Format:
    if path.is_dir():
        return Format.PARQUET
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a pipe or a device, which cannot be read twice. Save the table to a file.")
    start, end = file_ends(path)
    found = format_of_bytes(start, end)
    suffix = path.suffix.lower()
    if start.startswith(ZIP_MARK) and suffix not in WORKBOOK_SUFFIXES:
        with zipfile.ZipFile(path) as archive:
            return Format.TEXT if WORKBOOK_MEMBERS.isdisjoint(archive.namelist()) else Format.WORKBOOK
    if found is Format.TEXT and suffix in (*PARQUET_SUFFIXES, *WORKBOOK_SUFFIXES):
        named = "Parquet" if suffix in PARQUET_SUFFIXES else "a workbook"
        raise InputError(
            f"{path} cannot be read as {named}: it is cut short, or is something else. "
            "Save it again, or if it is text, end its name in .csv."
        )
    return found


def file_ends(path: Path) -> tuple[bytes, bytes]:
    """The first and the last few bytes."""
    with path.open("rb") as file:
        start = file.read(SIGNATURE_BYTES)
        file.seek(-len(start), os.SEEK_END)
        return start, file.read()


def format_of_bytes(start: bytes, end: bytes) -> Format:
    # A header can start with PAR1 too, but then printable text follows.
    if start.startswith(PARQUET_MARK) and (end.endswith(PARQUET_MARK) or start.startswith(PARQUET_MARK + b"\x15")):
        return Format.PARQUET
    return Format.WORKBOOK if start.startswith((ZIP_MARK, OLD_WORKBOOK_MARK)) else Format.TEXT


def unpacked(file: IO[bytes], path: Path) -> IO[bytes]:
    """The file's content: itself, or what it holds in compressed form."""
    start = file.read(SIGNATURE_BYTES)
    file.seek(0)
    if start.startswith(ZSTANDARD_MARK):
        raise InputError(f"{path} is compressed with Zstandard. Unpack it first, or use gzip.")
    if start.startswith(ZIP_MARK):
        return _only_member(zipfile.ZipFile(file), path)
    for mark, module in COMPRESSIONS.items():
        if re.match(mark, start):
            return cast(IO[bytes], module.open(file))
    return file


def _only_member(archive: zipfile.ZipFile, path: Path) -> IO[bytes]:
    # macOS adds hidden files to each archive that it makes.
    names = [name for name in archive.namelist() if not name.endswith("/") and not Path(name).name.startswith(".")]
    if len(names) != 1:
        raise InputError(f"{path} is a zip archive of {len(names)} files: {listing(names)}. Unpack it, and name one.")
    try:
        return archive.open(names[0])
    except RuntimeError as error:
        raise InputError(f"{path} is a zip archive that cannot be opened: {error}. Unpack it first.") from error
