"""A wide category as each value's share of the classes, learnt for each training row without that row's label."""

from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import KFold

FOLDS = 5
PERIODS = 10
# A value's shares are drawn toward those of the whole table, as if by so many rows.
PRIOR_ROWS = 20.0

Split = tuple[np.ndarray, np.ndarray]


def class_shares(positions: np.ndarray, targets: np.ndarray, values: int, prior: np.ndarray) -> np.ndarray:
    """A row for each of a category's ``values``, and a column for each column of ``targets``, which marks a class."""
    hits = np.column_stack([np.bincount(positions, target, values) for target in targets.T])
    return (hits + PRIOR_ROWS * prior) / (np.bincount(positions, minlength=values) + PRIOR_ROWS)[:, None]


def inner_splits(
    rows: int, groups: np.ndarray | None, time: np.ndarray | None, gap: float, seed: int
) -> Iterator[Split]:
    """Pairs of the rows to learn from and the rows to encode. As in the outer folds, the first are of other groups
    and of earlier times than the second."""
    if groups is None and time is None:
        yield from KFold(min(FOLDS, rows), shuffle=True, random_state=seed).split(np.empty(rows))
        return
    period = np.zeros(rows, int)
    if time is not None:
        period = np.searchsorted(np.quantile(time, np.arange(1, PERIODS) / PERIODS), time, side="right")
    fold = np.zeros(rows, int)
    if groups is not None:
        distinct, group = np.unique(groups, return_inverse=True)
        fold = np.random.default_rng(seed).permutation(len(distinct))[group] % FOLDS
    for now in np.unique(period):
        earlier = np.full(rows, True) if time is None else time < time[period == now].min() - gap
        for own in np.unique(fold[period == now]):
            others = np.full(rows, True) if groups is None else fold != own
            yield np.flatnonzero(earlier & others), np.flatnonzero((period == now) & (fold == own))
