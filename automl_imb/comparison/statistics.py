"""Tests of whether methods differ, as in Demšar (JMLR 7, 2006) and Nadeau and Bengio (Machine Learning 52, 2003)."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats


@dataclass(frozen=True)
class Friedman:
    """The test that all methods rank alike, and the gaps in average rank that would be significant."""

    chi_square: float
    p_value: float
    iman_davenport: float
    iman_davenport_p_value: float
    nemenyi_difference: float
    bonferroni_dunn_difference: float


def average_ranks(merits: pd.DataFrame) -> pd.Series:
    """From a data set by method table in which higher is better. Ties share their ranks."""
    return merits.round(10).rank(axis=1, ascending=False).mean().sort_values(kind="stable")


def friedman(ranks: pd.Series, data_sets: int, alpha: float) -> Friedman:
    """With no correction for ties, as in the published examples; ties only make it more cautious."""
    k = len(ranks)
    chi_square = 12 * data_sets / (k * (k + 1)) * float(((ranks - (k + 1) / 2) ** 2).sum())
    rest = data_sets * (k - 1) - chi_square
    f = (data_sets - 1) * chi_square / rest if rest > 1e-9 else np.inf
    # If every data set gives the same order, F is infinite; the chance of that is known exactly.
    unanimous = float(np.prod(1 / np.arange(1.0, k + 1)) ** (data_sets - 1))
    return Friedman(
        chi_square,
        float(stats.chi2.sf(chi_square, k - 1)),
        f,
        max(float(stats.f.sf(f, k - 1, (k - 1) * (data_sets - 1))), unanimous),
        float(stats.studentized_range.isf(alpha, k, np.inf) / np.sqrt(2) * _rank_error(k, data_sets)),
        float(stats.norm.isf(alpha / (2 * (k - 1))) * _rank_error(k, data_sets)),
    )


def pairs_over_data_sets(merits: pd.DataFrame, ranks: pd.Series, control: str) -> pd.DataFrame:
    """Adjusted p-values for each pair, the better-ranked first. Bonferroni-Dunn's apply to pairs with the control."""
    k, rows = len(ranks), []
    for better, worse in combinations(ranks.index, 2):
        z, gaps = (
            (ranks[worse] - ranks[better]) / _rank_error(k, len(merits)),
            (merits[better] - merits[worse]).round(10),
        )
        rows.append(
            {
                "better": better,
                "worse": worse,
                "mean_gain": gaps.mean(),
                "nemenyi": stats.studentized_range.sf(z * np.sqrt(2), k, np.inf),
                "bonferroni_dunn": min(2 * (k - 1) * stats.norm.sf(z), 1) if control in (better, worse) else np.nan,
                "wilcoxon_holm": stats.wilcoxon(gaps, zero_method="zsplit").pvalue if gaps.any() else 1.0,
            }
        )
    return pd.DataFrame(rows).assign(wilcoxon_holm=lambda table: holm(table["wilcoxon_holm"].to_numpy()))


def pairs_over_folds(merits: pd.DataFrame, folds: int) -> pd.DataFrame:
    """The corrected resampled t-test for one data set, whose folds share training rows and so are not independent."""
    rows = []
    for better, worse in combinations(merits.mean().sort_values(ascending=False, kind="stable").index, 2):
        gaps = merits[better] - merits[worse]
        error = np.sqrt((1 / len(gaps) + 1 / (folds - 1)) * gaps.var())
        t = gaps.mean() / max(error, 1e-12)
        p_value = 2 * stats.t.sf(abs(t), len(gaps) - 1)
        rows.append({"better": better, "worse": worse, "mean_gain": gaps.mean(), "corrected_t_holm": p_value})
    return pd.DataFrame(rows).assign(corrected_t_holm=lambda table: holm(table["corrected_t_holm"].to_numpy()))


def holm(p_values: np.ndarray) -> np.ndarray:
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return adjusted.clip(max=1)


def _rank_error(methods: int, data_sets: int) -> float:
    return float(np.sqrt(methods * (methods + 1) / (6 * data_sets)))
