"""The candidates from which the opening portfolio is chosen, as (classifier, parameters, most rows)."""


def _lightgbm(view, trees, rate, leaves, child, columns, extra, balance=0.0):
    names = ("n_estimators", "learning_rate", "num_leaves", "min_child_samples", "colsample_bytree", "extra_trees")
    params = dict(zip(names, (trees, rate, leaves, child, columns, extra), strict=True))
    return "lightgbm", {"view": view, **params, "reg_lambda": 1.0, "balance": balance}, None


def _forest(name, view, features, leaf, **more):
    return name, {"view": view, "n_estimators": 40, "max_features": features, "min_samples_leaf": leaf, **more}, 5660


def _kernel(view, kernel, gamma, alpha, rounds, diagonal=True, amplitude=0.0):
    params = {"gamma": gamma, "alpha": alpha, "rounds": rounds, "diagonal": diagonal, "amplitude": amplitude}
    return "kernel_machine", {"view": view, "kernel": kernel, **params, "balance": 0.5}, 710 if amplitude else 1000


def _mlp(view, alpha, iterations, balance):
    return "mlp", {"view": view, "units": 32, "alpha": alpha, "max_iter": iterations, "balance": balance}, 2000


POOL = [
    _lightgbm("projected", 150, 0.06, 16, 5, 0.4, True),
    _lightgbm("projected", 100, 0.06, 12, 8, 0.4, True, 1.0),
    _lightgbm("native", 150, 0.06, 40, 5, 0.7, False),
    _lightgbm("encoded", 150, 0.06, 40, 5, 0.7, False),
    _lightgbm("encoded", 150, 0.08, 16, 3, 0.8, True),
    _lightgbm("native", 150, 0.07, 4, 5, 0.5, False),
    _forest("extra_trees", "projected", 0.3, 2, balance=0.0),
    _forest("extra_trees", "encoded", 0.5, 1, balance=0.0),
    _forest("random_forest", "projected", 0.15, 3, balance=1.0),
    _forest("balanced_forest", "projected", 0.2, 1),
    _kernel("scaled", "laplace", 1.0, 0.1, 0),
    _kernel("whitened", "laplace", 1.0, 0.3, 0),
    _kernel("whitened", "laplace", 0.5, 0.2, 1, diagonal=False),
    _kernel("ranked", "laplace", 1.0, 0.3, 1),
    _kernel("scaled", "laplace", 1.0, 0.2, 2),
    _kernel("whitened", "laplace", 0.5, 0.3, 1, diagonal=False, amplitude=15.0),
    _kernel("whitened", "gaussian", 0.3, 0.2, 0, amplitude=15.0),
    _mlp("whitened", 3.0, 60, 0.0),
    _mlp("whitened", 5.0, 60, 0.5),
    _mlp("scaled", 1.0, 80, 0.0),
    ("logistic", {"view": "scaled", "C": 30.0, "balance": 0.0}, None),
    ("logistic", {"view": "scaled", "C": 0.05, "balance": 1.0}, None),
    ("logistic", {"view": "ranked", "C": 0.1, "balance": 0.0}, None),
    ("logistic", {"view": "whitened", "C": 3.0, "balance": 1.0}, None),
    ("linear_discriminant", {"view": "scaled", "shrinkage": 0.005}, None),
    ("quadratic_discriminant", {"view": "ranked", "shrinkage": 0.3}, None),
    ("spline_logistic", {"view": "ranked", "C": 1.0, "n_knots": 4, "balance": 0.0}, None),
    ("rbf_svm", {"view": "whitened", "C": 1.0, "gamma": "scale", "balance": 1.0}, 1410),
    ("rbf_svm", {"view": "scaled", "C": 3.0, "gamma": "scale", "balance": 0.0}, 1410),
    ("linear_svm", {"C": 1.0, "balance": 1.0}, None),
    ("knn", {"view": "ranked", "n_neighbors": 30}, 2830),
    ("aswboost", {"view": "projected", "theta": -0.03, "n_estimators": 100}, None),
]
