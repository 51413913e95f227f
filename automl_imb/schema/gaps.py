"""Notices when much more of a column is missing, unknown or out of range than in the training rows."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from automl_imb.errors import listing
from automl_imb.schema.categories import UNKNOWN
from automl_imb.schema.column import Column
from automl_imb.schema.table import Table, parts
from automl_imb.schema.values import PANDAS_GAPS

# Fewer rows than this, or fewer standard errors above the training share, can be chance.
FEWEST_ROWS = 5
STANDARD_ERRORS = 3
# The share of the rows that would have been filled, from which their loss is worth a warning.
MUCH = 0.1
# The share of a number's values outside its training range that suggests another unit.
MOSTLY = 0.5


class GapCount:
    """Counts each column's missing and unknown cells, over one batch or many. Its user may add ``remarks``."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        self.rows = 0
        self.remarks: list[str] = []
        self._missing = Counter[str]()
        self._unknown = Counter[str]()
        self._outside = Counter[str]()
        self._worded: set[str] = set()

    def add(self, table: Table) -> None:
        self.rows += len(table)
        for column, (block, span) in zip(self.columns, parts(self.columns), strict=True):
            if block == "numbers":
                self._add_numbers(column, table.numbers[:, span.start])
            elif block == "codes":
                self._add_codes(column, table.codes[:, span.start])
            elif table.counts is not None:
                self._missing[column.name] += int(np.count_nonzero(table.counts[:, span].getnnz(axis=1) == 0))

    def warnings(self) -> list[str]:
        """A sentence for each column that has lost much, and the first of the remarks."""
        sentences = (warning(column) for column in self.columns for warning in (self._warning, self._range_warning))
        return [sentence for sentence in sentences if sentence] + self.remarks[:1]

    def _add_numbers(self, column: Column, values: np.ndarray) -> None:
        self._missing[column.name] += int(np.count_nonzero(np.isnan(values)))
        if column.span:
            least, greatest = column.span
            self._outside[column.name] += int(np.count_nonzero((values < least) | (values > greatest)))

    def _range_warning(self, column: Column) -> str | None:
        outside = self._outside[column.name]
        if not column.span or outside < max(FEWEST_ROWS, MOSTLY * (self.rows - self._missing[column.name])):
            return None
        least, greatest = column.span
        return (
            f"The column {column.name!r} lies outside its training range, {least:.6g} to {greatest:.6g}, "
            f"in {outside:,} of {self.rows:,} rows. Check that it has the same unit and decimal mark."
        )

    def _add_codes(self, column: Column, codes: np.ndarray) -> None:
        self._missing[column.name] += int(np.count_nonzero(codes == column.gap_code))
        self._unknown[column.name] += int(np.count_nonzero(codes == UNKNOWN))
        if self._missing[column.name] and any((codes == code).any() for code in _gap_like(column).values()):
            self._worded.add(column.name)

    def _warning(self, column: Column) -> str | None:
        missing, unknown = self._missing[column.name], self._unknown[column.name]
        excess = missing + unknown - column.gaps * self.rows
        chance = STANDARD_ERRORS * math.sqrt(self.rows * column.gaps * (1 - column.gaps))
        if missing + unknown < FEWEST_ROWS or excess <= chance:
            return None
        lost_words = list(_gap_like(column)) if missing > unknown and column.name not in self._worded else []
        if not lost_words and excess < MUCH * (1 - column.gaps) * self.rows:
            return None
        what = " or ".join(word for word, count in (("missing", missing), ("unknown", unknown)) if count)
        sentence = (
            f"The column {column.name!r} is {what} in {(missing + unknown) / self.rows:.0%} of the rows "
            f"({missing + unknown:,} of {self.rows:,}), against {column.gaps:.0%} in training."
        )
        if lost_words:
            return f"{sentence} pandas reads its values {listing(lost_words)} as missing; read_table keeps them."
        return f"{sentence} Check that it holds the same things, written in the same way."


def gap_warnings(columns: Sequence[Column], table: Table) -> list[str]:
    """`GapCount.warnings` for one batch."""
    if len(table) < FEWEST_ROWS:
        return []
    gaps = GapCount(columns)
    gaps.add(table)
    return gaps.warnings()


def _gap_like(column: Column) -> dict[str, int]:
    """The codes of a category's values that pandas would read as gaps, if a gap does not stand for them."""
    if column.kind != "category" or column.gap_word is not None:
        return {}
    codes = (column.vocabulary.code(word) for word in sorted(PANDAS_GAPS))
    return {column.words[code]: code for code in codes if code >= 0}
