"""Slack-guided replication."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from imblearn.base import BaseSampler
from scipy import sparse
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import Tags, check_random_state

from automl_imb.contract import thin
from automl_imb_plugins.classifiers.kernels.rbf_svm import KERNEL_ROWS, RBFSVMClassifier


class SlackReplicator(BaseSampler):
    """Repeats the informative rare rows that violate an SVM's margin, the more often the further they do.

    Steps 3 and 5 of "An Adaptive Imbalance-Aware Hybrid SVM Framework for Classification of Imbalanced Datasets"
    (ECSA-13, 2026). Features should be standardised.

    Beyond the paper: informativeness is the mean of overlap, sparseness and nearness to the boundary, each scaled to
    [0, 1]; equal slacks all count as the largest; every class but the largest is treated in turn; and past 4,500 rows,
    the SVMs and the overlap use a sample of that size, weighted back to the full class sizes.

    Parameters
    ----------
    C, gamma : default=1.0, "scale"
        Of the SVM that measures slack. The one that measures nearness always has these defaults.
    quantile : float, default=0.5
        Rows whose informativeness is below this quantile are not repeated. Zero admits all.
    max_copies : int, default=4
        A candidate appears 1 + floor(max_copies x its scaled slack) times in all.
    n_neighbors : int, default=5
    slack_band : (float, float), default=(0, inf)
        A candidate's slack is above the first and at most the second.
    by : {"slack", "informativeness"}, default="slack"
        What sets the number of copies. With "informativeness", slack plays no part.
    random_state : int or RandomState, optional
        Draws the sample of a large table.

    Attributes
    ----------
    sample_indices_ : ndarray
        The input row behind each output row.
    minority_ : DataFrame
        By input row: overlap, density, distance, informativeness, slack, and the copies added.
    """

    # imbalanced-learn has a sampler set these three and write `_fit_resample`, and offers no public names for them.
    _sampling_type = "bypass"
    _parameter_constraints: ClassVar[dict[str, Any]] = {}
    sampling_strategy = "auto"

    def __init__(
        self,
        C: float = 1.0,
        gamma: float | str = "scale",
        *,
        quantile: float = 0.5,
        max_copies: int = 4,
        n_neighbors: int = 5,
        slack_band: tuple[float, float] = (0.0, np.inf),
        by: str = "slack",
        random_state: Any = None,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.quantile = quantile
        self.max_copies = max_copies
        self.n_neighbors = n_neighbors
        self.slack_band = slack_band
        self.by = by
        self.random_state = random_state

    def _fit_resample(self, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
        if self.by not in ("slack", "informativeness"):
            raise ValueError(f"by must be 'slack' or 'informativeness', not {self.by!r}.")
        dense = X.toarray() if sparse.issparse(X) else X
        _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        sample = thin(codes, KERNEL_ROWS, check_random_state(self.random_state).randint(2**31 - 1))
        weights = (counts / np.bincount(codes[sample]))[codes[sample]]
        weights /= weights.min()
        settings = dict.fromkeys([(1.0, "scale"), (self.C, self.gamma)])
        svms = [RBFSVMClassifier(*each).fit(dense[sample], codes[sample], weights) for each in settings]
        neighbours = NearestNeighbors(n_neighbors=min(self.n_neighbors + 1, len(sample))).fit(dense[sample])
        tables = []
        for code in np.delete(np.arange(len(counts)), counts.argmax()):
            rows = np.flatnonzero(codes == code)
            scores = [svm.decision_function(dense[rows]) for svm in svms]
            scores = [each * (2 * code - 1) if each.ndim == 1 else each[:, code] for each in scores]
            near = neighbours.kneighbors(dense[rows], return_distance=False)
            # A sampled row is its own nearest neighbour.
            near = np.where(np.isin(rows, sample)[:, None], near[:, 1:], near[:, :-1])
            table = pd.DataFrame(index=rows)
            table["overlap"] = np.average(codes[sample][near] != code, axis=1, weights=weights[near])
            table["density"] = self._density(dense[rows], dense[np.intersect1d(rows, sample)], np.isin(rows, sample))
            table["distance"] = np.abs(scores[0])
            raising = (table["overlap"], -table["density"], -table["distance"])
            table["informativeness"] = np.mean([_scaled(each.to_numpy()) for each in raising], axis=0)
            table["slack"] = np.maximum(0, 1 - scores[-1])
            tables.append(table.assign(copies=self._copies(table)))
        self.minority_ = pd.concat(tables).sort_index()
        self.sample_indices_ = np.concatenate(
            [np.arange(len(y)), self.minority_.index.repeat(self.minority_["copies"])]
        )
        return X[self.sample_indices_], y[self.sample_indices_]

    def _density(self, rows: np.ndarray, members: np.ndarray, is_member: np.ndarray) -> np.ndarray:
        """1 / (1 + the mean distance to the nearest other rows of the same class)."""
        if len(members) < 2:
            return np.ones(len(rows))
        index = NearestNeighbors(n_neighbors=min(self.n_neighbors + 1, len(members))).fit(members)
        distances = index.kneighbors(rows)[0]
        return 1 / (1 + np.where(is_member[:, None], distances[:, 1:], distances[:, :-1]).mean(axis=1))

    def _copies(self, table: pd.DataFrame) -> np.ndarray:
        chosen = table["informativeness"] >= table["informativeness"].quantile(self.quantile)
        if self.by == "slack":
            chosen &= table["slack"].between(*self.slack_band, inclusive="right")
        copies = np.zeros(len(table), int)
        if chosen.any():
            copies[chosen] = np.floor(self.max_copies * _scaled(table[self.by][chosen].to_numpy()))
        return copies

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.sampler_tags.sample_indices = True
        return tags


def _scaled(values: np.ndarray) -> np.ndarray:
    return (values - values.min()) / np.ptp(values) if np.ptp(values) > 1e-12 else np.ones(len(values))
