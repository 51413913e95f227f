"""Rows in bands of falling score, as a model's validator reads them: observed against expected, gains, and KS."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from automl_imb.metrics.predictions import Predictions

# The shares of the rows at which bands end. They are narrow at the top, where a rare class lies.
BAND_ENDS = np.array([0.01, 0.02, 0.05, *np.linspace(0.1, 1, 10)])


def score_bands(predictions: Predictions) -> pd.DataFrame:
    """A row a band, highest scores first. Rows with the same score share a band.

    ``low`` and ``high`` bound the observed rate at 90%, by Jeffreys' interval. ``reached`` and ``caught`` are the
    shares of all rows, and of the positives, in this band and those above it.
    """
    chance, weights = predictions.proba[:, predictions.positive], predictions.weights
    cuts = np.quantile(-chance, BAND_ENDS, weights=weights, method="inverted_cdf")
    rows = pd.DataFrame(
        {
            "score": chance,
            "rows": weights,
            "squares": weights**2,
            "expected": weights * chance,
            "observed": weights * (predictions.y == predictions.positive),
        }
    ).groupby(np.searchsorted(cuts, -chance))
    bands = rows.sum().assign(least=rows["score"].min(), most=rows["score"].max())
    rate, independent = bands["observed"] / bands["rows"], bands["rows"] ** 2 / bands["squares"]
    low, high = (betaincinv(rate * independent + 0.5, (1 - rate) * independent + 0.5, end) for end in (0.05, 0.95))
    return bands.drop(columns=["score", "squares"]).assign(
        expected_rate=bands["expected"] / bands["rows"],
        observed_rate=rate,
        low=np.where(rate > 0, low, 0),
        high=np.where(rate < 1, high, 1),
        reached=bands["rows"].cumsum() / bands["rows"].sum(),
        caught=bands["observed"].cumsum() / bands["observed"].sum(),
    )


def gains(predictions: Predictions) -> pd.DataFrame:
    """For each score, falling: the shares of all rows, of the positives and of the others that reach it."""
    hit, weights = predictions.y == predictions.positive, predictions.weights
    rows = pd.DataFrame({"reached": weights, "caught": weights * hit, "others": weights * ~hit})
    return rows.groupby(-predictions.proba[:, predictions.positive]).sum().cumsum() / rows.sum()


def ks_statistic(predictions: Predictions) -> float:
    """The widest gap between the shares of positives and of other rows that reach a score."""
    curve = gains(predictions)
    return float((curve["caught"] - curve["others"]).abs().max())
