"""From what a user passes to `fit` to a `Dataset`, accounting for every row and column."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from automl_imb.errors import InputError, listing
from automl_imb.schema.column import NESTED, Column
from automl_imb.schema.dataset import Dataset
from automl_imb.schema.frames import as_frame, check_order, find_column, find_columns_named, has_names, is_label
from automl_imb.schema.inference import asked_types, find_columns
from automl_imb.schema.labels import find_classes, with_rare_positive
from automl_imb.schema.learning import describe_reading, learn
from automl_imb.schema.parser import Parser
from automl_imb.schema.roles import Roles, declared_weights
from automl_imb.schema.schema import Remark, Schema
from automl_imb.schema.screening import screen
from automl_imb.schema.spelling import UNSTATED, Spelling
from automl_imb.schema.table import assemble, sparse_table
from automl_imb.schema.values import tidy

ROLE_REASONS = {"groups": "it holds the groups", "weights": "it holds the weights", "drop": "it was dropped"}
TIME_REASON = "it holds the time"
CLOCK_REASON = "it holds the time, so only what recurs in it, and its gaps to other dates, are used"
ENTITY_REASON = "it names an entity, so its history is used instead"
NESTED_REASON = "it holds lists or records"


def prepare(
    X: Any,
    y: Any,
    notes: list[str],
    *,
    groups: Any = None,
    time: Any = None,
    weights: Any = None,
    pos_label: Any = None,
    types: Mapping[Any, str] | None = None,
    drop: Any = None,
    keep: Any = None,
    entities: Any = None,
    spelling: Spelling = UNSTATED,
) -> Dataset:
    """Read the labels and the columns, set aside what cannot be used, and say so in ``notes``.

    Each of ``groups``, ``time`` and ``weights`` is a value a row, or the name of a column of ``X``.
    """
    check_order(X, y=y, groups=groups, time=time, sample_weight=weights)
    wide = Schema.of_wide(X)
    frame = pd.DataFrame(index=range(X.shape[0])) if wide else as_frame(X)
    notes.extend(frame.attrs.get("automl_imb.notes", ()))
    classes, codes = find_classes(y, pos_label, notes)
    if weights is None and (weights := declared_weights(frame)):
        notes.append(f"Weighted the rows as their file says, by {weights!r}.")
    labelled = Roles.of_labelled(frame, codes, spelling, notes.append)
    roles, row_weights = labelled.weighted(weights, notes.append)
    codes = codes[roles.kept]
    if len(emptied := np.setdiff1d(np.arange(len(classes)), codes)):
        raise InputError(f"Every row of class {listing(classes.labels[emptied])} has a weight of zero.")

    parser = Parser(roles.all_cells(), spelling)
    found, table_spelling = find_columns(parser, asked_types(types, frame), codes)
    time_column = found[find_column(time, frame)] if is_label(time, frame) else None
    order, dated = roles.time(time, time_column)
    user_groups = roles.groups(groups)
    entity_names = _entity_names(entities, frame, time_column, found)
    if wide:
        table = sparse_table(wide.transform(X).counts[roles.kept])  # type: ignore[index]
        return Dataset(table, codes, classes, wide, roles.kept, user_groups, order, row_weights, user_groups, dated)

    wanted = find_columns_named(keep, frame)
    reasons = _not_features(found, frame, {"groups": groups, "weights": weights}, drop, notes)
    reasons = {name: ENTITY_REASON for name in entity_names if name not in wanted} | reasons
    remarks = {}
    if time_column and time_column.name not in wanted | reasons.keys():
        # Later rows lie outside the times trained on, so only what recurs is of use.
        if time_column.kind == "date":
            found[time_column.name] = replace(time_column, kind="clock")
            remarks[time_column.name] = CLOCK_REASON
        else:
            reasons[time_column.name] = TIME_REASON
    columns, values = _read(parser, [column for name, column in found.items() if name not in reasons], notes)
    flags = parser.read_flags(columns)
    screened = screen(columns, values, flags, codes, classes.positive, wanted)
    notes.extend(screened.notes)
    remarks |= screened.suspect | screened.left_out | reasons
    schema = Schema(
        screened.columns,
        list(frame.columns),
        table_spelling,
        has_names(X),
        {name: Remark(found[name].type, reason) for name, reason in remarks.items()},
    )
    joined = user_groups if screened.copies is None else _joined(screened.copies, user_groups)
    shares = screened.original_shares
    if pos_label is None:
        classes = with_rare_positive(classes, codes, row_weights, shares, notes)
    table = assemble(screened.columns, values, flags)
    data = Dataset(table, codes, classes, schema, roles.kept, joined, order, row_weights, user_groups, dated, shares)
    if time_column is None or time_column.kind not in ("number", "date"):
        return data
    ids = {name: _different_ids(found[name], parser) for name in entity_names}
    return replace(data, entities=ids, time_column=learn(parser, time_column, list(found.values()))[0])


def _different_ids(column: Column, parser: Parser) -> set[str]:
    """A category's spellings have already been joined or kept apart."""
    return set(column.words if column.kind == "category" else map(tidy, parser.cells[column.name].distinct))


def _entity_names(
    entities: Any, frame: pd.DataFrame, time_column: Column | None, found: Mapping[str, Column]
) -> tuple[str, ...]:
    """In the table's order."""
    named = find_columns_named(entities, frame)
    if named and (time_column is None or time_column.kind not in ("number", "date")):
        raise InputError(
            "entities needs a time, given as the name of a column of dates or numbers: pass --time (time=)."
        )
    if unfit := [name for name in named if found[name].kind == NESTED or (time_column and name == time_column.name)]:
        raise InputError(f"{listing(unfit)} cannot be an entity. Name a column such as a card's or a customer's id.")
    return tuple(name for name in found if name in named)


def _not_features(
    found: Mapping[str, Column], frame: pd.DataFrame, roles: Mapping[str, Any], drop: Any, notes: list[str]
) -> dict[str, str]:
    """The reason for each column that is no feature, whatever its values."""
    reasons = dict.fromkeys(find_columns_named(drop, frame), ROLE_REASONS["drop"])
    reasons |= {find_column(each, frame): ROLE_REASONS[role] for role, each in roles.items() if is_label(each, frame)}
    if nested := [name for name, column in found.items() if column.kind == NESTED and name not in reasons]:
        notes.append(f"Left out columns of lists or records: {listing(nested, 10)}. Give each part a column to use it.")
    return reasons | dict.fromkeys(nested, NESTED_REASON)


def _read(parser: Parser, found: list[Column], notes: list[str]) -> tuple[list[Column], dict[str, np.ndarray]]:
    columns = []
    values = {}
    for each in found:
        column, values[each.name] = learn(parser, each, found)
        columns.append(column)
        if note := describe_reading(parser, column):
            notes.append(note)
    return columns, values


def _joined(first: np.ndarray, second: np.ndarray | None) -> np.ndarray:
    """Groups in which rows are together if either grouping has them together."""
    first = pd.factorize(first)[0]
    if second is None:
        return first
    nodes = first.max() + second.max() + 2
    links = sparse.coo_matrix((np.ones(len(first), bool), (first, first.max() + 1 + second)), shape=(nodes, nodes))
    return connected_components(links, directed=False)[1][first]
