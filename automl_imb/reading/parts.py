"""Finds the parts of a Parquet table that is stored as a folder, and the values that their paths give."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from automl_imb.errors import InputError, listing
from automl_imb.reading.formats import PARQUET_SUFFIXES, Format, file_ends, format_of_bytes

NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# Such a table keeps replaced and deleted rows in its parts, and only its log says which.
TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}
SHOWN_FILES = 5


def data_files(path: Path, notes: list[str] | None = None) -> list[Path]:
    """The files that hold a table, in order: the file itself, or a folder's parts."""
    if not path.is_dir():
        return [path]
    for log, kind in TABLE_LOGS.items():
        if any(path.glob(log)):
            raise InputError(f"{path} is a {kind} table, whose parts may hold deleted rows. Export it as Parquet.")
    parts: list[Path] = []
    others: list[Path] = []
    for file in _visible_files(path, set()):
        is_part = file.suffix.lower() in PARQUET_SUFFIXES or format_of_bytes(*file_ends(file)) is Format.PARQUET
        (parts if is_part else others).append(file)
    if not parts:
        raise InputError(f"{path} is a folder with no Parquet files. Name a data file.")
    if others and notes is not None:
        names = listing((file.relative_to(path) for file in others), SHOWN_FILES)
        notes.append(f"Skipped what is not Parquet in {path}: {names}.")
    return parts


def partition_values(part: Path, root: Path) -> dict[str, str | None]:
    """The columns that folders named ``column=value`` give to a part."""
    pairs = (name.split("=", 1) for name in part.relative_to(root).parts[:-1] if "=" in name)
    return {unquote(name): None if value == NULL_PARTITION else unquote(value) for name, value in pairs}


def _visible_files(folder: Path, visited: set[Path]) -> Iterator[Path]:
    visited.add(folder.resolve())
    for entry in sorted(folder.iterdir(), key=_natural_order):
        # Writers keep their markers, checksums and unfinished parts under such names.
        if entry.name.startswith(".") or (entry.name.startswith("_") and "=" not in entry.name):
            continue
        if not entry.is_dir():
            if entry.is_file() or not entry.exists():  # A broken link must not pass unseen.
                yield entry
        elif entry.resolve() not in visited:
            yield from _visible_files(entry, visited)


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    """A key under which part-2 comes before part-10."""
    pieces = re.split(r"([0-9]+)", path.name)
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)], path.name
