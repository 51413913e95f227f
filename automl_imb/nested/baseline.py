"""What the search has to beat: plain logistic regression, with its threshold set as the model's is."""

from collections.abc import Iterable
from dataclasses import replace

from sklearn.linear_model import LogisticRegression

from automl_imb.contract import (
    ClassifierSpec,
    DataSummary,
    SamplerSpec,
    SelectorSpec,
    suits_newton,
)
from automl_imb.evaluation.candidate import Candidate
from automl_imb.search.problem import Problem
from automl_imb.search.space import Components

NAME = "(baseline)"
# Thinning keeps the rare rows, so more than this hardly changes a linear model.
MOST_ROWS = 200_000
# A short budget may leave it fewer. Below this, that can weaken it, and the run says so.
ENOUGH_ROWS = 30_000


def logistic(data: DataSummary) -> LogisticRegression:
    return LogisticRegression(solver="newton-cholesky" if suits_newton(data.n_features, data.n_classes) else "lbfgs")


SPECS = (
    SelectorSpec(NAME, None),
    SamplerSpec(NAME, None),
    ClassifierSpec(NAME, logistic, max_rows=MOST_ROWS, seconds=lambda _, data: 1e-7 * data.n_rows * data.n_features),
)


def baseline_of(problem: Problem) -> Problem:
    components = Components({spec.kind: [spec] for spec in SPECS} | {"tuner": []}, frozenset())
    return replace(problem, components=components, max_trials=1)


def thinning_note(candidates: Iterable[Candidate]) -> str | None:
    if (rows := min((each.rows for each in candidates if each.rows), default=ENOUGH_ROWS)) >= ENOUGH_ROWS:
        return None
    return f"To save time the baseline was fitted on only {rows:,} rows, so the gain over it may be overstated."
