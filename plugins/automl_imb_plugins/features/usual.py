"""A number against what is usual for its category, such as a price against the product's median."""

from itertools import combinations

import numpy as np
import pandas as pd

from automl_imb.contract import Context
from automl_imb_plugins.features.base import FeatureMaker, side_by_side
from automl_imb_plugins.features.choosing import choose_formulas
from automl_imb_plugins.features.columns import distinct_values, names_of, numbers, positions
from automl_imb_plugins.features.residuals import residuals_of
from automl_imb_plugins.features.screening import DIFFERENCE, RATIO, apply_formulas
from automl_imb_plugins.features.sizes import FEWEST_VALUES, MOST_COMPARED, MOST_GROUPINGS

# A value with fewer training rows has no usual number.
FEWEST_ROWS = 4
LEAST_GAIN = 10.0


class UsualValues(FeatureMaker):
    """Numbers, and ratios of two, against their median for a category of many values. No label goes into a median.

    Those are kept that explain what a quick model of the plain columns gets wrong. A number that is never negative
    is divided by its median, and any other has the median taken off.

    Parameters
    ----------
    n_columns : int, default=8
        The most that are made.
    random_state : int, optional
    """

    def __init__(self, n_columns: int = 8, random_state: int | None = None) -> None:
        self.n_columns = n_columns
        self.random_state = random_state

    def _fit_columns(self, X: pd.DataFrame, y: np.ndarray, context: Context) -> np.ndarray:
        residuals = residuals_of(X, y, context, self.random_state)
        varied = [name for name in names_of(X, "number") if X[name].iloc[residuals.rows].nunique() >= FEWEST_VALUES]
        names = residuals.most_important(varied, MOST_COMPARED)
        quantities = [*([name] for name in names), *map(list, combinations(names, 2))]
        amounts = side_by_side([_quantity(X, each) for each in quantities], len(X))
        operations = np.where((amounts < 0).any(axis=0), DIFFERENCE, RATIO)
        values = {name: distinct_values(X[name]) for name in names_of(X, "category")}
        wide = [name for name in values if len(values[name]) >= FEWEST_VALUES][:MOST_GROUPINGS]
        candidates, sample = [], list(amounts[residuals.rows].T)
        for category in wide:
            places = positions(X[category], values[category])
            medians = _medians(amounts, places, len(values[category]))
            sample.extend(medians[places[residuals.rows]].T)
            candidates += [(at, category, each) for at, each in enumerate(medians.T)]
        formulas = [(operations[at], at, len(quantities) + place) for place, (at, _, _) in enumerate(candidates)]
        chosen = choose_formulas(
            side_by_side(sample, len(residuals.rows)).T,
            np.array(formulas, np.int64).reshape(-1, 3),
            residuals,
            self.n_columns,
            LEAST_GAIN,
        )
        self.comparisons_, self.values_ = [], {}
        for operation, _, place in chosen.tolist():
            at, category, usual = candidates[place - len(quantities)]
            self.comparisons_.append((quantities[at], category, operation, usual.copy()))
            self.values_[category] = values[category]
            self._add_name(
                f"{' / '.join(quantities[at])} against its median for {category}", [*quantities[at], category]
            )
        return self._columns(X)

    def _columns(self, X: pd.DataFrame) -> np.ndarray:
        places = {name: positions(X[name], values) for name, values in self.values_.items()}
        columns = [
            _applied(operation, _quantity(X, quantity), usual[places[category]])
            for quantity, category, operation, usual in self.comparisons_
        ]
        return side_by_side(columns, len(X))


def _quantity(X: pd.DataFrame, names: list[str]) -> np.ndarray:
    """One number, or the ratio of two."""
    columns = numbers(X, names)
    return columns[0] if len(names) == 1 else _applied(RATIO, *columns)


def _applied(operation: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return apply_formulas(np.array([left, right]), np.array([[operation, 0, 1]], np.int64))[0]


def _medians(amounts: np.ndarray, places: np.ndarray, n_values: int) -> np.ndarray:
    """A row for each of `positions`' places. A missing or new value, or one with too few rows, has none."""
    grouped = pd.DataFrame(amounts).groupby(places)
    medians = grouped.median().where(grouped.count() >= FEWEST_ROWS)
    return medians.reindex(range(n_values)).reindex(range(n_values + 2)).to_numpy()
