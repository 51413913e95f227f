"""Sorts each column once and cuts it into bins, for the search for stumps.

Bins end where the value changes, so that a long run of equal values never has to be read row by row. The rows that
hold a column's usual value are neither sorted nor listed: one of them stands for all, in a bin of its own, whose weight
is what the other bins leave over. The work on a column thus falls with its number of values and of unusual rows.
"""

from typing import NamedTuple

import numpy as np

from automl_imb_plugins.classifiers.compiling import compiled

# scikit-learn's trees do not split between values closer than this.
SAME_VALUE = 1e-7
# A longer run of one value takes several bins, or the rounding errors in the sum of its weights could decide a tie.
LONGEST_RUN = 1024
# A column's usual value is the median of about this many rows. Any value gives the same stumps, but more slowly.
SAMPLED_ROWS = 64
# Columns are counted in groups of at most this many bins, whose part of the histogram stays in the processor's cache.
GROUP_BINS = 1 << 13
# A sort key holds a value in its upper half and the row in its lower half. Sorting such keys is quicker than argsort.
ROW_BITS = 32
ROW_MASK = (1 << ROW_BITS) - 1
# Stands for the bin of a cell that holds its column's usual value.
UNLISTED = np.iinfo(np.uint16).max


class Bins(NamedTuple):
    """A table's columns in bins, which are numbered through all the columns.

    Attributes
    ----------
    values
        By column and row.
    order
        Column after column, the rows by rising value.
    starts
        Where each bin begins in ``order``, and then where the last ends.
    cuts_within, cuts_after
        For each bin, whether a stump can cut between two of its rows, and between it and the next.
    first_bins
        Each column's first bin, and then the number of bins.
    usual_bins
        Each column's bin of the usual value.
    group_first_bins
        The first bin of each group of columns.
    row_bins
        By group, and then row after row, the bins of a row's unusual values, counted from the group's first.
    row_starts
        By group, where each row begins in ``row_bins``, and then where the last ends.
    """

    values: np.ndarray
    order: np.ndarray
    starts: np.ndarray
    cuts_within: np.ndarray
    cuts_after: np.ndarray
    first_bins: np.ndarray
    usual_bins: np.ndarray
    group_first_bins: np.ndarray
    row_bins: np.ndarray
    row_starts: np.ndarray


