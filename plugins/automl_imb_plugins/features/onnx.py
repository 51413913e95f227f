"""The feature makers as steps of an ONNX graph. Each function does what its maker's ``transform`` does."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from automl_imb.contract import Columns, Steps, Tensor, hstack, stepped
from automl_imb_plugins.features.dates import calendar_part
from automl_imb_plugins.features.screening import DIFFERENCE, LARGEST, PRODUCT, RATIO, SUM

OPERATIONS = {DIFFERENCE: Tensor.__sub__, RATIO: Tensor.__truediv__, PRODUCT: Tensor.__mul__, SUM: Tensor.__add__}
# The first days of the months from 1700 to 2300, since 1970.
MONTH_STARTS = np.arange("1700-01", "2300-01", dtype="datetime64[M]").astype("datetime64[D]").astype(float)
# Up to here, a double holds every whole number.
LARGEST_KEY = 2.0**53


def arithmetic(maker: Any, columns: Columns) -> Tensor:
    operands = columns.numbers(maker.operands_)
    operations, left, right = maker.formulas_.T
    return _formulas(operations, operands, left, operands, right)


def usual(maker: Any, columns: Columns) -> Tensor:
    quantities, categories, operations, medians = zip(*maker.comparisons_, strict=True)
    places = _places(columns, maker.values_).columns([list(maker.values_).index(name) for name in categories])
    starts = np.cumsum([0, *map(len, medians)])[:-1]
    amounts = hstack([_quantity(columns, names) for names in quantities])
    each = np.arange(len(operations))
    return _formulas(np.array(operations), amounts, each, (places + starts).index_into(np.concatenate(medians)), each)


def categories(maker: Any, columns: Columns) -> Tensor:
    names = list(maker.values_)
    strides = np.zeros((len(names), len(maker.combinations_)))
    for at, combination in enumerate(maker.combinations_):
        sizes = np.cumprod([1.0, *(len(maker.values_[name]) + 2 for name in reversed(combination))])
        if sizes[-1] > LARGEST_KEY:
            raise ValueError(f"{' and '.join(combination)} have too many values together")
        strides[[names.index(name) for name in reversed(combination)], at] = sizes[:-1]
    lookups = [Steps.of_table(at, keys, np.arange(len(keys)), len(keys), 0) for at, keys in enumerate(maker.keys_)]
    found = stepped(_places(columns, maker.values_) @ strides, lookups)
    rows = [(at, row) for at, table in enumerate(maker.tables_) for row in table.astype(float)]
    starts = np.cumsum([0, *(len(row) for _, row in rows)])[:-1]
    return (found.columns([at for at, _ in rows]) + starts).index_into(np.concatenate([row for _, row in rows]))


def dates(maker: Any, columns: Columns) -> Tensor:
    made = []
    for first, second in maker.pairs_:
        in_utc = columns.has_zone(first) and columns.has_zone(second)
        made.append(columns.days(second, in_utc) - columns.days(first, in_utc))
    for name, part in maker.parts_:
        days = columns.days(name)
        edges = np.nextafter(MONTH_STARTS[1:], -np.inf)
        month = stepped(days, [Steps(0, edges, np.arange(len(MONTH_STARTS)), 0)])
        # Within a month, each part is its value on the first day, and then changes by the same amount each day.
        first_day, next_day = calendar_part(MONTH_STARTS, part), calendar_part(MONTH_STARTS + 1, part)
        elapsed = days - days % 1 - month.index_into(MONTH_STARTS)
        made.append(month.index_into(first_day) + elapsed * (next_day - first_day)[0])
    return hstack(made)


def _formulas(operations: np.ndarray, first: Tensor, left: np.ndarray, second: Tensor, right: np.ndarray) -> Tensor:
    """Each operation on a column of ``first`` and one of ``second``. Those of a kind are done in one step."""
    kinds = [(OPERATIONS[kind], operations == kind) for kind in np.unique(operations)]
    made = hstack([operate(first.columns(left[some]), second.columns(right[some])) for operate, some in kinds])
    return made.columns(np.argsort(np.argsort(operations, kind="stable"))).below(LARGEST)


def _quantity(columns: Columns, names: list[str]) -> Tensor:
    first = columns.numbers(names[:1])
    return (first / columns.numbers(names[1:])).below(LARGEST) if names[1:] else first


def _places(columns: Columns, values: Mapping[str, np.ndarray]) -> Tensor:
    """As `positions`, for each of these columns."""
    lookups = []
    for at, (name, known) in enumerate(values.items()):
        keys = known
        if (words := columns.categories(name)) is not None:
            positions = {word: position for position, word in enumerate(words)}
            keys = np.array([positions[word] for word in known], float)
        order = np.argsort(keys)
        lookups.append(Steps.of_table(at, keys[order], order, other=len(known) + 1, missing=len(known)))
    return stepped(columns.numbers(list(values)), lookups)
