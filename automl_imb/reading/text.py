"""Text files: decodes one, and hands it to the reader of its format."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

import charset_normalizer
import pandas as pd

from automl_imb.errors import InputError
from automl_imb.limits import check_limit
from automl_imb.reading.arff import is_arff, read_arff
from automl_imb.reading.delimited import read_delimited
from automl_imb.reading.formats import Format, format_of_bytes, unpacked

HEAD_BYTES = 32 << 20
BLOCK_BYTES = 4 << 20
PROBE_BYTES = 4096
# Text has no zero bytes, bar a stray one.
MOST_ZEROS = 0.02
MARKUP = re.compile(rb'\s*(\{\s*"[^"]*"\s*:|\[\s*\{|<\?xml|<!doctype|<html|<table)', re.IGNORECASE)


def read_text(path: Path, encoding: str | None, whole: bool, notes: list[str]) -> Iterator[pd.DataFrame]:
    """Yield the rows of a text file, which may be compressed."""
    with path.open("rb") as packed, unpacked(packed, path) as stream:
        encoding = _inspect_head(path, stream, packed, encoding, whole)
        stream.seek(0)
        blocks = _utf8_blocks(stream, encoding)
        start = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
        probe = start[:PROBE_BYTES]
        if probe.count(0) > MOST_ZEROS * len(probe):
            raise InputError(f"{path} is not text. Save it as CSV, Parquet or xlsx, or pass --encoding.")
        if MARKUP.match(probe):
            raise InputError(f"{path} holds JSON, XML or HTML. Save the table as CSV, Parquet or xlsx.")
        if is_arff(start):
            yield read_arff(b"".join([start, *blocks]).decode(), notes)
        elif start and not start.isspace():
            yield from read_delimited(chain([start], blocks), notes)


def _inspect_head(path: Path, stream: IO[bytes], packed: IO[bytes], encoding: str | None, whole: bool) -> str:
    """Refuse a file that its start rules out, and return its encoding. ``stream`` unpacks ``packed``, or is it."""
    head = stream.read(HEAD_BYTES)
    if stream is not packed and format_of_bytes(head, head) is not Format.TEXT:
        raise InputError(f"{path} holds a compressed workbook, archive or Parquet file. Unpack it first.")
    if len(head) == HEAD_BYTES:
        # The head tells the size of the rest, so an oversized file is refused before it is unpacked.
        heads = path.stat().st_size / packed.tell()
        if whole:
            check_limit("bytes once unpacked", heads * HEAD_BYTES, f"Judging by its start, {path}")
            check_limit("rows", heads * head.count(b"\n"), f"Judging by its start, {path}")
        end = max(head.rfind(b"\n"), head.rfind(b"\r"))
        if end < 0:
            raise InputError(f"{path} has a line of over {HEAD_BYTES:,} bytes, so it is not a table.")
        head = head[: end - end % 2 * head.startswith(codecs.BOM_UTF16_BE)]
    if encoding is not None:
        return encoding
    match = charset_normalizer.from_bytes(head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or cp1252. Name its encoding with --encoding.")
    return match.encoding


def _utf8_blocks(stream: IO[bytes], encoding: str) -> Iterator[bytes]:
    if codecs.lookup(encoding).name == "utf-8":
        yield from iter(partial(stream.read, BLOCK_BYTES), b"")
        return
    with io.TextIOWrapper(stream, encoding, newline="") as decoded:
        yield from map(str.encode, iter(partial(decoded.read, BLOCK_BYTES), ""))
