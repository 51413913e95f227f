"""What the search has to beat: plain logistic regression, with its threshold set as the model's is."""

from dataclasses import replace

from sklearn.linear_model import LogisticRegression

from automl_imb.contract import ClassifierSpec, SamplerSpec, SelectorSpec, TunerSpec
from automl_imb.search.catalogue import Components
from automl_imb.search.problem import Problem

NAME = "(baseline)"
SPECS = (
    SelectorSpec(NAME, None),
    SamplerSpec(NAME, None),
    ClassifierSpec(
        NAME, LogisticRegression, max_rows=4000, seconds=lambda _, data: 1e-7 * data.n_rows * data.n_features
    ),
    TunerSpec(NAME, object),  # Never asked: the space is empty.
)


def baseline_of(problem: Problem) -> Problem:
    components = Components({spec.kind: [spec] for spec in SPECS}, frozenset())
    return replace(problem, components=components, max_trials=1)
