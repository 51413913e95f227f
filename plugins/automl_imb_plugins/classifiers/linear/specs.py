"""Specs, builders and costs of the linear models and of discriminant analysis."""

from typing import Any

from automl_imb.contract import Choice, ClassifierSpec, DataSummary, Float, Int, Params, suits_newton
from automl_imb_plugins.classifiers.sizes import n_models
from automl_imb_plugins.classifiers.spaces import BALANCE, SMOOTH, SMOOTH_VIEWS
from automl_imb_plugins.lazy import dotted, later, moved_class
from automl_imb_plugins.suitability import too_few_rows

# Solving with a covariance matrix takes time cubic in the features.
MOST_COVARIANCE_FEATURES = 1000
# Newton's method takes about this share of the time of a first-order solver.
NEWTON_SHARE = 0.3

MOVED_LOGISTIC = moved_class("LogisticClassifier", "classifiers.logistic", "classifiers.linear.logistic")
MOVED_EXPANDED = moved_class("ExpandedClassifier", "classifiers.expanded", "classifiers.linear.expanded")
MOVED_SPLINES = moved_class("Splines", "classifiers.expanded", "classifiers.linear.expanded")
MOVED_LINEAR_SVM = {dotted("classifiers.unchecked.LinearSVC"): "sklearn.svm.LinearSVC"}
MOVED_DISCRIMINANT = {
    dotted("classifiers.unchecked.LinearDiscriminantAnalysis"): (
        "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"
    )
}


def linear_specs() -> list[ClassifierSpec]:
    return [
        ClassifierSpec(
            "logistic",
            logistic,
            {"C": Float(1e-3, 1e3, log=True), **SMOOTH},
            description="Logistic regression",
            seconds=logistic_seconds,
            moved=MOVED_LOGISTIC,
            onnx=later("classifiers.linear.onnx.linear"),
        ),
        ClassifierSpec(
            "spline_logistic",
            spline_logistic,
            {"C": Float(0.01, 100, log=True), "n_knots": Int(3, 8), **SMOOTH},
            description="Logistic regression on splines of each column",
            seconds=spline_seconds,
            refit=True,
            trusted=[dotted("classifiers.linear.expanded.Splines")],
            moved=MOVED_EXPANDED | MOVED_SPLINES | MOVED_LOGISTIC,
        ),
        ClassifierSpec(
            "linear_discriminant",
            linear_discriminant,
            {"shrinkage": Float(1e-3, 0.9, log=True), "view": Choice(["scaled", "ranked"])},
            description="Linear discriminant analysis with shrinkage",
            seconds=discriminant_seconds,
            refit=True,
            unsuitable=unsuited_to_covariance,
            moved=MOVED_DISCRIMINANT,
            onnx=later("classifiers.linear.onnx.linear"),
        ),
        ClassifierSpec(
            "quadratic_discriminant",
            quadratic_discriminant,
            {"shrinkage": Float(0.01, 0.9, log=True), **SMOOTH_VIEWS},
            description="Quadratic discriminant analysis with shrinkage",
            seconds=discriminant_seconds,
            refit=True,
            unsuitable=unsuited_to_covariance,
        ),
        ClassifierSpec(
            "linear_svm",
            linear_svm,
            {"C": Float(1e-3, 1e3, log=True), **BALANCE},
            description="Linear support vector machine",
            seconds=linear_seconds,
            moved=MOVED_LINEAR_SVM,
            onnx=later("classifiers.linear.onnx.linear"),
        ),
    ]


def unsuited_to_covariance(data: DataSummary) -> str | None:
    if data.n_features > MOST_COVARIANCE_FEATURES:
        return f"there are over {MOST_COVARIANCE_FEATURES:,} features"
    return too_few_rows(data)


def logistic(**params: Any) -> Any:
    """Build a logistic regression. Settings other than ``C`` are scikit-learn's to apply."""
    from sklearn.linear_model import LogisticRegression

    from automl_imb_plugins.classifiers.linear.logistic import LogisticClassifier

    return LogisticClassifier(**params) if set(params) <= {"C"} else LogisticRegression(**params)


def spline_logistic(n_knots: int = 4, C: float = 1.0) -> Any:
    from automl_imb_plugins.classifiers.linear.expanded import ExpandedClassifier, Splines

    return ExpandedClassifier(Splines(n_knots), logistic(C=C))


def linear_discriminant(shrinkage: float = 0.01) -> Any:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    return LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage)


def quadratic_discriminant(shrinkage: float = 0.3) -> Any:
    from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

    return QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=shrinkage)


def linear_svm(**params: Any) -> Any:
    from sklearn.svm import LinearSVC

    # Where the classes almost separate, as on wide tables, later steps take twenty times as long and change little.
    return LinearSVC(**{"dual": False, "max_iter": 50} | params)


def linear_seconds(params: Params, data: DataSummary) -> float:
    per_row = 1e-6 + 8e-8 * data.n_features
    return 0.003 + data.n_rows * n_models(data) * per_row


def logistic_seconds(params: Params, data: DataSummary) -> float:
    share = NEWTON_SHARE if suits_newton(data.n_features, data.n_classes) else 1
    return share * linear_seconds(params, data)


def spline_seconds(params: Params, data: DataSummary) -> float:
    expanding = 0.005 + 4e-4 * data.n_features
    fitting = 3 * linear_seconds(params, data)
    scoring = 1e-7 * data.n_scored * data.n_features
    return expanding + fitting + scoring


def discriminant_seconds(params: Params, data: DataSummary) -> float:
    covariance = data.n_rows * (2e-7 + 3e-8 * data.n_features + 1e-10 * data.n_features**2)
    solving = 4e-10 * data.n_features**3
    return 0.002 + covariance + solving
