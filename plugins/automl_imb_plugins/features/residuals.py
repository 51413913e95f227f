"""What a quick model of the plain columns gets wrong. A made column is worth adding only if it explains that."""

from dataclasses import dataclass

import lightgbm
import numpy as np
import pandas as pd
from scipy.special import expit

from automl_imb.contract import Context, thin
from automl_imb_plugins.features.base import rare_targets
from automl_imb_plugins.features.columns import days, names_of, numbers
from automl_imb_plugins.features.sizes import screened_rows

# Small enough that it learns little of its own rows by heart, so that their errors are like those of new rows.
ROUNDS = 30
QUICK_TREES = {
    "objective": "binary",
    "learning_rate": 0.25,
    "num_leaves": 6,
    "min_child_samples": 20,
    "reg_lambda": 5,
    "max_bin": 31,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbosity": -1,
}
MOST_CATEGORY_VALUES = 32


@dataclass(frozen=True)
class Residuals:
    """A sample of the training rows, in random order, with the quick model's errors on it.

    Attributes
    ----------
    errors, variances
        By target class and row: the label less the probability, and the variance that the model expects of that.
    importance
        By column, how much the model gained from it.
    """

    rows: np.ndarray
    errors: np.ndarray
    variances: np.ndarray
    importance: dict[str, float]

    def most_important(self, names: list[str], most: int) -> list[str]:
        """In their given order."""
        kept = set(sorted(names, key=lambda name: -self.importance[name])[:most])
        return [name for name in names if name in kept]


def residuals_of(X: pd.DataFrame, y: np.ndarray, context: Context, seed: int | None) -> Residuals:
    return context.cache(("residuals", seed), lambda: _fit(X, y, seed or 0))


def _fit(X: pd.DataFrame, y: np.ndarray, seed: int) -> Residuals:
    rows = thin(y, screened_rows(len(y), len(y) - int(np.bincount(y).max())), seed)
    rows = np.random.default_rng(seed).permutation(rows)
    names, matrix, categorical = _plain_matrix(X.iloc[rows])
    importance = dict.fromkeys(X.columns, 0.0)
    targets = rare_targets(y)[1][:, rows]
    chances = []
    for target in targets:
        training = lightgbm.Dataset(matrix, target, categorical_feature=categorical or "auto", params=QUICK_TREES)
        booster = lightgbm.train(QUICK_TREES, training, ROUNDS, keep_training_booster=True)
        chances.append(expit(np.asarray(booster.predict(matrix, raw_score=True, num_threads=1))))
        for name, gain in zip(names, booster.feature_importance("gain"), strict=False):
            importance[name] += gain
    chance = np.array(chances)
    return Residuals(rows, targets - chance, chance * (1 - chance), importance)


def _plain_matrix(X: pd.DataFrame) -> tuple[list[str], np.ndarray, list[int]]:
    """The columns that trees take as they are, and which of those are categories."""
    measured, dated = names_of(X, "number"), names_of(X, "date")
    narrow = [name for name in names_of(X, "category") if len(X[name].cat.categories) <= MOST_CATEGORY_VALUES]
    columns = [*numbers(X, measured), *(days(X[name]) for name in dated), *(X[name].array.codes for name in narrow)]
    first_category = len(measured) + len(dated)
    matrix = np.column_stack([*columns, np.zeros(len(X))])  # LightGBM needs at least one column.
    return [*measured, *dated, *narrow], matrix, list(range(first_category, len(columns)))
