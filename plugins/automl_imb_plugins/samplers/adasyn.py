"""ADASYN for any data, also where it finds nothing to do."""

from typing import Any

import numpy as np
from imblearn import over_sampling


class ADASYN(over_sampling.ADASYN):
    """imbalanced-learn's sampler, except that a class for which it would make no rows is left as it is.

    From He, Bai, Garcia and Li, IJCNN 2008. New rows go where a class borders on others, so one that stands apart gets
    none. The library raises an error there, and so gives up the other classes too.
    """

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        try:
            return super().fit_resample(X, y)
        except RuntimeError, ValueError:  # Asking first would search for the neighbours twice on ordinary data.
            self.fit(X, y)  # Faulty input is refused again here.
        labels = np.asarray(y)
        sizes = {
            label: np.count_nonzero(labels == label) + n_new
            for label, n_new in self.sampling_strategy_.items()
            if self._grows(X, labels, label)
        }
        return over_sampling.ADASYN(**self.get_params(deep=False) | {"sampling_strategy": sizes}).fit_resample(X, y)

    def _grows(self, X: Any, y: np.ndarray, label: Any) -> bool:
        """Whether any row of the class has a share of the new rows that rounds to one or more."""
        neighbours = self.nn_.fit(X).kneighbors(X[y == label], return_distance=False)[:, 1:]
        foreign = (y[neighbours] != label).mean(axis=1)
        if not foreign.any():
            return False
        return bool(np.rint(foreign / foreign.sum() * self.sampling_strategy_[label]).any())
