"""Reads the label column: which rows have a label, which classes there are, and which one is positive."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from automl_imb.errors import InputError, listing, unknown
from automl_imb.limits import LIMITS
from automl_imb.schema.cells import BLANKS, NO_VALUE, key


@dataclass(frozen=True)
class Classes:
    """The labels in sorted order, and the position of the one that matters."""

    labels: np.ndarray
    positive: int

    def __len__(self) -> int:
        return len(self.labels)

    def index(self, label: Any) -> int:
        if (code := self._code(label)) is None:
            raise unknown("class", label, self.labels)
        return code

    def encode(self, y: Any) -> np.ndarray:
        """Each row's class by position, or -1 for a row with no label."""
        codes, distinct = pd.factorize(as_series(y))
        blanks = BLANKS if self.labels.dtype.kind in "OU" else NO_VALUE
        found = [-1 if key(each) in blanks and self._code(each) is None else self.index(each) for each in distinct]
        return np.array([*found, -1])[codes]

    def _code(self, label: Any) -> int | None:
        for spelt in (str, key, _number):
            for code, each in enumerate(self.labels):
                if spelt(each) == spelt(label):
                    return code
        return None


def as_series(y: Any) -> pd.Series:
    if y is None:
        raise InputError("AutoImbClassifier requires y to be passed, but the target y is None.")
    if isinstance(y, pd.Series):
        return y
    # NumPy would turn the NaN in a list of words into the word "nan".
    mixed = isinstance(y, list) and any(isinstance(each, str) for each in y)
    return pd.Series(column_or_1d(np.asarray(y, dtype=object if mixed else None), warn=True), name="y")


def find_classes(y: Any, pos_label: Any, notes: list[str]) -> tuple[Classes, np.ndarray]:
    """The classes of ``y``, and what `Classes.encode` gives for it."""
    series = as_series(y)
    counts = series.astype(object).value_counts() if series.dtype == "category" else series.value_counts()
    if series.dtype.kind == "f" and not all(float(each).is_integer() for each in counts.index):
        raise _continuous(series, len(counts))
    if len(counts) > 10 * LIMITS["classes"]:
        raise _too_many(series, len(counts))
    spellings: dict[str, list[Any]] = {}
    for label in counts.index.tolist():
        if key(label) not in BLANKS:
            spellings.setdefault(key(label), []).append(label)
    labels = [each[0].strip() if isinstance(each[0], str) else each[0] for each in spellings.values()]
    notes.extend(f"Took {listing(each)} to be one class." for each in spellings.values() if len(each) > 1)
    if len(labels) > LIMITS["classes"]:
        raise _too_many(series, len(labels))
    if len(labels) < 2:
        found = f"only one class, {labels[0]!r}" if labels else "no labels"
        raise InputError(f"The target {series.name!r} has {found}. Add rows of a second class, or pick another column.")
    values = np.array(labels) if len({type(label) for label in labels}) == 1 else np.array([*map(str, labels)])
    values = np.sort(values)
    if values.dtype.kind == "U":
        values = values.astype(object)
    codes = Classes(values, 0).encode(series)
    sizes = np.bincount(codes[codes >= 0])
    rarest = len(sizes) - 1 - int(sizes[::-1].argmin())
    return Classes(values, rarest if pos_label is None else Classes(values, 0).index(pos_label)), codes


def typed_labels(cells: pd.Series) -> pd.Series:
    """A file's label column as numbers, if that is what its text holds."""
    codes, distinct = pd.factorize(cells)
    numbers = [np.nan if key(each) in NO_VALUE else _number(each) for each in distinct]
    if cells.dtype.kind == "b" or not all(isinstance(each, float) for each in numbers):
        return cells
    values = pd.Series(np.array([*numbers, np.nan])[codes], cells.index, name=cells.name)
    if values.nunique() < 2:
        return cells
    return values.astype("Int64") if (values.dropna() % 1 == 0).all() and values.abs().max() < 2**53 else values


def _number(label: Any) -> float | str:
    try:
        return float(label.replace(",", ".") if isinstance(label, str) else label)
    except (TypeError, ValueError):
        return key(label)


def _continuous(y: pd.Series, distinct: int) -> InputError:
    return InputError(
        f"The target {y.name!r} is continuous: its {distinct:,} values are not all whole numbers. "
        "Cut it into classes, or pick the column that holds them."
    )


def _too_many(y: pd.Series, distinct: int) -> InputError:
    return InputError(
        f"The target {y.name!r} has {distinct:,} distinct values, so it looks continuous or like an id; the limit is "
        f"{LIMITS['classes']} classes. Group its values into classes, or pick the column that holds them."
    )
