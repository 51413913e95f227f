"""A comparison's scores, ranks and tests."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from automl_imb.comparison import statistics


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns. ``dataclasses.replace(comparison, metric="g_mean")`` ranks by another metric.

    Attributes
    ----------
    scores : DataFrame
        A row for each data set, method and fold, with every metric, the chosen parameters, and any failure's ``cause``.
    metric : str
        The column that is ranked.
    losses : tuple of str
        The columns in which lower is better.
    control : str or None
        The method for the Bonferroni-Dunn test; ``None`` for the best ranked.
    """

    scores: pd.DataFrame
    metric: str
    losses: tuple[str, ...]
    control: str | None
    alpha: float
    repeats: int
    notes: list[str] = field(default_factory=list)

    @property
    def failures(self) -> pd.DataFrame:
        """The first cause for each data set and method that has a failed fold."""
        failed = self.scores[self.scores["cause"] != ""]
        return failed.drop_duplicates(["data", "method"])[["data", "method", "cause"]]

    @cached_property
    def means(self) -> pd.DataFrame:
        """By data set and method; NaN if any fold failed."""
        return self._over_folds("mean")

    @cached_property
    def deviations(self) -> pd.DataFrame:
        return self._over_folds("std")

    @cached_property
    def ranked(self) -> pd.DataFrame:
        """The part of ``means`` that is ranked: the methods that ever ran, on the data sets where all of those did."""
        return self.means.dropna(axis=1, how="all").dropna()

    @cached_property
    def ranks(self) -> pd.Series:
        return statistics.average_ranks(self._sign * self.ranked).dropna().rename("average rank")

    @cached_property
    def friedman(self) -> statistics.Friedman | None:
        """``None`` with fewer than two data sets or methods."""
        return statistics.friedman(self.ranks, len(self.ranked), self.alpha) if min(self.ranked.shape) > 1 else None

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Adjusted p-values for each pair of methods."""
        if self.friedman:
            return statistics.pairs_over_data_sets(self._sign * self.ranked, self.ranks, self.reference)
        if len(self.ranks) < 2:
            return pd.DataFrame()
        rows = self.scores[self.scores["data"] == self.ranked.index[0]]
        folds = rows.pivot(index="fold", columns="method", values=self.metric)[self.ranks.index]
        return statistics.pairs_over_folds(self._sign * folds, len(folds) // self.repeats)

    @property
    def reference(self) -> str:
        return str(self.control if self.control in self.ranks.index else self.ranks.index[0])

    @property
    def _sign(self) -> int:
        return -1 if self.metric in self.losses else 1

    def _over_folds(self, statistic: str) -> pd.DataFrame:
        groups = self.scores.groupby(["data", "method"], sort=False)[self.metric]
        table = groups.agg(statistic, skipna=False).unstack()
        return table.loc[self.scores["data"].unique(), self.scores["method"].unique()]
