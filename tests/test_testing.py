import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from sklearn.linear_model import LogisticRegression

from automl_imb import ClassifierSpec, Float, SamplerSpec, Tuner, TunerSpec
from automl_imb.contract import uncached
from automl_imb.registry import discover
from automl_imb.testing import check_spec


@pytest.mark.parametrize("spec", [each.spec for each in discover().components], ids=lambda spec: spec.name)
def test_every_built_in_keeps_the_contract(spec):
    check_spec(spec)


class Unseeded(LogisticRegression):
    def fit(self, X, y):
        return super().fit(X + np.random.default_rng().normal(size=X.shape), y)


class Vandal(LogisticRegression):
    def fit(self, X, y):
        X *= 2
        return super().fit(X, y)


class BadKey(LogisticRegression):
    def fit(self, X, y, cache=uncached):
        return super().fit(cache("scaled", lambda: X * self.C), y)


class Stuck(Tuner):
    def propose(self, history, rng):
        return np.zeros(len(history.axes))


@pytest.mark.parametrize(
    ("spec", "advice"),
    [
        (ClassifierSpec("x", Unseeded), "repeatable: Two fits differ"),
        (ClassifierSpec("x", Vandal), "Work on a copy"),
        (ClassifierSpec("x", BadKey, {"C": Float(1, 9)}), "into its key"),
        (ClassifierSpec("x", LogisticRegression, {"C": Float(-1, 9)}), r"At \{'C': -1.*Narrow the space"),
        (ClassifierSpec("x", lambda: LogisticRegression(solver="liblinear")), "Declare multiclass=False"),
        (ClassifierSpec("x", LogisticRegression, view="native"), "With missing values"),
        (SamplerSpec("x", SMOTE, weights=True), "declare weights=False"),
        (TunerSpec("x", Stuck), "same point again"),
    ],
)
def test_each_kind_of_fault_is_found_and_explained(spec, advice):
    with pytest.raises(AssertionError, match=advice):
        check_spec(spec)