def binned(X: np.ndarray) -> Bins:
    """Sort and cut the columns of a table in single precision."""
    n_rows, n_columns = X.shape
    bin_rows = int(n_rows**0.5)
    # Any two neighbouring bins hold ``bin_rows`` rows or more, except beside the usual value and at the end.
    most_bins = 2 * (n_rows // bin_rows) + 4
    group_columns = min(max(GROUP_BINS // most_bins, 1), n_columns)
    group_firsts = range(0, n_columns, group_columns)
    bins = Bins(
        values=np.array(X.T, order="C"),
        order=np.empty(X.size, np.uint32),
        starts=np.zeros(n_columns * most_bins + 1, np.int64),
        cuts_within=np.empty(n_columns * most_bins, bool),
        cuts_after=np.empty(n_columns * most_bins, bool),
        first_bins=np.zeros(n_columns + 1, np.int64),
        usual_bins=np.empty(n_columns, np.int64),
        group_first_bins=np.empty(len(group_firsts), np.int64),
        row_bins=np.empty((len(group_firsts), group_columns * n_rows), np.uint16),
        row_starts=np.empty((len(group_firsts), n_rows + 1), np.uint32),
    )
    stride = max(n_rows // SAMPLED_ROWS, 1)
    sample = bins.values[:, ::stride]
    usual_rows = stride * sample.argsort()[:, sample.shape[1] // 2]
    keys = np.empty(n_rows + 1, np.int64)
    for group, first_column in enumerate(group_firsts):
        columns = range(first_column, min(first_column + group_columns, n_columns))
        bins.group_first_bins[group] = bins.first_bins[first_column]
        bin_of_cell = np.full((len(columns), n_rows), UNLISTED, np.uint16)
        for column, bin_of_row in zip(columns, bin_of_cell, strict=True):
            column_keys = keys[: _write_keys(bins.values[column], usual_rows[column], keys)]
            column_keys.sort()
            _cut_column(bins, group, column, column_keys, usual_rows[column], bin_rows, bin_of_row)
        _list_by_row(bins, group, bin_of_cell)
    return bins


@compiled()
def _write_keys(values: np.ndarray, usual_row: int, keys: np.ndarray) -> int:
    """Write the sort keys of the usual row and of the rows that differ from it, and return their number."""
    usual = values[usual_row]
    bits = values.view(np.int32)
    keys[0] = _key(bits[usual_row], usual_row)
    count = np.uint64(1)
    for row in range(len(values)):
        keys[count] = _key(bits[row], row)
        count += np.uint64(values[row] != usual)
    return np.int64(count)  # type: ignore[return-value]


@compiled(inner=True)
def _key(bits: int, row: int) -> np.int64:
    return np.int64(_flip_negative(bits)) << ROW_BITS | row


@compiled(inner=True)
def _value(key: int) -> np.float32:
    return np.int32(_flip_negative(key >> ROW_BITS)).view(np.float32)


@compiled(inner=True)
def _flip_negative(bits: int) -> int:
    """Turn a float's bits into a whole number that sorts as the float does, or back."""
    return bits ^ (bits >> 31 & 0x7FFFFFFF)


@compiled()
def _cut_column(
    bins: Bins, group: int, column: int, keys: np.ndarray, usual_row: int, bin_rows: int, bin_of_row: np.ndarray
) -> None:
    """Add a column's bins, given its sorted keys. ``bin_of_row`` gets the bin of each unusual row."""
    number = bins.first_bins[column]
    order = bins.order[bins.starts[number] :]
    usual_at = 0
    for at in range(len(keys)):
        order[at] = keys[at] & ROW_MASK
        if order[at] == usual_row:
            usual_at = at
    start = 0
    while start < len(keys):
        if start == usual_at:
            end = start + 1
            bins.usual_bins[column] = number
        else:
            end = _end_of_bin(keys, start, usual_at if start < usual_at else len(keys), bin_rows)
            within_group = number - bins.group_first_bins[group]
            for row in order[start:end]:
                bin_of_row[row] = within_group
        highest = _value(keys[end - 1])
        bins.cuts_within[number] = highest > _value(keys[start]) + SAME_VALUE
        bins.cuts_after[number] = end < len(keys) and _value(keys[end]) > highest + SAME_VALUE
        bins.starts[number + 1] = bins.starts[number] + end - start
        number += 1
        start = end
    bins.first_bins[column + 1] = number


@compiled(inner=True)
def _end_of_bin(keys: np.ndarray, start: int, limit: int, bin_rows: int) -> int:
    """Take ``bin_rows`` rows, and then move the end out of any run of one value: back if possible, or else on."""
    end = start + bin_rows
    if end >= limit:
        return limit
    run = keys[end] >> ROW_BITS
    if keys[start] >> ROW_BITS != run:
        while keys[end - 1] >> ROW_BITS == run:
            end -= 1
    else:
        while end < min(limit, start + LONGEST_RUN) and keys[end] >> ROW_BITS == run:
            end += 1
    return end


@compiled()
def _list_by_row(bins: Bins, group: int, bin_of_cell: np.ndarray) -> None:
    """Fill a group's part of ``row_bins`` and ``row_starts``, from its bins by column and row."""
    row_bins = bins.row_bins[group]
    row_starts = bins.row_starts[group]
    count = np.uint64(0)
    for row in range(bin_of_cell.shape[1]):
        row_starts[row] = count
        for column in range(len(bin_of_cell)):
            number = bin_of_cell[column, row]
            row_bins[count] = number
            count += np.uint64(number != UNLISTED)
    row_starts[-1] = count
