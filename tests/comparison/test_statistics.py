import numpy as np
import pandas as pd
import pytest
from scipy import stats

from automl_imb.comparison import statistics


def test_demsars_worked_example():
    """Four variants of C4.5 on 14 data sets: section 3.2.2 of Demšar (JMLR 7, 2006)."""
    ranks = pd.Series([3.143, 2.000, 2.893, 1.964])
    test = statistics.friedman(ranks, 14, 0.05)
    assert test.chi_square == pytest.approx(9.28, abs=0.01)
    assert test.iman_davenport == pytest.approx(3.69, abs=0.01)
    assert test.nemenyi_difference == pytest.approx(1.25, abs=0.01)
    assert test.bonferroni_dunn_difference == pytest.approx(1.16, abs=0.01)
    assert statistics.friedman(ranks, 14, 0.1).nemenyi_difference == pytest.approx(1.12, abs=0.01)


def test_the_aswboost_papers_critical_difference():
    assert statistics.friedman(pd.Series([4.0] * 7), 12, 0.1).bonferroni_dunn_difference == pytest.approx(
        2.111, abs=1e-3
    )


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_scipy_and_with_the_critical_differences(seed):
    merits = pd.DataFrame(np.random.default_rng(seed).normal(size=(12, 4)) + np.arange(4) / 2, columns=list("abcd"))
    ranks = statistics.average_ranks(merits)
    test, pairs = statistics.friedman(ranks, 12, 0.05), statistics.pairs_over_data_sets(merits, ranks, "a")
    assert (test.chi_square, test.p_value) == pytest.approx(tuple(stats.friedmanchisquare(*merits.T.to_numpy())))
    gaps = ranks[pairs["worse"]].to_numpy() - ranks[pairs["better"]].to_numpy()
    np.testing.assert_array_equal(pairs["nemenyi"] < 0.05, gaps > test.nemenyi_difference)
    controlled = pairs["bonferroni_dunn"].notna()
    assert controlled.sum() == 3
    np.testing.assert_array_equal(
        pairs["bonferroni_dunn"] < 0.05, (gaps > test.bonferroni_dunn_difference) & controlled
    )


def test_holm():
    np.testing.assert_allclose(statistics.holm(np.array([0.04, 0.01, 0.03, 0.6])), [0.09, 0.04, 0.09, 0.6])


def test_two_data_sets_that_agree_prove_nothing():
    assert statistics.friedman(pd.Series([1.0, 2.0]), 2, 0.05).iman_davenport_p_value == 0.5


def test_the_corrected_t_test_allows_for_shared_training_rows():
    merits = pd.DataFrame({"a": [0.81, 0.84, 0.80, 0.86, 0.83], "b": [0.80, 0.80, 0.79, 0.81, 0.80]})
    t = stats.ttest_rel(merits["a"], merits["b"]).statistic * np.sqrt((1 / 5) / (1 / 5 + 1 / 4))
    assert statistics.pairs_over_folds(merits, 5)["corrected_t_holm"].item() == pytest.approx(2 * stats.t.sf(t, 4))
