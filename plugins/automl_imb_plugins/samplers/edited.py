"""Edited nearest neighbours that spares the last rows of a class."""

from typing import Any

import numpy as np
from imblearn import under_sampling


class EditedNearestNeighbours(under_sampling.EditedNearestNeighbours):
    """imbalanced-learn's sampler, except that it leaves the rows as they are where it would remove a whole class.

    From Wilson, IEEE Transactions on Systems, Man, and Cybernetics 2(3), 1972. Where the classes are thoroughly mixed,
    every row has a neighbour of another class, and none is more of a stray than the rest.
    """

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        kept_X, kept_y = super().fit_resample(X, y)
        if len(np.unique(kept_y)) == len(np.unique(y)):
            return kept_X, kept_y
        self.sample_indices_ = np.arange(len(y))
        return X, y
