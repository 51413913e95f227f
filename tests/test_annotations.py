"""Users' code may annotate with names that exist only for type checkers, since annotations are evaluated lazily."""

from typing import TYPE_CHECKING

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

from automl_imb import ClassifierSpec
from automl_imb.errors import InputError
from automl_imb.testing import check_spec
from tests.support import quick

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from automl_imb.contract import Context, DataSummary


class Annotated(LogisticRegression):
    def fit(self, X, y, sample_weight: ArrayLike | None = None, context: Context | None = None):
        self.columns_ = context and context.columns
        return super().fit(X, y, sample_weight)


def annotated(data: DataSummary):
    return Annotated()


def agreement(y_true: ArrayLike, y_pred: ArrayLike):
    return np.mean(y_true == y_pred)


def test_a_plugin_and_a_metric_with_such_annotations_work():
    X, y = make_classification(300, 4, weights=[0.8], random_state=0)
    spec = ClassifierSpec("annotated", annotated)
    check_spec(spec)
    model = quick(metric=agreement, classifiers=[spec]).fit(X, y, sample_weight=1 + y)
    assert len(model.best_pipeline_[-1].columns_) == 4
    assert model.score(X, y) == np.mean(model.predict(X) == y)


def test_a_builder_that_cannot_be_sent_for_its_annotations_is_told_the_remedy():
    def local(data: DataSummary):
        return LogisticRegression()

    with pytest.raises(InputError, match="from __future__ import annotations"):
        quick(classifiers=[ClassifierSpec("local", local)]).fit(*make_classification(100, 4, random_state=0))
