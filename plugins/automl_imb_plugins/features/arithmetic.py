"""Differences, ratios, products and sums of two numbers."""

import numpy as np
import pandas as pd

from automl_imb.contract import Context
from automl_imb_plugins.features.base import FeatureMaker
from automl_imb_plugins.features.choosing import choose_formulas
from automl_imb_plugins.features.columns import names_of, numbers
from automl_imb_plugins.features.residuals import residuals_of
from automl_imb_plugins.features.screening import apply_formulas
from automl_imb_plugins.features.sizes import MOST_OPERANDS

SIGNS = "-/*+"


class ArithmeticFeatures(FeatureMaker):
    """The differences, ratios, products and sums of two numbers that explain what a quick model of them gets wrong.

    Parameters
    ----------
    n_columns : int, default=32
        The most that are made.
    least_gain : float, default=10.0
        Twice the log loss that a formula must save on the sample, beyond what chance gives.
    random_state : int, optional
    """

    def __init__(self, n_columns: int = 32, least_gain: float = 10.0, random_state: int | None = None) -> None:
        self.n_columns = n_columns
        self.least_gain = least_gain
        self.random_state = random_state

    def check_loaded(self) -> None:
        formulas, operands = self.formulas_, self.formulas_[:, 1:]
        is_sound = formulas.dtype == np.int64 and formulas.shape[1:] == (3,)
        if not is_sound or (operands < 0).any() or (operands >= len(self.operands_)).any():
            raise ValueError("the formulas of an ArithmeticFeatures name columns that it does not have")

    def _fit_columns(self, X: pd.DataFrame, y: np.ndarray, context: Context) -> np.ndarray:
        residuals = residuals_of(X, y, context, self.random_state)
        names = residuals.most_important(names_of(X, "number"), MOST_OPERANDS)
        sample = numbers(X.iloc[residuals.rows], names)
        formulas = choose_formulas(sample, _all_formulas(len(names)), residuals, self.n_columns, self.least_gain)
        for operation, left, right in formulas.tolist():
            operands = [names[left], names[right]]
            self._add_name(f" {SIGNS[operation]} ".join(map(_bracketed, operands)), operands)
        used = np.unique(formulas[:, 1:])
        self.operands_ = [names[at] for at in used]
        self.formulas_ = np.column_stack([formulas[:, 0], np.searchsorted(used, formulas[:, 1:])])
        return self._columns(X)

    def _columns(self, X: pd.DataFrame) -> np.ndarray:
        return apply_formulas(numbers(X, self.operands_), self.formulas_).T


def _bracketed(name: object) -> str:
    return f"({name})" if " " in str(name) else str(name)


def _all_formulas(n_operands: int) -> np.ndarray:
    """A row for each: the operation, and its two operands."""
    left, right = np.triu_indices(n_operands, 1)
    operations = np.repeat(np.arange(len(SIGNS)), len(left))
    return np.column_stack([operations, np.tile(left, len(SIGNS)), np.tile(right, len(SIGNS))]).astype(np.int64)
