"""Checks on a model file's archives, made before anything is built from them."""

import io
import json
import math
import re
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from automl_imb.errors import ModelFileError
from automl_imb.execution.memory import available_bytes
from automl_imb.limits import LIMITS
from automl_imb.model.checks.booster_text import check_booster_text
from automl_imb.model.checks.damage import require
from automl_imb.model.moved import SCHEMA

# Loading holds the archive, each entry's bytes and the array that is read from them.
COPIES = 3
# skops does not compress its archive, but one that a user has packed again may grow by this much.
MOST_GROWTH_BYTES = 256 << 20
# An array's header is a line of text, after this many bytes that give its version and length.
PREFIX_BYTES = 12
# NumPy reads no longer one.
MOST_HEADER_BYTES = PREFIX_BYTES + 10_000
# The first key of a node.
PARSED_CLASS = re.compile(r'"__class__":\s*"(?:Tree|Booster)"')


def check_sizes(archive: zipfile.ZipFile, subject: object) -> None:
    """Refuse an archive that would unpack to more than the limit, or than the memory holds."""
    size = _unpacked_bytes(archive)
    if size > (limit := LIMITS["bytes once unpacked"]):
        raise ModelFileError(f"{subject} unpacks to over {limit:,} bytes, past the limit.")
    if COPIES * size > (free := available_bytes()):
        raise ModelFileError(
            f"{subject} needs {COPIES * size / 1e6:,.0f} MB of memory to open, and {free / 1e6:,.0f} MB is free. "
            "Open it where there is more."
        )
    # The other methods unpack all that they are given at once, whatever size the entry states.
    methods = {entry.compress_type for entry in archive.infolist()}
    require(methods <= {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}, "it is compressed by another method than Deflate")


def check_packed_objects(objects: bytes) -> None:
    """Check a skops archive's sizes, and whatever compiled code will read while skops is still building it."""
    with zipfile.ZipFile(io.BytesIO(objects)) as archive:
        check_sizes(archive, "its inner archive")
        size = _unpacked_bytes(archive)
        require(size <= len(objects) + MOST_GROWTH_BYTES, f"its inner archive would unpack to {size:,} bytes")
        shapes = _array_shapes(archive)
        for node in _parsed_nodes(archive.read(SCHEMA).decode()):
            _check_node(node, shapes)


def _unpacked_bytes(archive: zipfile.ZipFile) -> int:
    return sum(entry.file_size for entry in archive.infolist())


def _array_shapes(archive: zipfile.ZipFile) -> dict[str, tuple[int, ...]]:
    """The shape of each array, which must be what its entry has the bytes for."""
    shapes = {}
    for entry in archive.infolist():
        if entry.filename.endswith(".npz"):  # A sparse matrix.
            with zipfile.ZipFile(io.BytesIO(archive.read(entry))) as parts:
                check_sizes(parts, "a sparse matrix in it")
                _array_shapes(parts)
        elif entry.filename.endswith(".npy"):
            with archive.open(entry) as stream:
                start = stream.read(MOST_HEADER_BYTES)
            header = start[: start.index(b"\n", PREFIX_BYTES) + 1]
            shape, item_bytes = _read_header(header)
            stated = len(header) + math.prod(shape) * item_bytes
            # An empty array takes no bytes however long its other sides are.
            sound = stated == entry.file_size and max(shape, default=0) <= max(entry.file_size, LIMITS["rows"])
            require(sound, f"an array states the shape {shape}, which its bytes do not match")
            shapes[entry.filename] = shape
    return shapes


@lru_cache(maxsize=1024)
def _read_header(header: bytes) -> tuple[tuple[int, ...], int]:
    """An array's shape, and the bytes of an item. Most of a model's headers repeat."""
    stream = io.BytesIO(header)
    first_version = np.lib.format.read_magic(stream) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
    shape, _, dtype = read(stream)
    return shape, dtype.itemsize


def _parsed_nodes(schema: str) -> Iterator[dict[str, Any]]:
    """The nodes of skops's schema that compiled code builds. Parsing all of it would add a third to a load."""
    decoder = json.JSONDecoder()
    for found in PARSED_CLASS.finditer(schema):
        yield decoder.raw_decode(schema, schema.rindex("{", 0, found.start()))[0]


def _check_node(node: dict[str, Any], shapes: dict[str, tuple[int, ...]]) -> None:
    if node.get("__loader__") == "TreeNode":
        _, n_classes, n_outputs = node["__reduce__"]["args"]["content"]
        sound = shapes[n_classes["file"]] == (json.loads(n_outputs["content"]),)
        require(sound, "a tree does not have a number of classes for each of its outputs")
    elif node.get("__loader__") == "ObjectNode" and node["__module__"] == "lightgbm.basic":
        # LightGBM stores its model text under this private name. There is no public way to it before it is parsed.
        check_booster_text(json.loads(node["content"]["content"]["_handle"]["content"]))
