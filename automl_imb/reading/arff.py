"""Weka's ARFF and KEEL's variant of it, for which no library reads every published file."""

import re
from collections.abc import Iterator

import pandas as pd

from automl_imb.errors import InputError
from automl_imb.limits import check_shape

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{\[]+)\s*(\S.*)", re.IGNORECASE)
CELL = re.compile(rf"((?:{QUOTED}|[^,])*+)(,|$)")
NUMERIC = ("numeric", "real", "integer")


def is_arff(text: str) -> bool:
    return re.match(r"(?:\s|%[^\r\n]*+)*+@(relation|attribute)\b", text, re.IGNORECASE) is not None


def parse(text: str) -> pd.DataFrame:
    """The cells as text, with nominal attributes as categories."""
    numbered = enumerate((line.strip() for line in re.split(r"\r\n?|\n", text)), 1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    types = _attributes(lines)
    zeros = [_unquoted(_cells(each[1:].rstrip("}"))[0]) if each[0] == "{" else "0" for each in types.values()]
    rows: dict[int, list[str | None]] = {}
    for number, line in lines:
        check_shape(len(rows), len(types))
        rows[number] = _sparse_row(line, zeros, number) if line[0] == "{" else [*map(_unquoted, _cells(line))]
        if len(rows[number]) != len(types):
            raise InputError(f"Line {number} has {len(rows[number])} values, but {len(types)} attributes are declared.")
    frame = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="line"), list(types), dtype="str")
    return frame.astype({name: "category" for name, each in types.items() if each[0] == "{"})


def _attributes(lines: Iterator[tuple[int, str]]) -> dict[str, str]:
    types: dict[str, str] = {}
    for number, line in lines:
        if line.lower().startswith("@data"):
            if types:
                return types
            break
        if re.match(r"@(relation|inputs?|outputs?)\b", line, re.IGNORECASE):
            continue
        match = ATTRIBUTE.fullmatch(line)
        if not match or not match[2].lower().startswith((*NUMERIC, "{", "string", "date")):
            raise InputError(f"Line {number} should declare a numeric, nominal, string or date attribute, or be @data.")
        if (name := _unquoted(match[1]) or match[1]) in types:
            raise InputError(f"Line {number} declares the attribute {name!r} a second time.")
        types[name] = match[2]
    raise InputError("The file needs @attribute lines and then an @data line.")


def _cells(line: str) -> list[str]:
    if "'" not in line and '"' not in line:
        return line.split(",")
    cells = []
    for match in CELL.finditer(line):
        cells.append(match[1])
        if not match[2]:
            break
    return cells


def _sparse_row(line: str, zeros: list[str | None], number: int) -> list[str | None]:
    row = list(zeros)
    for entry in filter(str.strip, _cells(line[1:].rstrip("}"))):
        match = re.fullmatch(r"\s*([0-9]{1,9})\s+(.+)", entry)
        if not match or int(match[1]) >= len(row):
            raise InputError(f"Line {number} should hold pairs of an attribute's position and its value.")
        row[int(match[1])] = _unquoted(match[2])
    return row


def _unquoted(cell: str) -> str | None:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", r"\1", cell[1:-1])
    return None if cell in ("?", "<null>") else cell
