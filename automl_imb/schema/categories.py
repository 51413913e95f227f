"""Which values of a category or a label are one and the same, at fit and later."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import suppress
from datetime import date, time, timedelta
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from automl_imb.schema.cells import Cells
from automl_imb.schema.dates import parse_date
from automl_imb.schema.durations import parse_seconds
from automl_imb.schema.values import BLANKS, NO_VALUE, TRUTHS, key, tidy

MISSING = -1
UNKNOWN = -2
AMBIGUOUS = -3
# A double holds any whole number of so many digits exactly.
EXACT_DIGITS = 15
GROUPED = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
# Beside its yes and its no, such a column may have values like "unknown".
MOST_OTHER_ANSWERS = 2
# Below this share of a value's rows, another letter case is a slip.
SLIP_SHARE = 0.05
# From this length a word with capitals inside it, such as "iPhone", is a name rather than a code.
NAME_LETTERS = 4
# Spellings whose labels differ with less chance than this are different values, however alike they look.
CHANCE = 1e-6


class Vocabulary:
    """Finds which of the known words a value is: exactly if it can, and else loosely where that is unambiguous."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self._exact = {word: code for code, word in enumerate(words)}

    def code(self, value: Any) -> int:
        """The word's position, or else `MISSING`, `UNKNOWN` or `AMBIGUOUS`."""
        text = tidy(value)
        if text in self._exact:
            return self._exact[text]
        if text in BLANKS:
            return MISSING
        folded = text.casefold()
        if folded in self._by_case:
            return self._by_case[folded]
        exact_number = isinstance(value, float) or sum(map(str.isdigit, text)) <= EXACT_DIGITS
        if exact_number and (number := _number(text)) in self._by_number:
            return self._by_number[number]
        if (truth := _truth(text)) in self._by_truth:
            return self._by_truth[truth]
        if isinstance(value, date | time | timedelta) and (moment := _moment(text)) in self._by_moment:
            return self._by_moment[moment]
        return MISSING if folded in NO_VALUE else UNKNOWN

    def by_number(self, value: Any) -> int | None:
        """The code of the word that is this number, whatever its spelling."""
        return self._by_number.get(_number(tidy(value)))

    @cached_property
    def has_equal_numbers(self) -> bool:
        """Whether two words, such as "1.1" and "1.10", are one number."""
        return AMBIGUOUS in self._by_number.values()

    @cached_property
    def _by_moment(self) -> dict[Any, int]:
        return self._index(_moment)

    @cached_property
    def _by_case(self) -> dict[Any, int]:
        return self._index(str.casefold)

    @cached_property
    def _by_number(self) -> dict[Any, int]:
        return self._index(_number)

    @cached_property
    def _by_truth(self) -> dict[Any, int]:
        index = self._index(_truth)
        others = [word for word in self.words if _truth(word) is None]
        counts_on = any(_number(word) is not None for word in others)
        return index if len(index) == 2 and len(others) <= MOST_OTHER_ANSWERS and not counts_on else {}

    def _index(self, meaning: Callable[[str], Hashable]) -> dict[Any, int]:
        index: dict[Any, int] = {}
        for code, word in enumerate(self.words):
            if (meant := meaning(word)) is not None:
                index[meant] = AMBIGUOUS if meant in index else code
        return index


def find_spellings(cells: Cells, y: np.ndarray | None = None) -> list[Counter[str]]:
    """A column's values in sorted order, each as the rows that have each of its spellings.

    Values that differ only in letter case are one, if that is plainly how the column was typed. So are the
    ways to say yes, and to say no, in a column of nothing else.
    """
    by_key: dict[str, Counter[str]] = {}
    for value, count in zip(cells.distinct, cells.counts.tolist(), strict=True):
        if (text := tidy(value)) not in BLANKS:
            by_key.setdefault(text.casefold(), Counter())[text] += count
    values = [by_key[folded] for folded in sorted(by_key)]
    declared = isinstance(cells.dtype, pd.CategoricalDtype)
    if not declared and len(values) > 2 and _are_yes_and_no(by_key):
        answers = [
            sum((each for each in values if _truth(usual(each)) is truth), Counter[str]()) for truth in (False, True)
        ]
        return sorted(answers, key=lambda spellings: usual(spellings).casefold())
    if all(len(spellings) == 1 for spellings in values):
        return values
    if not declared and _case_is_stray(values) and (y is None or not _case_tells_labels(cells, y)):
        return values
    return [Counter({text: spellings[text]}) for spellings in values for text in sorted(spellings)]


def usual(spellings: Counter[str]) -> str:
    """The commonest spelling."""
    return max(spellings, key=spellings.__getitem__)


def _are_yes_and_no(words: Collection[str]) -> bool:
    # T and F may be codes of their own beside Y or N.
    return {TRUTHS.get(word) for word in words} == {True, False} and not {"t", "f"} & set(words)


def _case_is_stray(values: list[Counter[str]]) -> bool:
    varied = [spellings for spellings in values if len(spellings) > 1]
    if len(values) == 1 or any(_is_code(spellings) for spellings in varied):
        return False
    if len(varied) == len(values) or any(len(_letters(usual(spellings))) > 2 for spellings in varied):
        return True
    if all(_truth(usual(spellings)) is not None or key(usual(spellings)) == "ok" for spellings in varied):
        return True
    slips = sum(spellings.total() - max(spellings.values()) for spellings in varied)
    return slips <= max(SLIP_SHARE * sum(spellings.total() for spellings in varied), 1)


def _is_code(spellings: Counter[str]) -> bool:
    """Whether the letter case looks meant, as in "AA" and "Aa", or "mW" and "MW"."""
    commonest = usual(spellings)
    letters = _letters(commonest)
    if len(letters) > 1 and len(set(letters)) == 1:
        return True
    odd = [text for text in spellings if text not in (text.lower(), text.upper(), text.capitalize(), text.title())]
    return bool(odd) and (len(letters) < NAME_LETTERS or len(odd) > 1)


def _case_tells_labels(cells: Cells, y: np.ndarray) -> bool:
    """Whether the spellings of one value differ in their labels, by a chi-squared test."""
    spellings = cells.spread(np.array([tidy(value) for value in cells.distinct], object), "")
    rows = pd.DataFrame({"spelling": spellings, "class": y}).value_counts().unstack(fill_value=0)
    statistic = freedom = 0.0
    for _, table in rows[rows.index.str.casefold().duplicated(keep=False)].groupby(str.casefold):
        seen = table.to_numpy()
        expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
        # The added one keeps a few rows of a rare class from passing for evidence.
        statistic += ((seen - expected) ** 2 / (expected + 1)).sum()
        freedom += (len(seen) - 1) * (seen.any(axis=0).sum() - 1)
    return bool(freedom and chdtrc(freedom, statistic) < CHANCE)


def _letters(text: str) -> list[str]:
    return [character for character in text.casefold() if character.isalpha()]


def _number(text: str) -> float | None:
    with suppress(ValueError):
        digits = text.replace(",", "" if GROUPED.fullmatch(text) else ".")
        if "_" not in text and (number := float(digits)) == number:
            return number
    return None


def _moment(text: str) -> tuple[str, float] | None:
    """The time of day, duration or date that the text is, if it is one and has one reading."""
    if (seconds := parse_seconds(text.casefold())) is not None:
        return "seconds", seconds
    stamp = parse_date(text)
    return ("date", stamp.day_first) if stamp.day_first == stamp.month_first else None


def _truth(text: str) -> bool | None:
    return TRUTHS.get(text.casefold())
