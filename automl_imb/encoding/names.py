"""Names that a person can read for the columns of a feature view."""

from collections.abc import Sequence

from automl_imb.encoding.encoder import Encoder
from automl_imb.encoding.views import UNENCODED, View
from automl_imb.schema.column import Column

# What `assemble` makes of a column of each kind that ends up among the numbers.
PARTS = {"number": [""], "clock": [": weekday", ": hour"], "date": [": weekday", ": hour", ": day", ": day of year"]}


def feature_names(columns: Sequence[Column], encoder: Encoder, view: View) -> list[str]:
    """A name for each column that ``view`` gives. A number that is only rescaled keeps the user's name."""
    categories = [column for column in columns if column.kind == "category"]
    numbers = _number_names(columns, categories, encoder)
    numbers += [f"text component {at + 1}" for at in range(view.width_ - len(numbers))]
    if view.name in UNENCODED:
        return numbers + [categories[at].name for at in encoder.narrow_]
    flags = [f"{numbers[at]} is missing" for at in view.flagged_]
    for at in encoder.narrow_:
        column = categories[at]
        words = [column.words[code] if code >= 0 else "missing" for code in encoder.values_[at]]
        flags += [f"{column.name} is {word}" for word in (words[1:] if len(words) == 2 else words)]
    if view.name != "projected":
        return numbers + flags
    whitened = [f"whitened number {at + 1}" for at in range(view.axes_.shape[1])]
    discriminants = [f"discriminant {at + 1}" for at in range(view.discriminants_.shape[1])]
    return numbers + flags + whitened + discriminants + [f"{name} again" for name in discriminants]


def _number_names(columns: Sequence[Column], categories: Sequence[Column], encoder: Encoder) -> list[str]:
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
