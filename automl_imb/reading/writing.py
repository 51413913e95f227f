"""Writes CSV that is safe to open in a spreadsheet."""

from pathlib import Path
from typing import IO

import pandas as pd

from automl_imb.atomic import replacing


def save_csv(frame: pd.DataFrame, path: Path) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8") as stream:
        write_csv(frame, stream)


def write_csv(frame: pd.DataFrame, stream: IO[str], *, header: bool = True) -> None:
    """Write a frame so that a spreadsheet takes none of its text for a formula."""
    safe = frame.copy()
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, _defused(frame.iloc[:, position]))
    names = list(_defused(pd.Series(frame.columns))) if header else False
    safe.to_csv(stream, index=False, header=names, lineterminator="\n")


def _defused(cells: pd.Series) -> pd.Series:
    text = cells.astype("str")
    formula = text.str.match(r"(?s)\s*[=+\-@].|[\t\r]") & ~text.str.fullmatch(r"[+-]?\d*\.?\d+([eE][+-]?\d+)?")
    return text.mask(formula, "'" + text)
