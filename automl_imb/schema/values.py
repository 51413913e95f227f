"""What a single value says, however it is typed or spelt."""

import unicodedata
from datetime import datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

BLANKS = frozenset({"", "?"})
# pandas reads these as missing in any column, so a category with such a value can arrive either way.
PANDAS_GAPS = frozenset(
    {"#N/A", "#N/A N/A", "#NA", "-NaN", "-nan", "<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"}
)
SPREADSHEET_ERRORS = frozenset({"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"})
# These mean "no value" among numbers and dates. As a category or a label, each can be a value.
NO_VALUE = (
    BLANKS
    | SPREADSHEET_ERRORS
    | {word.lower() for word in PANDAS_GAPS}
    | {"n.a.", "nat", "<null>", "\\n", "-", "--", "\u2013", "\u2014", "."}
)
TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(("false", "f", "no", "n", "0"), False)
# A double that prints longer than this, and is exactly a single, was most likely widened from one.
SHORT_FLOAT = 12
UUID_BYTES = 16


def is_null(value: Any) -> bool:
    if isinstance(value, float | np.floating | Decimal | np.datetime64 | np.timedelta64):
        return bool(value != value)
    return value is None or value is pd.NA or value is pd.NaT


def is_nested(value: Any) -> bool:
    return isinstance(value, list | tuple | dict | set | frozenset | np.ndarray)


def written(value: Any) -> str:
    """A value as text, the same whichever type carried it."""
    if isinstance(value, str):
        return value
    if is_null(value):
        return ""
    if isinstance(value, float | np.floating | Decimal):
        return _written_number(value)
    if isinstance(value, bytes):
        return _written_bytes(value)
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        return value.date().isoformat()
    return str(value)


def tidy(value: Any) -> str:
    """A value as text, less what never tells two values apart: padding, Unicode form and a whole number's ".0"."""
    text = written(value)
    text = " ".join((text if text.isascii() else unicodedata.normalize("NFKC", text)).split())
    if text.endswith(".0") and text[:-2].lstrip("-").isdecimal():
        return text[:-2]
    return text


def key(value: Any) -> str:
    """`tidy`, in one letter case."""
    return tidy(value).casefold()


def _written_number(value: Any) -> str:
    if abs(value) != np.inf and value == int(value):
        return str(int(value))
    text = str(value)
    if len(text) > SHORT_FLOAT and 1e-30 < abs(value) < 1e30 and float(np.float32(value)) == value:
        return str(np.float32(value))
    return text


def _written_bytes(value: bytes) -> str:
    text = value.decode(errors="surrogateescape")
    if "".join(text.split()).isprintable():
        return text
    return str(UUID(bytes=value)) if len(value) == UUID_BYTES else value.hex()
