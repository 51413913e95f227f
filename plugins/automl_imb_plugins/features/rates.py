"""Label rates and counts of categories, alone and in pairs and triples."""

from itertools import chain, combinations

import numpy as np
import pandas as pd

from automl_imb.contract import Context
from automl_imb_plugins.features.base import FeatureMaker, for_class, rare_targets, side_by_side
from automl_imb_plugins.features.columns import distinct_values, names_of, positions, possible_codes
from automl_imb_plugins.features.residuals import Residuals, residuals_of
from automl_imb_plugins.features.sizes import MOST_CATEGORIES

# So many of the best pairs are each tried with every third column.
EXTENDED_PAIRS = 4
# In standard errors. By chance, the best of a few hundred combinations reach about this.
LEAST_EVIDENCE = 3.0
# A combination's rate is drawn toward that of the whole table, as if by so many rows.
PRIOR_ROWS = 20.0
# While screening, a combination's errors are pooled as if with so much more variance.
RIDGE = 3.0
# The share of what a chosen combination explains that is taken as explained.
STEP = 0.5

Combination = tuple[int, ...]


class CategoryRates(FeatureMaker):
    """For the combinations of categories that matter, each one's label rate and count among other rows.

    Columns of whole numbers that repeat count as categories too. A combination matters if its rows' errors under a
    quick model of the plain columns are alike.

    Parameters
    ----------
    n_combinations : int, default=12
        The most that are kept.
    random_state : int, optional
    """

    def __init__(self, n_combinations: int = 12, random_state: int | None = None) -> None:
        self.n_combinations = n_combinations
        self.random_state = random_state

    def _fit_columns(self, X: pd.DataFrame, y: np.ndarray, context: Context) -> np.ndarray:
        residuals = residuals_of(X, y, context, self.random_state)
        names = [*names_of(X, "category"), *possible_codes(X)]
        sample = X.iloc[residuals.rows]
        columns = [pd.factorize(sample[name], use_na_sentinel=False)[0] for name in names]
        classes, targets = rare_targets(y)
        chosen = _choose(columns, targets[:, residuals.rows], residuals, self.n_combinations)
        self.combinations_ = [[names[at] for at in combination] for combination in chosen]
        self.values_ = {name: distinct_values(X[name]) for name in dict.fromkeys(chain(*self.combinations_))}
        places = self._places(X)
        self.keys_, self.tables_ = [], []
        all_made: list[np.ndarray] = []
        for combination in self.combinations_:
            group, keys = pd.factorize(self._keys(combination, places), sort=True)
            self.keys_.append(keys)
            self.tables_.append(_table(group, targets, len(keys) + 1, len(y)).astype(np.float32))
            made = np.tile(self.tables_[-1][:, -1:], len(y))  # Rows that no fold holds out count as new.
            for train, held_out in context.folds:
                made[:, held_out] = _table(group[train], targets[:, train], len(keys), len(y))[:, group[held_out]]
            all_made.extend(made)
            for at in range(len(classes)):
                self._add_name(f"label rate of {' and '.join(combination)}{for_class(classes, at)}", combination)
            self._add_name(f"count of {' and '.join(combination)}", combination)
        return side_by_side(all_made, len(X))

    def _columns(self, X: pd.DataFrame) -> np.ndarray:
        places = self._places(X)
        columns: list[np.ndarray] = []
        for combination, keys, table in zip(self.combinations_, self.keys_, self.tables_, strict=True):
            wanted = self._keys(combination, places)
            found = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
            columns.extend(table[:, np.where(keys[found] == wanted, found, -1)])
        return side_by_side(columns, len(X))

    def _places(self, X: pd.DataFrame) -> dict[str, np.ndarray]:
        return {name: positions(X[name], values) for name, values in self.values_.items()}

    def _keys(self, combination: list[str], places: dict[str, np.ndarray]) -> np.ndarray:
        """One number for each combination of values."""
        keys = places[combination[0]].astype(np.int64)
        for name in combination[1:]:
            keys = keys * (len(self.values_[name]) + 2) + places[name]
        return keys


def _table(group: np.ndarray, targets: np.ndarray, n_groups: int, n_rows: int) -> np.ndarray:
    """By group: the log of each target's rate over the whole table's, and then of its count in ``n_rows`` rows."""
    counts = np.bincount(group, minlength=n_groups)
    priors = targets.mean(axis=1).clip(1e-9)
    hits = np.array([np.bincount(group[target], minlength=n_groups) for target in targets])
    rates = (hits / priors[:, None] + PRIOR_ROWS) / (counts + PRIOR_ROWS)
    return np.log([*rates, 1 + counts * (n_rows / len(group))])


def _choose(columns: list[np.ndarray], targets: np.ndarray, residuals: Residuals, most: int) -> list[Combination]:
    """The best combinations, each of which explains errors that those before it do not."""
    sizes = [each.max() + 1 for each in columns]
    errors = residuals.errors.copy()

    def grouped(combination: Combination) -> np.ndarray:
        group, size = columns[combination[0]], sizes[combination[0]]
        for at in combination[1:]:
            group, size = group * sizes[at] + columns[at], size * sizes[at]
        return pd.factorize(group)[0] if size > len(group) else group

    def scored(candidates: list[Combination]) -> dict[Combination, float]:
        return {each: _evidence(grouped(each), errors) for each in candidates}

    evidence = scored([(at,) for at in range(len(columns))])
    labels = targets - targets.mean(axis=1, keepdims=True)
    telling = {at: _evidence(each, labels) for at, each in enumerate(columns)}
    kept = sorted(sorted(telling, key=lambda at: -telling[at])[:MOST_CATEGORIES])
    pairs = scored(list(combinations(kept, 2)))
    best_pairs = sorted(pairs, key=lambda pair: -pairs[pair])[:EXTENDED_PAIRS]
    triples = {tuple(sorted((*pair, at))) for pair in best_pairs for at in kept if at not in pair}
    evidence |= pairs | scored(sorted(triples))
    chosen: list[Combination] = []
    for combination in sorted(evidence, key=lambda each: -evidence[each]):
        if len(chosen) == most or evidence[combination] < LEAST_EVIDENCE:
            break
        group = grouped(combination)
        if _evidence(group, errors) >= LEAST_EVIDENCE:
            chosen.append(combination)
            for error, variance in zip(errors, residuals.variances, strict=True):
                error -= STEP * variance * (np.bincount(group, error) / (np.bincount(group, variance) + RIDGE))[group]
    return chosen


def _evidence(group: np.ndarray, errors: np.ndarray) -> float:
    """By how many standard errors the errors of different rows of one group agree."""
    agreement = spread = 0.0
    for error in errors:
        totals, squares = np.bincount(group, error), np.bincount(group, error * error)
        weights = 1 / (squares + RIDGE)
        agreement += float(weights @ (totals**2 - squares))
        spread += float(2 * weights**2 @ (squares**2 - np.bincount(group, error**2 * error**2)))
    return agreement / np.sqrt(max(spread, 1e-9))
