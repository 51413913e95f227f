"""Makes rows out of other rows' cells, and tells which cells are the same."""

import numpy as np
import pandas as pd
from scipy import sparse

from automl_imb.schema.table import Table, parts


def mixed(table: Table, sources: np.ndarray) -> Table:
    """New rows, each cell of which comes from the row that ``sources`` names for it, by row and column."""
    numbers = np.empty((len(sources), table.numbers.shape[1]), order="F")
    codes = np.empty((len(sources), table.codes.shape[1]), table.codes.dtype)
    counts, cells = [], {}
    for column, (block, span), rows in zip(table.columns, parts(table.columns), sources.T, strict=True):
        taken = getattr(table, block)[:, span][rows]
        if block == "counts":
            counts.append(taken)
        else:
            (numbers if block == "numbers" else codes)[:, span] = taken
        if column.name in table.cells:
            cells[column.name] = table.cells[column.name][rows]
    return Table(numbers, codes, sparse.hstack(counts, format="csr") if counts else None, table.columns, cells)


def cell_hashes(table: Table) -> np.ndarray:
    """By row and column, numbers that are equal only where the cells are. A sum of them stands for several cells."""
    hashes = np.empty((len(table), len(table.columns)), np.uint64)
    for at, (column, (block, span)) in enumerate(zip(table.columns, parts(table.columns), strict=True)):
        running = np.full(len(table), at, np.uint64)
        for values in [table.cells[column.name]] if block == "counts" else getattr(table, block)[:, span].T:
            running = pd.util.hash_array(running + pd.util.hash_array(values))
        hashes[:, at] = running
    return hashes
