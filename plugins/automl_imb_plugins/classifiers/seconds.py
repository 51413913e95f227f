"""Rough times of one fit and its predictions, on one core. The search corrects them by what it measures."""

from automl_imb.contract import DataSummary, Params, suits_newton


def _models(data: DataSummary) -> int:
    return 1 if data.n_classes == 2 else data.n_classes


def _width(params: Params, data: DataSummary) -> int:
    return data.n_features + (min(data.n_features, 64) + 2 if params.get("view") == "projected" else 0)


def _kernel_scoring(data: DataSummary) -> float:
    return data.n_rows * data.n_scored * (1.5e-9 + 5e-11 * data.n_features)


def boosting(params: Params, data: DataSummary) -> float:
    leaves = params.get("num_leaves", 2 ** params.get("max_depth", 4))
    leaves, columns = min(leaves, data.n_rows / 20 + 2), _width(params, data) * params.get("colsample_bytree", 0.7)
    per_tree = 3e-5 + leaves * (2.5e-6 + 2e-7 * columns) + data.n_rows * (7e-8 + 1e-9 * columns * leaves**0.3)
    per_tree += data.n_scored * 1.5e-8 * leaves**0.4
    return 0.003 + 4e-8 * data.n_rows * data.n_features + params.get("n_estimators", 150) * _models(data) * per_tree


def slow_boosting(params: Params, data: DataSummary) -> float:
    return 2.5 * boosting(params, data)


def extra_trees(params: Params, data: DataSummary) -> float:
    per_row = 3e-7 + 4.5e-8 * _width(params, data) * params.get("max_features", 0.3)
    return params.get("n_estimators", 40) * (
        1.2e-3 + 8e-8 * data.n_scored + data.n_rows * per_row * data.n_classes**0.5
    )


def forest(params: Params, data: DataSummary) -> float:
    per_row = 4e-7 + 2.2e-7 * _width(params, data) * params.get("max_features", 0.3)
    return params.get("n_estimators", 40) * (
        1.5e-3 + 8e-8 * data.n_scored + data.n_rows * per_row * data.n_classes**0.5
    )


def balanced_forest(params: Params, data: DataSummary) -> float:
    drawn = DataSummary((data.rarest,) * data.n_classes, data.n_features)
    return forest(params, drawn) + params.get("n_estimators", 40) * (2e-3 + 1e-7 * (data.n_rows + data.n_scored))


def easy_ensemble(params: Params, data: DataSummary) -> float:
    per_stump = 3e-3 + 8e-8 * data.rarest * data.n_classes * data.n_features + 1e-7 * (data.n_rows + data.n_scored)
    return params.get("n_estimators", 10) * params.get("rounds", 10) * per_stump


def linear(params: Params, data: DataSummary) -> float:
    return 0.003 + data.n_rows * _models(data) * (1e-6 + 8e-8 * data.n_features)


def logistic(params: Params, data: DataSummary) -> float:
    return linear(params, data) * (0.3 if suits_newton(data.n_features, data.n_classes) else 1)


def discriminant(params: Params, data: DataSummary) -> float:
    return (
        0.002 + data.n_rows * (2e-7 + 3e-8 * data.n_features + 1e-10 * data.n_features**2) + 4e-10 * data.n_features**3
    )


def splines(params: Params, data: DataSummary) -> float:
    return 0.005 + 4e-4 * data.n_features + 3 * linear(params, data) + 1e-7 * data.n_scored * data.n_features


def nystroem(params: Params, data: DataSummary) -> float:
    size = params.get("n_components", 200)
    return (
        0.005
        + 1e-9 * size**3
        + 2e-8 * size * data.n_scored
        + data.n_rows * size * (4e-8 * _models(data) + 1e-10 * (size + data.n_features))
    )


def neighbours(params: Params, data: DataSummary) -> float:
    return 0.003 + data.n_rows * data.n_scored * (8e-9 + 8e-11 * data.n_features)


def mlp(params: Params, data: DataSummary) -> float:
    per_row = params.get("units", 32) * (1e-8 + 1.3e-10 * data.n_features) + 5e-8 * data.n_classes
    return params.get("max_iter", 60) * (4e-4 + 4e-6 * data.n_features + data.n_rows * per_row)


def svm(params: Params, data: DataSummary) -> float:
    return 0.001 + data.n_rows**2 * (1e-9 + 4e-9 * _models(data) + 6e-11 * data.n_features) + _kernel_scoring(data)


def kernel_machine(params: Params, data: DataSummary) -> float:
    passes = params.get("rounds", 1) + 1
    solves = passes + (5 * _models(data) if params.get("amplitude") else 0)
    per_pair = passes * (6e-9 + 6e-11 * data.n_features * _models(data)) + solves * (3e-9 + 5e-12 * data.n_rows)
    return 0.002 + data.n_rows**2 * per_pair + _kernel_scoring(data)


def stumps(params: Params, data: DataSummary) -> float:
    return 0.001 + data.n_rows * (data.n_features + 3) * (
        3e-8 + 2.4e-9 * params.get("n_estimators", 50) * _models(data)
    )
