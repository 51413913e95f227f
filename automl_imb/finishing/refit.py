"""Carries a calibration over from fold models to their refit, whose scores may lie on another scale.

Thinning gives a refit other class shares than its fold models had, and some classifiers' scores grow with the rows.
"""

import numpy as np

from automl_imb.finishing.calibration import Calibration, calibrate_like

# With fewer rows, comparing two models on them adds more noise than it removes.
FEWEST_ROWS = 500
# On its own training rows a refit is corrected only if a class's mean probability is off by more than this share,
STRAYED = 0.08
# and only if its log loss there is at least this share of the out-of-fold one. Otherwise it has memorised them.
MEMORISED = 0.85


def refit_calibration(
    calibration: Calibration,
    fold_scores: np.ndarray,
    refit_scores: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    unseen: np.ndarray,
    encodes_labels: bool,
) -> Calibration:
    """The calibration under which a refit gives the out-of-fold rows the probabilities that the fold models gave.

    ``unseen`` marks the rows that the refit was not trained on. If there are enough, only they are used. The others
    say nothing if the refit ``encodes_labels``, since its features of a training row then hold that row's own label.
    """
    wanted = calibration.log_proba(fold_scores)
    if unseen.sum() >= FEWEST_ROWS:
        return calibrate_like(refit_scores[unseen], wanted[:, unseen], weights[unseen]) or calibration
    if encodes_labels:
        return calibration
    ratios = (np.exp(calibration.log_proba(refit_scores)) @ weights) / (np.exp(wanted) @ weights)
    if np.abs(ratios - 1).max() <= STRAYED:
        return calibration
    corrected = calibrate_like(refit_scores, wanted, weights) or calibration
    memorised = _log_loss(corrected.log_proba(refit_scores), y, weights) < MEMORISED * _log_loss(wanted, y, weights)
    return calibration if memorised else corrected


def _log_loss(log_proba: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    return float(-log_proba[y, np.arange(len(y))] @ weights)
