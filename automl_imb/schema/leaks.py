"""Finds columns that give the label away, by how well each alone predicts labels that it has not been shown."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtr

from automl_imb.contract import thin
from automl_imb.schema.column import Column
from automl_imb.schema.text import count_words

FEWEST_ROWS = 30
FEWEST_EMPTY = 10
SAMPLE_ROWS = 40_000
TEXT_ROWS = 2000
GLIMPSE_ROWS = 100
# A number with more values than this is a measurement, of which only the commonest value can be a code.
FEW_VALUES = 12
# A restated label may be wrong about this share of a class, if the class is large enough to show that.
SLIPS = 0.05
LARGE_CLASS = 60
# It may be wrong about more of a rare class, if that is next to nothing of the table.
RARE_SLIPS = 0.12
TABLE_SLIPS = 0.002
# A column is pointed out if it is wrong about less than these shares of the class and of the table.
SUSPICIOUS_SLIPS = 0.4
SUSPICIOUS_TABLE_SLIPS = 0.03
NEARLY_PERFECT_AUC = 0.99
# A column belongs to one class if it is filled in for this share of it, and for the others by exception only.
OWNED_SHARE = 0.25
CHANCE = 1e-6


@dataclass(frozen=True)
class Finding:
    """``restates`` is false where the column may simply be a very good measurement."""

    reason: str
    restates: bool


class LeakSearch:
    """Tries columns against the labels ``y`` of the ``rows`` that are not copies."""

    def __init__(self, y: np.ndarray, rows: np.ndarray, positive: int) -> None:
        self.positive = positive
        self.rows = rows[thin(y[rows], SAMPLE_ROWS, seed=0)]
        self.y = y[self.rows]
        self.sizes = np.bincount(y[rows])
        self.sampled = np.bincount(self.y)
        self.weights = self.sizes / self.sampled
        by_class = (np.flatnonzero(self.y == code) for code in range(len(self.sizes)))
        self._glimpses = [each[:: len(each) // GLIMPSE_ROWS + 1] for each in by_class]

    def examine(self, column: Column, values: np.ndarray, flags: np.ndarray | None) -> Finding | None:
        """``values`` and ``flags`` are what the parser read from the column."""
        if len(self.y) < FEWEST_ROWS:
            return None
        values = values[self.rows]
        if reason := self._why_restated(column, values, flags):
            return Finding(reason, restates=True)
        if self._is_suspicious(column, values):
            return Finding("alone it can tell the classes apart almost perfectly", restates=False)
        return None

    def _why_restated(self, column: Column, values: np.ndarray, flags: np.ndarray | None) -> str | None:
        empty = column.is_empty(values)
        if empty.any() and self._belongs_to_one_class(~empty):
            return "it is filled in for one class only"
        if empty.sum() >= FEWEST_EMPTY and self._restates(empty.astype(int)):
            return "whether it is empty gives the label away"
        if flags is not None and any(self._restates(flag[self.rows].astype(int)) for flag in flags.T):
            return "a word among its values gives the label away"
        if column.kind != "category" and self._varies_in_every_class(values):
            return None
        codes = pd.factorize(values)[0] + 1
        if codes.max() <= FEW_VALUES:
            return "it is the label under another coding" if self._restates(codes) else None
        if self._restates((codes > 0).astype(int) + (codes == np.bincount(codes)[1:].argmax() + 1)):
            return "whether it has its commonest value gives the label away"
        if column.kind == "category" and self._restates(_with_singles_joined(codes)):
            return "it is the label under another coding (if it marks rows that belong together, pass it as the group)"
        return None

    def _is_suspicious(self, column: Column, values: np.ndarray) -> bool:
        if column.kind == "text" and self._text_separates(values):
            return True
        if column.kind in ("number", "date") and separates(values, self.y == self.positive):
            return True
        if column.kind != "category" and self._varies_in_every_class(values):
            return False
        errors = self._errors(_with_singles_joined(pd.factorize(values)[0] + 1))[self.positive]
        return bool(
            errors
            < min(SUSPICIOUS_SLIPS * self._smaller_sides[self.positive], SUSPICIOUS_TABLE_SLIPS * self.sizes.sum())
        )

    @property
    def _smaller_sides(self) -> np.ndarray:
        return np.minimum(self.sizes, self.sizes.sum() - self.sizes)

    def _varies_in_every_class(self, values: np.ndarray) -> bool:
        """A quick sign that no one value stands for a class, which spares counting the values."""
        return all(len(pd.unique(values[rows])) > len(rows) / 2 > FEW_VALUES for rows in self._glimpses)

    def _errors(self, codes: np.ndarray) -> np.ndarray:
        """The rows wrongly put into or left out of each class, if a row is judged by the others with its code."""
        classes = len(self.sizes)
        table = np.bincount(codes * classes + self.y, minlength=(codes.max() + 1) * classes).reshape(-1, classes)
        code, actual = np.nonzero(table)
        others = table[code] * self.weights
        others[np.arange(len(code)), actual] -= self.weights[actual]
        # A tie, as for a code that no other row has, goes to the commoner class.
        guessed = (others + 1e-3 * self.sizes / self.sizes.sum()).argmax(axis=1)
        wrong = table[code, actual] * self.weights[actual] * (guessed != actual)
        return np.bincount(actual, wrong, classes) + np.bincount(guessed, wrong, classes)

    def _restates(self, codes: np.ndarray) -> bool:
        """Whether these codes stand for the positive class, or for most of the table's classes."""
        sides = self._smaller_sides
        allowed = np.maximum(
            SLIPS * sides * (sides >= LARGE_CLASS), np.minimum(RARE_SLIPS * sides, TABLE_SLIPS * self.sizes.sum())
        )
        matched = self._errors(codes) <= allowed
        if len(sides) == 2:
            return bool(matched.all())
        return bool(matched.mean() > 0.5 or (matched & (sides >= LARGE_CLASS))[self.positive])

    def _belongs_to_one_class(self, filled: np.ndarray) -> bool:
        counts = np.bincount(self.y[filled], minlength=len(self.sizes))
        shares = counts / self.sampled
        owner = shares.argmax()
        strays = counts.sum() - counts[owner]
        others = 1 - self.sampled[owner] / len(self.y)
        rows = counts * self.weights
        exceptions = rows.sum() - rows[owner] <= SLIPS * min(rows[owner], shares[owner] * self._smaller_sides[owner])
        return bool(shares[owner] >= OWNED_SHARE and exceptions and bdtr(strays, counts.sum(), others) < CHANCE)

    def _text_separates(self, texts: np.ndarray) -> bool:
        """By naive Bayes, learnt from every second row and tried on the rest."""
        rows = thin(self.y, TEXT_ROWS, seed=0)
        counts = count_words(texts[rows].tolist(), any_script=True).sign()
        positive = self.y[rows] == self.positive
        inside, outside = (np.ravel(counts[::2][side[::2]].sum(axis=0)) + 0.1 for side in (positive, ~positive))
        evidence = np.log(inside / inside.sum()) - np.log(outside / outside.sum())
        return separates(counts[1::2] @ evidence, positive[1::2])


def separates(values: np.ndarray, positive: np.ndarray) -> bool:
    """Whether some numbers alone rank the positive rows nearly perfectly."""
    sides = (values[rows] for rows in (positive, ~positive))
    inside, outside = (np.sort(side[:: len(side) // SAMPLE_ROWS + 1]) for side in sides)
    inside, outside = inside[~np.isnan(inside)], outside[~np.isnan(outside)]
    if min(len(inside), len(outside)) < 5:
        return False
    below = np.searchsorted(outside, inside, "left") + np.searchsorted(outside, inside, "right")
    auc = below.mean() / (2 * len(outside))
    return bool(max(auc, 1 - auc) > NEARLY_PERFECT_AUC)


def _with_singles_joined(codes: np.ndarray) -> np.ndarray:
    """One code for all the values that occur once, since having a value of its own can give a row away too."""
    return np.where(np.bincount(codes)[codes] == 1, codes.max() + 1, codes)
