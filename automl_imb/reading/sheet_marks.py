"""Looks in an xlsx file's sheets for two things that make cells seem empty: merging, and formulas with no result."""

import io
import re
import zipfile
from dataclasses import dataclass

from automl_imb.reading.sheet_gaps import SHEET_MEMBER

# A formula whose result is text may rightly have an empty one.
UNCOMPUTED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^<]*</f>(<v ?/>|<v></v>)?</c>')


@dataclass(frozen=True)
class SheetMarks:
    may_merge: bool
    has_uncomputed: bool


def find_marks(content: bytes) -> SheetMarks:
    """The workbook library is slow to list merged cells, so it is asked only if there may be some."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return SheetMarks(may_merge=True, has_uncomputed=False)
    may_merge = has_uncomputed = False
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for text in map(archive.read, filter(SHEET_MEMBER.fullmatch, archive.namelist())):
            may_merge |= b"mergeCell " in text
            has_uncomputed |= b"</f>" in text and UNCOMPUTED.search(text) is not None
    return SheetMarks(may_merge, has_uncomputed)
