"""How a delimited file is written: its separator, and whether backslashes escape."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from automl_imb.reading.layout import SAMPLE_ROWS, usual_width

# A comma also occurs inside numbers and text, so it loses a tie.
SEPARATORS = "\t;|,"
DECLARED_SEPARATOR = re.compile(rb'"?sep=([\t -~])', re.IGNORECASE)
# The text on each side of the first possible escape that decides what backslashes mean.
EVIDENCE_BYTES = 1 << 17


@dataclass(frozen=True)
class Dialect:
    """``escaped`` is None until the file has shown what its backslashes mean."""

    separator: str
    escaped: bool | None = None

    @property
    def separator_pattern(self) -> bytes:
        return re.escape(self.separator.encode())

    def settled_by(self, text: bytes, width: int) -> Dialect:
        """Take backslashes for escapes if more of the text is then well formed."""
        if self.escaped is not None or (at := self.first_possible_escape(text)) is None:
            return self
        nearby = text[max(at - EVIDENCE_BYTES, 0) : at + EVIDENCE_BYTES]
        masked = replace(self, escaped=True).masked(nearby)
        return replace(self, escaped=self._well_formed_bytes(masked, width) > self._well_formed_bytes(nearby, width))

    def first_possible_escape(self, text: bytes) -> int | None:
        found = b"\\" in text and re.search(rb'\\["%b]' % self.separator_pattern, text)
        return found.start() if found else None

    def masked(self, text: bytes) -> bytes:
        """The text at the same length, with nothing escaped left to be taken for a quote, separator or line end."""
        return re.sub(rb"(?s)\\.", b"__", text) if self.escaped else text

    def keeping_lone_backslashes(self, text: bytes) -> bytes:
        """Double the backslashes that escape nothing, as in C:\\data, which a parser would drop."""
        escape = rb'\\([\\"\r\n%b])?' % self.separator_pattern
        return re.sub(escape, lambda found: found[0] if found[1] else b"\\\\", text)

    def split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.separator, escapechar="\\" if self.escaped else None)

    def _well_formed_bytes(self, text: bytes, width: int) -> int:
        cell = rb'(?:"(?:[^"]++|"")*+"|[^"\r\n%b]*+)' % self.separator_pattern
        row = rb"(?<![^\r\n])%b(?:%b%b){%d}(?![^\r\n])" % (cell, self.separator_pattern, cell, max(width - 1, 0))
        return sum(map(len, re.findall(row, text)))


@dataclass(frozen=True)
class Opening:
    """A file's first rows. ``offsets`` holds where each starts in the text, and where the last ends."""

    dialect: Dialect
    rows: list[list[str]]
    offsets: list[int]


def read_opening(text: bytes) -> Opening:
    """Split the first rows under the dialect that gives them the most even width."""
    declared = DECLARED_SEPARATOR.match(text)
    dialects = [Dialect(each) for each in (declared[1].decode() if declared else SEPARATORS)]
    dialects += [replace(each, escaped=True) for each in dialects if each.first_possible_escape(text) is not None]
    best = max((_split(text, each) for each in dialects), key=_evenness)
    dialect = Dialect(best.dialect.separator).settled_by(text, usual_width(best.rows)[0])
    return best if dialect == best.dialect else _split(text, dialect)


def _split(text: bytes, dialect: Dialect) -> Opening:
    lines: list[str] = []

    def taken() -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(text), "utf-8", "surrogateescape", newline=""):
            lines.append(line)
            yield line

    rows: list[list[str]] = []
    offsets = [0]

    def add(row: list[str]) -> None:
        rows.append(row)
        offsets.append(offsets[-1] + len("".join(lines).encode("utf-8", "surrogateescape")))
        lines.clear()

    try:
        for row in islice(dialect.split(taken()), SAMPLE_ROWS):
            add(row)
    except csv.Error:  # A cell of many kilobytes: the rows up to it are enough to go by.
        add(next(dialect.split([lines[0][: csv.field_size_limit() - 1]])))
    if DECLARED_SEPARATOR.match(text):
        rows[0] = []
    return Opening(dialect, rows, offsets)


def _evenness(opening: Opening) -> tuple[bool, float]:
    width, share = usual_width(opening.rows)
    return width > 1, share
