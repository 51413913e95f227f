"""How far a row's numbers lie from the usual ones for its value of a wide category, such as a product's price.

Trees cannot learn this from a category of thousands of values, which needs a split for each. It uses no labels.
"""

from collections.abc import Sequence

import numpy as np

from automl_imb.encoding.shares import Split

# The most numbers and categories that are paired, which bounds the time and the columns added.
MOST_NUMBERS = 8
MOST_CATEGORIES = 4
# A column with fewer distinct values is more likely a code or a count than a measurement.
FEWEST_VALUES = 20
SAMPLE_ROWS = 2000
# The share of a number's variance that the category must explain, on rows that its means were not taken from.
LEAST_EXPLAINED = 0.2
# A value's mean is drawn toward that of the whole table, as if by so many rows.
PRIOR_ROWS = 0.3
# Below this share of the variance within the values, the category fixes the number and nothing is left to deviate.
LEAST_LEFT = 0.01
# Numbers are taken on a scale that is logarithmic from this quantile of their sizes on, so that ratios are differences.
UNIT_QUANTILE = 0.05
# So that a few wild cells decide nothing: this share at each end is drawn in to find a number's spread, and no cell
# counts as further out than so many spreads.
WILD_SHARE = 0.005
MOST_SPREADS = 6

# Plain arrays, so that a model file can hold them: the category, its numbers' columns, units, centres and spreads,
# each value's means with a last row for an unknown value, and the axes along which deviations are given.
Usual = dict[str, np.ndarray]


def fit_deviations(
    numbers: np.ndarray, positions: dict[int, np.ndarray], splits: Sequence[Split]
) -> list[tuple[Usual, np.ndarray]]:
    """For each category that explains some numbers, what `deviations` needs and the training rows' deviations.

    ``positions`` has each row's value of each category. A training row is compared with the rows that ``splits`` lets
    it learn from, just as a later row is compared with rows other than itself.
    """
    columns = _measurements(numbers)
    if not len(columns):
        return []
    scale = _fit_scale(numbers, columns)
    scaled = _scaled(scale, numbers)
    found = []
    for category, position in positions.items():
        residuals = np.full(scaled.shape, np.nan)
        for sources, encoded in splits:
            means = _means(scaled[sources], position[sources], position.max() + 1)
            residuals[encoded] = scaled[encoded] - means[position[encoded]]
        means = _means(scaled, position, position.max() + 1, prior_rows=np.finfo(float).eps)
        explained = 1 - np.nanmean(residuals**2, axis=0)
        kept = (explained > LEAST_EXPLAINED) & (np.nanmean((scaled - means[position]) ** 2, axis=0) > LEAST_LEFT)
        if kept.any():
            filled = np.nan_to_num(residuals[:, kept])
            usual = {name: values[kept] for name, values in scale.items()}
            usual["category"] = np.array(category)
            usual["means"] = _means(scaled[:, kept], position, position.max() + 2).astype(np.float32)
            # Numbers that rise together, such as a quantity and a value, tell most along the axis of their ratio.
            usual["axes"] = np.linalg.eigh(filled.T @ filled)[1]
            found.append((explained[kept].sum(), usual, _along_axes(usual, residuals[:, kept])))
    found.sort(key=lambda each: -each[0])
    return [each[1:] for each in found[:MOST_CATEGORIES]]


def deviations(usual: Usual, numbers: np.ndarray, position: np.ndarray) -> np.ndarray:
    """The deviations of new rows, whose ``position`` is -1 for an unknown value. NaN where a number is missing."""
    return _along_axes(usual, _scaled(usual, numbers) - usual["means"][position])


def _along_axes(usual: Usual, residuals: np.ndarray) -> np.ndarray:
    """Summed column by column: a matrix product's last digits depend on the batch, and trees would split on them."""
    return np.sum([column[:, None] * axis for column, axis in zip(residuals.T, usual["axes"], strict=True)], axis=0)


def _measurements(numbers: np.ndarray) -> np.ndarray:
    """The columns with the most distinct values."""
    sample = np.sort(numbers[:: len(numbers) // SAMPLE_ROWS + 1], axis=0)
    distinct = (np.diff(sample, axis=0) > 0).sum(axis=0) + 1
    columns = np.argsort(-distinct, kind="stable")[:MOST_NUMBERS]
    return np.sort(columns[distinct[columns] >= FEWEST_VALUES])


def _fit_scale(numbers: np.ndarray, columns: np.ndarray) -> Usual:
    sizes = np.abs(numbers[:, columns])
    units = np.array([np.quantile(column[column > 0], UNIT_QUANTILE) for column in sizes.T])
    logarithms = np.arcsinh(numbers[:, columns] / units)
    logarithms = np.clip(logarithms, *np.nanquantile(logarithms, [WILD_SHARE, 1 - WILD_SHARE], axis=0))
    spreads = np.maximum(np.nanstd(logarithms, axis=0), np.finfo(float).eps)
    return {"columns": columns, "units": units, "centres": np.nanmean(logarithms, axis=0), "spreads": spreads}


def _scaled(scale: Usual, numbers: np.ndarray) -> np.ndarray:
    logarithms = np.arcsinh(numbers[:, scale["columns"]] / scale["units"])
    return np.clip((logarithms - scale["centres"]) / scale["spreads"], -MOST_SPREADS, MOST_SPREADS)


def _means(
    scaled: np.ndarray, position: np.ndarray, values: int, prior_rows: float | np.floating = PRIOR_ROWS
) -> np.ndarray:
    """By value and column, not counting missing cells."""
    means = np.empty((values, scaled.shape[1]))
    for at, column in enumerate(scaled.T):
        present = ~np.isnan(column)
        counts = np.bincount(position[present], minlength=values)
        means[:, at] = np.bincount(position[present], column[present], values) / (counts + prior_rows)
    return means
