"""Names that a person can read for the columns of a feature view."""

from collections.abc import Sequence

import numpy as np

from automl_imb.encoding.encoder import Encoder
from automl_imb.encoding.made import MadeColumns
from automl_imb.encoding.views import UNENCODED, View
from automl_imb.schema.column import Column

# What `assemble` makes of a column of each kind that ends up among the numbers.
PARTS = {"number": [""], "clock": [": weekday", ": hour"], "date": [": weekday", ": hour", ": day", ": day of year"]}


def feature_names(columns: Sequence[Column], encoder: Encoder, makers: Sequence[MadeColumns], view: View) -> list[str]:
    """A name for each column that ``view`` gives. A number that is only rescaled keeps the user's name."""
    numbers = _number_names(columns, encoder)
    made = [name for each in makers for name in _number_names(each.columns, each.encoder_)]
    numbers += [f"text component {at + 1}" for at in range(view.width_ - len(numbers) - len(made))]
    numbers += made
    narrow = _narrow(columns, encoder) + [pair for each in makers for pair in _narrow(each.columns, each.encoder_)]
    if view.name in UNENCODED:
        return numbers + [column.name for column, _ in narrow]
    flags = [f"{numbers[at]} is missing" for at in view.flagged_]
    for column, codes in narrow:
        words = [column.words[code] if code >= 0 else "missing" for code in codes]
        flags += [f"{column.name} is {word}" for word in (words[1:] if len(words) == 2 else words)]
    if view.name != "projected":
        return numbers + flags
    whitened = [f"whitened number {at + 1}" for at in range(view.axes_.shape[1])]
    discriminants = [f"discriminant {at + 1}" for at in range(view.discriminants_.shape[1])]
    return numbers + flags + whitened + discriminants + [f"{name} again" for name in discriminants]


def _categories(columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if column.kind == "category"]


def _narrow(columns: Sequence[Column], encoder: Encoder) -> list[tuple[Column, np.ndarray]]:
    """The categories that stay codes, each with the codes that it had in training."""
    categories = _categories(columns)
    return [(categories[at], encoder.values_[at]) for at in encoder.narrow_]


def _number_names(columns: Sequence[Column], encoder: Encoder) -> list[str]:
    categories = _categories(columns)
    names = []
    for column in columns:
        names += [column.name + part for part in PARTS.get(column.kind, ())]
        names += [f"{column.name} is {word}" for word in column.flagged]
    for at, shares in encoder.shares_.items():
        classes = range(shares.shape[1]) if shares.shape[1] > 1 else [1]
        names += [f"{categories[at].name}: share of class {code}" for code in classes]
    names += [f"{categories[at].name}: frequency" for at in encoder.shares_]
    for usual in encoder.usual_:
        category = categories[int(usual["category"])].name
        names += [f"{category}: deviation {at + 1} from its usual numbers" for at in range(len(usual["axes"]))]
    return names
