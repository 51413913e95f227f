"""A search with no workers: a quick classifier, and a problem to give it."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from automl_imb import ClassifierSpec, Float, SamplerSpec, SelectorSpec, TunerSpec
from automl_imb.folds.plan import make_plan
from automl_imb.metrics.custom import as_objective
from automl_imb.schema.preparing import prepare
from automl_imb.search.problem import Problem
from automl_imb.search.space import Components
from automl_imb_plugins import AnnealingTuner

ANNEALING = TunerSpec("annealing", AnnealingTuner)


class Centroids(ClassifierMixin, BaseEstimator):
    """Scores along the gap between the class means. ``blur`` mixes in a random direction, which ``effort`` shrinks."""

    def __init__(self, blur=0.5, effort=1, random_state=None):
        self.blur = blur
        self.effort = effort
        self.random_state = random_state

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        noise = np.random.default_rng(self.random_state).normal(size=X.shape[1])
        gap = X[y == self.classes_[1]].mean(axis=0) - X[y == self.classes_[0]].mean(axis=0)
        self.direction_ = gap + self.blur / self.effort * noise
        return self

    def decision_function(self, X):
        return X @ self.direction_

    def predict(self, X):
        return self.classes_[(self.decision_function(X) > 0).astype(int)]


def centroids(name, fit_seconds=0.1, **more):
    """A spec that says how long its fits take."""
    more.setdefault("seconds", lambda params, data: fit_seconds * params.get("effort", 1))
    return ClassifierSpec(name, Centroids, {"blur": Float(0.01, 2, log=True)}, **more)


def problem_of(X, y, classifiers, outer_cv="auto", max_trials=None, tuners=(ANNEALING,), single=False):
    data = prepare(X, y, [])
    specs = {
        "selector": [SelectorSpec("none", None)],
        "sampler": [SamplerSpec("none", None)],
        "classifier": classifiers,
        "tuner": list(tuners),
    }
    plan = make_plan(data, outer_cv, "auto", 0, 0.0, [])
    objective = as_objective("roc_auc", data.classes)
    return Problem(data, plan, Components(specs, frozenset()), objective, {}, "auto", single, 0, max_trials)
