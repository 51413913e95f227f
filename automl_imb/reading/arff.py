"""Weka's ARFF and KEEL's variant of it, for which no library reads every published file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd

from automl_imb.errors import InputError, listing
from automl_imb.limits import check_shape
from automl_imb.reading.arff_values import Attribute, typed_column

# A quote opens a value only at its start, so that O'Brien needs none.
QUOTED = r"""(?<![^\s,{])(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{\[]+)\s*(\S.*)", re.IGNORECASE)
ROLE = re.compile(r"@(input|output)s?\b(.*)", re.IGNORECASE)
BEFORE_COMMENT = re.compile(rf"(?:{QUOTED}|[^%])*+")
BEFORE_SPACED_COMMENT = re.compile(rf"(?:{QUOTED}|[^%]|(?<=\S)%)*+")
WEIGHT = re.compile(r"(?<=[\s,}])\{\s*([^\s{},'\"]+)\s*\}$")
# Weka also separates values by tabs and spaces, but KEEL leaves values with spaces unquoted. So each is tried in turn.
SEPARATORS = (",", r"\s*,\s*|\s*\t\s*", r"\s*,\s*|\s+")
ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
MISSING = ("?", "<null>")
WEIGHT_COLUMN = "instance weight"

Cells = list[str | None]


@dataclass
class Declarations:
    """What the lines above @data say. ``percent_is_text`` is set if nominal values such as 5% have no quotes."""

    attributes: dict[str, Attribute] = field(default_factory=dict)
    roles: dict[str, list[str]] = field(default_factory=dict)
    percent_is_text: bool = False


def is_arff(start: bytes) -> bool:
    return re.match(rb"(?:\s|%[^\r\n]*+)*+@(relation|attribute)\b", start, re.IGNORECASE) is not None


def read_arff(text: str, notes: list[str]) -> pd.DataFrame:
    """The rows, with the declared types.

    Under the prefix ``automl_imb.``, ``attrs`` may name the ``outputs``, the ``target`` if there is one output, the
    ``unused`` attributes that are no inputs, and the column of each row's ``weight``.
    """
    numbered = enumerate((line.strip() for line in re.split(r"\r\n?|\n", text)), 1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    declared = _declarations(lines)
    attributes = list(declared.attributes.values())
    rows, weights = _rows(lines, declared)
    index = pd.Index(list(rows), dtype=int, name="line")
    cells = pd.DataFrame(list(rows.values()), index, list(declared.attributes), dtype="str")
    frame = pd.DataFrame({each.name: typed_column(each, cells[each.name], notes) for each in attributes})
    frame.attrs = {f"automl_imb.{role}": names for role, names in _roles(declared, notes).items()}
    if weights:
        name = WEIGHT_COLUMN
        while name in frame:
            name += "_"
        given = pd.Series(weights, dtype="str").reindex(index, fill_value="1")
        frame.insert(0, name, typed_column(Attribute(name, "numeric"), given, notes).astype(float))
        frame.attrs["automl_imb.weight"] = name
    return frame


def _declarations(lines: Iterator[tuple[int, str]]) -> Declarations:
    declared = Declarations()
    for number, written in lines:
        line = _uncommented(written, percent_is_text=False)
        if "{" in line and not line.endswith("}"):
            line = _uncommented(written, percent_is_text=True)
            declared.percent_is_text |= "%" in line
        if line.lower().startswith("@data"):
            if declared.attributes:
                return declared
            break
        if role := ROLE.match(line):
            names = [_unquoted(name) or "" for name in _split(role[2]) if name.strip()]
            declared.roles.setdefault(role[1].lower(), []).extend(names)
        elif not line.lower().startswith("@relation"):
            attribute = _attribute(line, number)
            if attribute.name in declared.attributes:
                raise InputError(f"Line {number} declares the attribute {attribute.name!r} a second time.")
            declared.attributes[attribute.name] = attribute
    raise InputError("The file needs @attribute lines and then an @data line.")


def _attribute(line: str, number: int) -> Attribute:
    if match := ATTRIBUTE.fullmatch(line):
        name = _unquoted(match[1]) or match[1]
        kind = match[2].lower()
        if kind.startswith("{"):
            listed = match[2][1:].removesuffix("}").strip()
            values = _split(listed, SEPARATORS[1] if "," in listed else SEPARATORS[2])
            return Attribute(name, "nominal", [value for value in map(_unquoted, values) if value is not None])
        if kind.startswith(("numeric", "real", "integer")):
            return Attribute(name, "numeric")
        if kind.startswith("string"):
            return Attribute(name, "string")
        if kind.startswith("date"):
            return Attribute(name, "date", date_format=_unquoted(match[2].partition(match[2].split()[0])[2]) or None)
    raise InputError(f"Line {number} should declare a numeric, nominal, string or date attribute, or be @data.")


def _roles(declared: Declarations, notes: list[str]) -> dict[str, str | list[str]]:
    spellings = {name.casefold(): name for name in declared.attributes} | {name: name for name in declared.attributes}
    roles = {}
    for role, written in declared.roles.items():
        # Some files separate the names by spaces.
        names = [word for name in written for word in ([name] if name.casefold() in spellings else name.split())]
        if strangers := [name for name in names if name.casefold() not in spellings]:
            notes.append(f"Ignored the line @{role}s, since no attribute is named {listing(strangers)}.")
        elif names:
            roles[role] = [spellings.get(name) or spellings[name.casefold()] for name in names]
    outputs = roles.get("output", [])
    inputs = roles.get("input", [name for name in declared.attributes if name not in outputs])
    others = [name for name in declared.attributes if name not in inputs]
    if not outputs and len(others) == 1:
        outputs = others
    if len(outputs) == 1:
        return {"outputs": outputs, "target": outputs[0], "unused": [name for name in others if name != outputs[0]]}
    return {"outputs": outputs, "unused": others} if others else {}


def _rows(lines: Iterator[tuple[int, str]], declared: Declarations) -> tuple[dict[int, Cells], dict[int, str]]:
    """The cells of each line, and the weights of those that have one."""
    zeros = [_left_out_value(each) for each in declared.attributes.values()]
    rows: dict[int, Cells] = {}
    weights: dict[int, str] = {}
    for number, written in lines:
        check_shape(len(rows), len(zeros))
        line = _uncommented(written, declared.percent_is_text)
        if line.endswith("}") and (weight := WEIGHT.search(line)):
            weights[number] = weight[1]
            line = line[: weight.start()].rstrip().removesuffix(",")
        rows[number] = _sparse_row(line, zeros, number) if line.startswith("{") else _row(line, len(zeros), number)
    return rows, weights


def _left_out_value(attribute: Attribute) -> str | None:
    """What a sparse row means by leaving the attribute out."""
    return "0" if attribute.kind == "numeric" else next(iter(attribute.categories), None)


def _row(line: str, width: int, number: int) -> Cells:
    for separator in SEPARATORS:
        cells = _split(line, separator)
        if len(cells) == width + 1 and not cells[-1].strip():
            cells.pop()
        if len(cells) == width:
            return [_unquoted(cell) for cell in cells]
        # A short row with commas lacks a value, which splitting at spaces would make up.
        if separator == SEPARATORS[1] and len(_split(line)) > 1:
            break
    raise InputError(f"Line {number} has {len(cells)} values, but {width} attributes are declared.")


def _sparse_row(line: str, zeros: Cells, number: int) -> Cells:
    row = list(zeros)
    for entry in filter(str.strip, _split(line[1:].removesuffix("}"))):
        match = re.fullmatch(r"\s*([0-9]{1,9})\s+(.+)", entry)
        if not match or int(match[1]) >= len(row) or not line.endswith("}"):
            raise InputError(f"Line {number} should hold pairs of an attribute's position and its value, in braces.")
        row[int(match[1])] = _unquoted(match[2])
    return row


def _uncommented(line: str, percent_is_text: bool) -> str:
    if "%" not in line:
        return line
    kept = (BEFORE_SPACED_COMMENT if percent_is_text else BEFORE_COMMENT).match(line)
    return kept[0].rstrip() if kept else line


def _split(line: str, separator: str = ",") -> list[str]:
    """Split at the separators that are not inside quotes."""
    if "'" not in line and '"' not in line:
        return line.split(",") if separator == "," else re.split(separator, line)
    cells = []
    start = 0
    for match in re.finditer(f"{QUOTED}|({separator})", line):
        if match[1]:
            cells.append(line[start : match.start()])
            start = match.end()
    return [*cells, line[start:]]


def _unquoted(cell: str) -> str | None:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), cell[1:-1])
    return None if cell in MISSING else cell
