"""From what a user passes to `fit` to the rows that the search works on."""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from automl_imb.errors import InputError, listing
from automl_imb.schema import screening
from automl_imb.schema.cells import BLANKS, UNSTATED, Spelling, key
from automl_imb.schema.columns import Cells, Column, require
from automl_imb.schema.labels import Classes, find_classes
from automl_imb.schema.schema import DENSE_COLUMNS, Schema, as_frame, default_names, find_column
from automl_imb.schema.table import Table, assemble, sparse_table


@dataclass(frozen=True)
class Dataset:
    """The usable rows. ``kept`` marks them among the user's, and ``y`` holds positions in ``classes``.

    ``groups`` joins the rows that must share a fold: those of one of the user's groups, and copies of one row.
    """

    table: Table
    y: np.ndarray
    classes: Classes
    schema: Schema
    kept: np.ndarray
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    weights: np.ndarray | None = None
    user_groups: np.ndarray | None = None

    def fingerprint(self) -> str:
        """Changes with any value that the search can see."""
        digest = hashlib.sha256(repr((self.schema.columns, self.classes.labels.tolist())).encode())
        counts = self.table.counts
        parts = [self.table.numbers, self.table.codes, self.y, self.groups, self.time, self.weights]
        for part in parts + ([] if counts is None else [counts.data, counts.indices, counts.indptr]):
            digest.update(b"-" if part is None else np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        return digest.hexdigest()[:32]


def prepare(
    X: Any,
    y: Any,
    notes: list[str],
    *,
    groups: Any = None,
    time: Any = None,
    weights: Any = None,
    pos_label: Any = None,
    drop: Any = None,
    keep: Any = None,
    spelling: Spelling = UNSTATED,
) -> Dataset:
    """Read the labels and the columns, set aside what cannot be used, and say so in ``notes``.

    Each of ``groups``, ``time`` and ``weights`` is a value a row, or the name of a column of ``X``.
    """
    wide = sparse.issparse(X) and X.shape[1] > DENSE_COLUMNS
    frame = pd.DataFrame(index=range(X.shape[0])) if wide else as_frame(X)
    classes, codes = find_classes(y, pos_label, notes)
    if len(codes) != len(frame):
        raise InputError(f"X has {len(frame):,} rows but y has {len(codes):,}. Pass one label a row.")
    kept = codes >= 0
    if not kept.all():
        notes.append(f"Set aside {(~kept).sum():,} rows that have no label.")
    row_weights = read_weights(weights, frame, kept, spelling)
    if row_weights is not None and not row_weights.all():
        notes.append(f"Set aside {(row_weights == 0).sum():,} rows whose weight is zero.")
        kept[np.flatnonzero(kept)[row_weights == 0]] = False
        row_weights = row_weights[row_weights > 0]
        if len(emptied := np.setdiff1d(np.arange(len(classes)), codes[kept])):
            raise InputError(f"Every row of class {listing(classes.labels[emptied])} has a weight of zero.")
    codes = codes[kept]
    group_codes, order = read_groups(groups, frame, kept), _read_time(time, frame, kept, spelling)
    if wide:
        schema = Schema([], default_names(X.shape[1]), spelling)
        table = sparse_table(schema.transform(X).counts[kept])  # type: ignore[index]
        return Dataset(table, codes, classes, schema, kept, group_codes, order, row_weights, group_codes)

    cells = Cells(frame if kept.all() else frame[kept], spelling)
    wanted = _named(keep, frame)
    dropped = _named(drop, frame) | {find_column(each, frame) for each in (groups, weights) if isinstance(each, str)}
    columns = [cells.infer(name) for name in frame.columns if name not in dropped]
    if isinstance(time, str) and (name := find_column(time, frame)) not in wanted:
        # Later rows lie outside the dates trained on, so only what recurs is of use.
        columns = [
            replace(each, kind="clock") if each.name == name else each
            for each in columns
            if each.name != name or each.kind == "date"
        ]
    values = {column.name: cells.read(column) for column in columns}
    notes.extend(cells.notes)
    columns = _screen(columns, values, codes, classes, wanted, notes)
    copies = screening.find_copies((values[column.name] for column in columns), codes)
    if copies is not None:
        notes.append(f"{len(copies) - len(np.unique(copies)):,} rows are copies of others; copies share a fold.")
    schema = Schema(columns, list(frame.columns), cells.spelling)
    joined = group_codes if copies is None else _joined(copies, group_codes)
    return Dataset(assemble(columns, values), codes, classes, schema, kept, joined, order, row_weights, group_codes)


def read_weights(source: Any, frame: pd.DataFrame, kept: np.ndarray, spelling: Spelling) -> np.ndarray | None:
    if source is None:
        return None
    cells = _per_row(source, frame, kept, "sample_weight")
    weights = Cells(cells.to_frame(), spelling).read(Column(cells.name, "number"))
    require(cells, weights >= 0, "a weight of zero or more")
    if not weights.any():
        raise InputError("Every sample weight is zero. At least one must be positive.")
    return weights


def read_groups(source: Any, frame: pd.DataFrame, kept: np.ndarray) -> np.ndarray | None:
    if source is None:
        return None
    cells = _per_row(source, frame, kept, "groups")
    codes, distinct = pd.factorize(cells)
    keys = np.array([*map(key, distinct), ""], dtype=object)
    require(cells, ~np.isin(keys, BLANKS)[codes], "a group")
    return pd.factorize(keys)[0][codes]


def _read_time(source: Any, frame: pd.DataFrame, kept: np.ndarray, spelling: Spelling) -> np.ndarray | None:
    if source is None:
        return None
    stamps = _per_row(source, frame, kept, "time")
    if isinstance(stamps.dtype, pd.PeriodDtype):
        stamps = stamps.dt.to_timestamp()
    elif stamps.dtype.kind == "O":
        stamps = stamps.astype("str").str.replace(r"^(\d{4}-\d\d)$", r"\1-01", regex=True)
    cells = Cells(stamps.to_frame(), spelling)
    order = cells.read(Column(stamps.name, "number" if cells.infer(stamps.name).kind == "number" else "date"))
    require(stamps, ~np.isnan(order), "a time")
    return order


def _per_row(source: Any, frame: pd.DataFrame, kept: np.ndarray, role: str) -> pd.Series:
    if isinstance(source, str):
        return frame[find_column(source, frame)][kept]
    values = source.array if isinstance(source, pd.Series | pd.Index) else np.asarray(source)
    if values.shape != (len(frame),):
        raise InputError(
            f"{role} has the shape {values.shape}, but it needs one value for each of {len(frame):,} rows."
        )
    return pd.Series(values, frame.index, name=role)[kept]


def _named(names: Iterable[object] | str | None, frame: pd.DataFrame) -> set[str]:
    return {
        find_column(name, frame) for name in ([] if names is None else [names] if isinstance(names, str) else names)
    }


def _screen(
    columns: list[Column],
    values: dict[str, np.ndarray],
    y: np.ndarray,
    classes: Classes,
    wanted: Collection[str],
    notes: list[str],
) -> list[Column]:
    used, constant, found = [], [], []
    for column in columns:
        name, cells = column.name, values[column.name]
        if screening.is_constant(cells):
            constant.append(name)
        elif name not in wanted and (
            why := screening.why_label(column, cells, y) or screening.why_id(column, cells, y)
        ):
            found.append(f"Left out {name!r}: {why}. To use it, name it in --keep (keep=).")
        else:
            used.append(column)
    if constant:
        found.append(f"Left out columns that never vary: {listing(constant, 10)}.")
    if not used:
        raise InputError(" ".join(["No column is left to learn from.", *found]))
    positive = y == classes.positive
    if strong := [each.name for each in used if screening.separates(each, values[each.name], positive)]:
        found.append(
            f"Kept {listing(strong, 10)}, which alone can tell the classes apart almost perfectly. "
            "Check that this is known before the label is."
        )
    notes.extend(found)
    return used


def _joined(first: np.ndarray, second: np.ndarray | None) -> np.ndarray:
    """Groups in which rows are together if either grouping has them together."""
    first = pd.factorize(first)[0]
    if second is None:
        return first
    nodes = first.max() + second.max() + 2
    links = sparse.coo_matrix((np.ones(len(first), bool), (first, first.max() + 1 + second)), shape=(nodes, nodes))
    return connected_components(links, directed=False)[1][first]
