"""A feature maker, a sampler, a classifier and a tuner, as a third party would write them."""

import pandas as pd
from imblearn.under_sampling import NearMiss
from scipy.stats import qmc
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.naive_bayes import GaussianNB

from automl_imb import ClassifierSpec, FeatureSpec, Float, Int, SamplerSpec, Tuner, TunerSpec, hookimpl


class GapCount(TransformerMixin, BaseEstimator):
    """How many of a row's cells are missing."""

    def fit(self, X, y):
        return self

    def transform(self, X):
        return pd.DataFrame({"missing cells": X.isna().sum(axis=1)})


class HaltonTuner(Tuner):
    """Fills the space evenly, whatever the scores."""

    def propose(self, history, rng):
        points = qmc.Halton(len(history.axes), scramble=False).random(len(history.tried) + 2)
        return next((point for point in points[1:] if history.is_new(point)), None)


@hookimpl
def automl_imb_features():
    return [FeatureSpec("gap_count", GapCount, description="Counts each row's missing cells")]


@hookimpl
def automl_imb_samplers():
    def space(data):
        return {"n_neighbors": Int(1, min(5, data.rarest))}

    return [SamplerSpec("near_miss", NearMiss, space, weights=True, description="Keeps common rows near rare ones")]


@hookimpl
def automl_imb_classifiers():
    return [ClassifierSpec("gaussian_nb", GaussianNB, {"var_smoothing": Float(1e-6, 1, log=True)}, view="ranked")]


@hookimpl
def automl_imb_tuners():
    return [TunerSpec("halton", HaltonTuner)]
