"""Reads the label column: which rows have a label, which classes there are, and which one is positive."""

import re
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from automl_imb.errors import InputError, listing, unknown
from automl_imb.limits import LIMITS
from automl_imb.schema.categories import MISSING, Vocabulary, find_spellings, usual
from automl_imb.schema.cells import Cells
from automl_imb.schema.values import BLANKS, NO_VALUE, PANDAS_GAPS, TRUTHS, key, tidy, written

# Text that a number can stand for with nothing lost: "1.0", and NumPy's "1.00e+00", but not "007" or "1,000".
UNPADDED_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})([.,](?!\d{3}$)\d+(e[+-]\d\d)?)?")
# A class with more than this share of the rows is not plainly the rare one.
RARE_SHARE = 0.25
NUMERAL = re.compile(r"[+-]?\d+([.,]\d+)?")


@dataclass(frozen=True)
class Classes:
    """The labels in sorted order, and the position of the one that matters."""

    labels: np.ndarray
    positive: int

    def __len__(self) -> int:
        return len(self.labels)

    def index(self, label: Any) -> int:
        if (code := self._vocabulary().code(label)) < 0:
            raise unknown("class", label, self.labels)
        return code

    def encode(self, y: Any) -> np.ndarray:
        """Each row's class by position, or -1 for a row with no label."""
        cells = Cells.of(as_series(y))
        vocabulary = self._vocabulary()
        codes = [vocabulary.code(label) for label in cells.distinct]
        for label, code in zip(cells.distinct, codes, strict=True):
            if code < MISSING:
                raise unknown("class", label, self.labels)
        return cells.spread(np.array(codes, int), MISSING)

    def _vocabulary(self) -> Vocabulary:
        return Vocabulary([tidy(label) for label in self.labels.tolist()])


def as_series(y: Any) -> pd.Series:
    if y is None:
        raise InputError("AutoImbClassifier requires y to be passed, but the target y is None.")
    if isinstance(y, pd.Series):
        return y
    # NumPy would turn the NaN in a list of words into the word "nan".
    mixed = isinstance(y, list | tuple) and any(isinstance(each, str) for each in y)
    return pd.Series(column_or_1d(np.asarray(y, dtype=object if mixed else None), warn=True), name="y")


def find_classes(y: Any, pos_label: Any, notes: list[str]) -> tuple[Classes, np.ndarray]:
    """The classes of ``y``, and what `Classes.encode` gives for it."""
    series = as_series(y)
    cells = Cells.of(series)
    if series.dtype.kind == "f" and not all(label.is_integer() for label in cells.distinct if label == label):
        raise _continuous(series, len(cells.distinct))
    if len(cells.distinct) > 10 * LIMITS["classes"]:
        raise _too_many(series, len(cells.distinct))
    spellings = {usual(each): each for each in find_spellings(cells)}
    words = _without_gaps(list(spellings))
    if len(words) > LIMITS["classes"]:
        raise _too_many(series, len(words))
    notes.extend(f"Took {listing(spellings[word])} to be one class." for word in words if len(spellings[word]) > 1)
    first_written = {tidy(label): label for label in reversed(cells.distinct)}
    labels = _as_array([first_written[word] for word in words])
    if len(labels) < 2:
        found = f"only one class, {labels.tolist()[0]!r}" if words else "no labels"
        raise InputError(f"The target {series.name!r} has {found}. Add rows of a second class, or pick another column.")
    codes = Classes(labels, 0).encode(series)
    sizes = np.bincount(codes[codes >= 0])
    rarest = len(sizes) - 1 - int(sizes[::-1].argmin())
    if doubtful := [word for word in words if word in PANDAS_GAPS]:
        notes.append(f"Took {listing(doubtful)} to be a class. If it means that a row has no label, leave it empty.")
    return Classes(labels, rarest if pos_label is None else Classes(labels, 0).index(pos_label)), codes


def with_rare_positive(
    classes: Classes, y: np.ndarray, weights: np.ndarray | None, original_shares: np.ndarray | None, notes: list[str]
) -> Classes:
    """Where sampling has left no class rare, the positive one is that which is rare by weight or without copies."""
    shares = original_shares if weights is None else np.bincount(y, weights) / weights.sum()
    if shares is None or np.bincount(y).min() <= RARE_SHARE * len(y) or shares.min() > RARE_SHARE:
        return classes
    rarest = int(shares.argmin())
    if rarest != classes.positive:
        how = "without the copies" if weights is None else "by weight"
        notes.append(f"The positive class is {classes.labels.tolist()[rarest]!r}, the rarest {how}. pos_label sets it.")
    return Classes(classes.labels, rarest)


def typed_labels(series: pd.Series) -> pd.Series:
    """A file's label column as numbers, if that is what its text holds and nothing of the text is lost."""
    if series.dtype.kind != "O":
        return series
    cells = Cells.of(series)
    texts = [tidy(label) for label in cells.distinct]
    if not all(UNPADDED_NUMBER.fullmatch(text) or text.casefold() in NO_VALUE for text in texts):
        return series
    numbers = [np.nan if text.casefold() in NO_VALUE else float(text.replace(",", ".")) for text in texts]
    values = pd.Series(cells.spread(numbers), series.index, name=series.name)
    if values.nunique() < 2:
        return series
    return values.astype("Int64") if (values.dropna() % 1 == 0).all() and values.abs().max() < 2**53 else values


def _without_gaps(words: list[str]) -> list[str]:
    """Among numbers, or yes and no, a word such as "NA" is no class."""
    answers = [word for word in words if key(word) not in NO_VALUE - BLANKS]
    plain = all(key(word) in TRUTHS or NUMERAL.fullmatch(word) for word in answers)
    return answers if plain and len(answers) > 1 else words


def _as_array(labels: list[Any]) -> np.ndarray:
    """The labels in sorted order. Booleans and whole numbers keep their type, and anything else is text."""
    if all(isinstance(label, bool | np.bool_) for label in labels):
        return np.sort(np.array(labels, bool))
    if all(isinstance(label, Real | Decimal) and NUMERAL.fullmatch(tidy(label)) and not label % 1 for label in labels):
        floats = all(isinstance(label, float) for label in labels)
        numbers = np.array(labels if floats else [*map(int, labels)])
        if numbers.dtype != object:
            return np.sort(numbers)
    return np.array(sorted(written(label).strip() for label in labels), object)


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
