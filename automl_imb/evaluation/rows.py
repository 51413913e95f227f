"""A training set on its way through a candidate's stages."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from automl_imb.contract import DataSummary


@dataclass(frozen=True)
class Rows:
    """Training rows, with the other rows that must pass through the same steps.

    Attributes
    ----------
    held_out
        The features of the rows that the fitted model will score.
    positions
        Where each row is in the data set. ``None`` after a sampler that does not say; see `sources`.
    set_aside, is_validation
        The rows that were taken out for early stopping, and a mark on those that serve for it. The others lie in a
        gap of time, or belong to a group that would be on both sides.
    before_sampling
        The rows that such a sampler was given.
    """

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray | None
    held_out: np.ndarray
    positions: np.ndarray | None
    columns: tuple[str, ...] = ()
    categorical: tuple[tuple[int, ...], ...] = ()
    set_aside: Rows | None = None
    is_validation: np.ndarray | None = None
    before_sampling: Rows | None = None

    @cached_property
    def summary(self) -> DataSummary:
        return DataSummary(tuple(np.bincount(self.y).tolist()), self.X.shape[1], self.categorical)

    @cached_property
    def sources(self) -> np.ndarray:
        """Each row's position in the data set. For a synthetic row, that of the nearest real row of its class."""
        if self.positions is not None:
            return self.positions
        real = self.before_sampling
        assert real is not None
        place = {(label, row.tobytes()): at for at, (label, row) in enumerate(zip(real.y, real.X, strict=True))}
        nearest = np.array([place.get((label, row.tobytes()), -1) for label, row in zip(self.y, self.X, strict=True)])
        for label in np.unique(self.y[nearest < 0]):
            synthetic = np.flatnonzero((nearest < 0) & (self.y == label))
            alike = np.flatnonzero(real.y == label)
            nearest[synthetic] = alike[pairwise_distances_argmin(self.X[synthetic], real.X[alike])]
        return real.sources[nearest]

    def take(self, rows: np.ndarray) -> Rows:
        return replace(
            self, X=self.X[rows], y=self.y[rows], weights=at(self.weights, rows), positions=at(self.positions, rows)
        )

    def with_columns(self, support: np.ndarray) -> Rows:
        """Only the columns that ``support`` marks."""
        position = np.cumsum(support) - 1
        blocks = (tuple(int(position[each]) for each in block if support[each]) for block in self.categorical)
        return replace(
            self,
            X=self.X[:, support],
            held_out=self.held_out[:, support],
            columns=tuple(name for name, kept in zip(self.columns, support, strict=True) if kept),
            categorical=tuple(filter(None, blocks)),
            set_aside=self.set_aside and self.set_aside.with_columns(support),
        )


def at(values: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    """The values of these rows, if there are any values."""
    return None if values is None else values[rows]
