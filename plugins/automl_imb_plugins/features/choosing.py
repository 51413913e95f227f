"""Picks a few formulas from many, each of which explains errors that those before it do not."""

import numpy as np

from automl_imb_plugins.features.residuals import Residuals
from automl_imb_plugins.features.screening import gains
from automl_imb_plugins.features.sizes import SHORTLIST, first_pass_rows

# The share of what a chosen formula explains that is taken as explained. The rest leaves room for its near kin.
STEP = 0.3


def choose_formulas(
    sample: np.ndarray, formulas: np.ndarray, residuals: Residuals, most: int, least_gain: float
) -> np.ndarray:
    """Greedily. A formula's gain seldom rises as others are chosen, so only the leader's is worked out again.

    ``sample`` has a row for each operand, with its values in the rows of ``residuals``.
    """
    sample = np.ascontiguousarray(sample)
    errors, variances = residuals.errors.copy(), residuals.variances.copy()
    rows = first_pass_rows(len(formulas))
    first = gains(sample[:, :rows].copy(), formulas, errors[:, :rows].copy(), variances[:, :rows].copy(), 0.0)
    formulas = formulas[np.argsort(-first, kind="stable")[:SHORTLIST]]
    latest_gains = gains(sample, formulas, errors, variances, 0.0)
    chosen: list[int] = []
    while len(chosen) < most and latest_gains.max(initial=-np.inf) > least_gain:
        leader = int(latest_gains.argmax())
        formula = formulas[[leader]]
        latest_gains[leader] = gains(sample, formula, errors, variances, 0.0)[0]
        if latest_gains.argmax() == leader and latest_gains[leader] > least_gain:
            gains(sample, formula, errors, variances, STEP)
            chosen.append(leader)
            latest_gains[leader] = -np.inf
    return formulas[chosen]
