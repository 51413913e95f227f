"""Feature selection by mutual information."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin, mutual_info_classif
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from automl_imb.contract import thin
from automl_imb_plugins.limits import MUTUAL_INFO_ROWS

# Scores that differ only by rounding become equal, so that the earlier feature is kept.
DECIMALS = 12


class MutualInfoSelector(SelectorMixin, BaseEstimator):
    """Keeps the features that share most information with the label, judged on at most 3,000 rows.

    Parameters
    ----------
    share : float, default=0.5
        The share of the features to keep, rounded up.
    random_state : int, optional

    Attributes
    ----------
    scores_ : ndarray
        Each feature's mutual information.
    """

    def __init__(self, share: float = 0.5, random_state: int | None = None) -> None:
        self.share = share
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> MutualInfoSelector:
        if not 0 < self.share <= 1:
            raise ValueError(f"share must be above 0 and at most 1, not {self.share!r}.")
        X, y = validate_data(self, X, y, ensure_min_samples=2)
        codes = np.unique(y, return_inverse=True)[1]
        rows = thin(codes, MUTUAL_INFO_ROWS, self.random_state or 0)
        sample = X[rows].astype(float)
        is_flag = np.isin(sample, (0, 1)).all(axis=0)
        scores = mutual_info_classif(sample, codes[rows], discrete_features=is_flag, random_state=self.random_state)
        self.scores_ = scores.round(DECIMALS)
        return self

    def _get_support_mask(self) -> np.ndarray:
        """The method that scikit-learn has a selector write."""
        check_is_fitted(self)
        ranks = np.argsort(np.argsort(-self.scores_, kind="stable"))
        return ranks < np.ceil(self.share * len(ranks) - 1e-9)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
