"""Builders of the classifiers that come whole from a library. Each imports its own, when a worker first needs it."""

from typing import Any

from automl_imb.contract import DataSummary


def lightgbm(data: DataSummary, **params: Any) -> Any:
    from automl_imb_plugins.classifiers.lightgbm import LightGBMClassifier

    # Only the native view holds category codes, and only there is each category a single column.
    codes = all(len(block) == 1 for block in data.categorical)
    params = {"max_bin": min(max(data.n_rows // 64, 63), 511)} | params
    return LightGBMClassifier(categorical=[block[0] for block in data.categorical] if codes else [], **params)


def random_forest(**params: Any) -> Any:
    from automl_imb_plugins.classifiers.forests import RandomForestClassifier

    return RandomForestClassifier(**{"n_estimators": 40, "criterion": "entropy"} | params)


def extra_trees(**params: Any) -> Any:
    from automl_imb_plugins.classifiers.forests import ExtraTreesClassifier

    return ExtraTreesClassifier(**{"n_estimators": 40, "criterion": "entropy"} | params)


def balanced_forest(**params: Any) -> Any:
    from imblearn.ensemble import BalancedRandomForestClassifier

    return BalancedRandomForestClassifier(**{"n_estimators": 40} | params)


def easy_ensemble(rounds: int = 10, **params: Any) -> Any:
    from imblearn.ensemble import EasyEnsembleClassifier
    from sklearn.ensemble import AdaBoostClassifier

    return EasyEnsembleClassifier(estimator=AdaBoostClassifier(n_estimators=rounds), **params)


def logistic(**params: Any) -> Any:
    """Settings other than ``C`` are scikit-learn's to apply."""
    from sklearn.linear_model import LogisticRegression

    from automl_imb_plugins.classifiers.logistic import LogisticClassifier

    return LogisticClassifier(**params) if set(params) <= {"C"} else LogisticRegression(**params)


def linear_discriminant(shrinkage: float = 0.01) -> Any:
    from automl_imb_plugins.classifiers.unchecked import LinearDiscriminantAnalysis

    return LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage)


def quadratic_discriminant(shrinkage: float = 0.3) -> Any:
    from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

    return QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=shrinkage)


def spline_logistic(n_knots: int = 4, C: float = 1.0) -> Any:
    from automl_imb_plugins.classifiers.expanded import ExpandedClassifier, Splines

    return ExpandedClassifier(Splines(n_knots), logistic(C=C))


def nystroem(data: DataSummary, n_components: int = 200, gamma: float = 0.5, C: float = 10.0) -> Any:
    from sklearn.kernel_approximation import Nystroem

    from automl_imb_plugins.classifiers.expanded import ExpandedClassifier
    from automl_imb_plugins.classifiers.logistic import LogisticClassifier

    basis = Nystroem(gamma=gamma / data.n_features, n_components=min(n_components, data.n_rows))
    return ExpandedClassifier(basis, LogisticClassifier(C, tol=1e-3))


def linear_svm(**params: Any) -> Any:
    from automl_imb_plugins.classifiers.unchecked import LinearSVC

    # Where the classes almost separate, as on wide tables, later steps take twenty times as long and change little.
    return LinearSVC(**{"dual": False, "max_iter": 50} | params)


def knn(data: DataSummary, n_neighbors: int = 15, **params: Any) -> Any:
    from sklearn.neighbors import KNeighborsClassifier

    return KNeighborsClassifier(min(n_neighbors, data.n_rows), **{"weights": "distance", "algorithm": "brute"} | params)


def mlp(units: int = 32, **params: Any) -> Any:
    from automl_imb_plugins.classifiers.unchecked import MLPClassifier

    return MLPClassifier(**{"hidden_layer_sizes": (units,), "solver": "lbfgs", "max_iter": 60} | params)
