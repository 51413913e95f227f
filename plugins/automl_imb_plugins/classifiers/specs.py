"""The built-in classifiers' specs. Their starting points are in portfolio.toml."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from automl_imb.contract import Choice, ClassifierSpec, DataSummary, Float, Int, hookimpl
from automl_imb_plugins.classifiers import library, seconds, trees
from automl_imb_plugins.classifiers.portfolio import read_portfolio, starts
from automl_imb_plugins.lazy import compile_solver, compile_stumps, dotted, later
from automl_imb_plugins.limits import KERNEL_ROWS
from automl_imb_plugins.suitability import too_few_rows

BALANCE = {"balance": Choice([0.0, 0.5, 1.0])}
SMOOTH = {"view": Choice(["scaled", "ranked", "whitened"]), **BALANCE}
FOREST = {
    "view": Choice(["encoded", "projected"]),
    "n_estimators": Choice([40, 80, 160]),
    "max_features": Float(0.1, 1.0, log=True),
    "min_samples_leaf": Int(1, 12, log=True),
}
BOOSTING = {"n_estimators": Int(50, 400, log=True), "learning_rate": Float(0.02, 0.2, log=True), **BALANCE}
EXTRA = {**BOOSTING, "max_depth": Int(2, 7), "reg_lambda": Float(0.3, 30, log=True)}
TREE = ["sklearn.tree._tree.Tree"]
# Trees of imbalanced-learn keep the samplers that drew their rows.
BAGGED = [
    *TREE,
    "collections.OrderedDict",
    "imblearn.pipeline.Pipeline",
    "imblearn.under_sampling._prototype_selection._random_under_sampler.RandomUnderSampler",
]


def too_few_for_covariance(data: DataSummary) -> str | None:
    if data.n_features > 1000:
        return "there are over 1,000 features"
    return too_few_rows(data)


@hookimpl
def automl_imb_classifiers() -> list[ClassifierSpec]:
    portfolio = read_portfolio()

    def spec(name: str, build: Callable[..., Any], space: Any, description: str, **more: Any) -> ClassifierSpec:
        return ClassifierSpec(
            name, build, space, starts=partial(starts, portfolio, name), description=description, **more
        )

    def importing(module: str) -> Callable[[], object]:
        return partial(import_module, module)

    return [
        spec(
            "lightgbm",
            library.lightgbm,
            {
                **BOOSTING,
                "view": Choice(["native", "encoded", "projected"]),
                "num_leaves": Int(2, 256, log=True),
                "min_child_samples": Int(2, 60, log=True),
                "colsample_bytree": Float(0.2, 1.0),
                "reg_lambda": Float(0.1, 30, log=True),
                "extra_trees": Choice([False, True]),
            },
            "LightGBM's gradient-boosted trees",
            view="native",
            seconds=seconds.boosting,
            warm_up=partial(trees.warm_up, "lightgbm"),
            trusted=["lightgbm.basic.Booster"],
        ),
        spec(
            "extra_trees",
            library.extra_trees,
            {**FOREST, **BALANCE},
            "Extremely randomised trees",
            view="encoded",
            seconds=seconds.extra_trees,
            warm_up=partial(trees.warm_up, "sklearn.ensemble"),
            max_rows=100_000,
            trusted=TREE,
        ),
        spec(
            "random_forest",
            library.random_forest,
            {**FOREST, **BALANCE},
            "Random forest",
            view="encoded",
            seconds=seconds.forest,
            warm_up=partial(trees.warm_up, "sklearn.ensemble"),
            max_rows=100_000,
            trusted=TREE,
        ),
        spec(
            "balanced_forest",
            library.balanced_forest,
            FOREST,
            "A random forest whose trees each see equal classes",
            view="encoded",
            seconds=seconds.balanced_forest,
            warm_up=importing("imblearn.ensemble"),
            max_rows=100_000,
            trusted=BAGGED,
        ),
        spec(
            "easy_ensemble",
            library.easy_ensemble,
            {"n_estimators": Int(4, 20, log=True), "rounds": Int(5, 40, log=True)},
            "AdaBoost on several balanced samples",
            view="encoded",
            seconds=seconds.easy_ensemble,
            warm_up=importing("imblearn.ensemble"),
            max_rows=100_000,
            trusted=BAGGED,
        ),
        spec(
            "logistic",
            library.logistic,
            {"C": Float(1e-3, 1e3, log=True), **SMOOTH},
            "Logistic regression",
            seconds=seconds.logistic,
        ),
        spec(
            "spline_logistic",
            library.spline_logistic,
            {"C": Float(0.01, 100, log=True), "n_knots": Int(3, 8), **SMOOTH},
            "Logistic regression on splines of each column",
            seconds=seconds.splines,
            refit=True,
            trusted=[dotted("classifiers.expanded.Splines")],
        ),
        spec(
            "linear_discriminant",
            library.linear_discriminant,
            {"shrinkage": Float(1e-3, 0.9, log=True), "view": Choice(["scaled", "ranked"])},
            "Linear discriminant analysis with shrinkage",
            seconds=seconds.discriminant,
            refit=True,
            unsuitable=too_few_for_covariance,
        ),
        spec(
            "quadratic_discriminant",
            library.quadratic_discriminant,
            {"shrinkage": Float(0.01, 0.9, log=True), "view": SMOOTH["view"]},
            "Quadratic discriminant analysis with shrinkage",
            seconds=seconds.discriminant,
            refit=True,
            unsuitable=too_few_for_covariance,
        ),
        spec(
            "knn",
            library.knn,
            {"n_neighbors": Int(3, 100, log=True), "view": SMOOTH["view"]},
            "Nearest neighbours, weighted by distance",
            seconds=seconds.neighbours,
            refit=True,
            max_rows=20_000,
        ),
        spec(
            "mlp",
            library.mlp,
            {"units": Choice([16, 32, 64]), "alpha": Float(0.1, 30, log=True), "max_iter": Int(40, 200), **SMOOTH},
            "A neural network with one hidden layer",
            seconds=seconds.mlp,
            warm_up=importing("sklearn.neural_network"),
        ),
        spec(
            "rbf_svm",
            later("classifiers.rbf_svm.RBFSVMClassifier"),
            {"C": Float(0.01, 100, log=True), "gamma": Float(0.001, 1, log=True), **SMOOTH},
            "Support vector machine with an RBF kernel",
            seconds=seconds.svm,
            refit=True,
            max_rows=KERNEL_ROWS,
            warm_up=compile_solver,
        ),
        spec(
            "linear_svm",
            library.linear_svm,
            {"C": Float(1e-3, 1e3, log=True), **BALANCE},
            "Linear support vector machine",
            seconds=seconds.linear,
        ),
        spec(
            "nystroem",
            library.nystroem,
            {
                "n_components": Choice([100, 200, 400]),
                "gamma": Float(0.05, 5, log=True),
                "C": Float(0.3, 300, log=True),
                **SMOOTH,
            },
            "Logistic regression on an approximate RBF kernel, for large tables",
            seconds=seconds.nystroem,
            refit=True,
            max_rows=200_000,
        ),
        spec(
            "kernel_machine",
            later("classifiers.kernel_machine.KernelMachineClassifier"),
            {
                "gamma": Float(0.1, 4, log=True),
                "alpha": Float(0.02, 2, log=True),
                "rounds": Int(0, 2),
                "diagonal": Choice([False, True]),
                "kernel": Choice(["laplace", "gaussian"]),
                "amplitude": Choice([0.0, 5.0, 15.0, 50.0]),
                **SMOOTH,
            },
            "Kernel regression with a learnt metric",
            seconds=seconds.kernel_machine,
            refit=True,
            max_rows=3000,
            warm_up=later("classifiers.kernels.compile_kernels"),
        ),
        spec(
            "aswboost",
            later("classifiers.aswboost.ASWBoostClassifier"),
            {
                # Far from zero, boosting stalls within a few rounds.
                "theta": Choice([-0.5, -0.2, -0.08, -0.03, -0.01, 0.0, 0.01, 0.03, 0.08, 0.2, 0.5]),
                "n_estimators": Int(20, 400, log=True),
                "view": FOREST["view"],
            },
            "Boosted stumps with an asymmetric weight update",
            view="encoded",
            seconds=seconds.stumps,
            warm_up=compile_stumps,
        ),
        *(
            spec(
                name,
                later(f"classifiers.extras.{title}Classifier"),
                EXTRA,
                f"Gradient-boosted trees; install automl-imb[{name}]",
                view="native",
                seconds=seconds.slow_boosting,
                requires=[name],
                warm_up=importing(name),
            )
            for name, title in (("xgboost", "XGBoost"), ("catboost", "CatBoost"))
        ),
    ]
