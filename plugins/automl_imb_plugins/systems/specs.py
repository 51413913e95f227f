"""Specs of the papers' systems and baselines. Each runs as its paper ran it, and only when it is named."""

from functools import partial
from importlib import import_module
from typing import Any

from automl_imb.contract import ClassifierSpec, hookimpl
from automl_imb_plugins.classifiers.aswboost import ASWBoostClassifier, compile_stumps
from automl_imb_plugins.classifiers.rbf_svm import RBFSVMClassifier, compile_solver
from automl_imb_plugins.suitability import too_few_rows

BASELINES = f"{__package__}.boosting_baselines"


def build(module: str, name: str, **params: Any) -> Any:
    return getattr(import_module(module), name)(**params)


@hookimpl
def automl_imb_classifiers() -> list[ClassifierSpec]:
    system = partial(ClassifierSpec, view="encoded", default=False, unsuitable=too_few_rows)
    booster = partial(ClassifierSpec, view="encoded", default=False, warm_up=compile_stumps)
    trusted: Any = [ASWBoostClassifier, f"{BASELINES}.BalancedStump"]
    balanced = {
        "cost_adaboost": ("cost", "AdaBoost that starts with heavier rare rows"),
        "smoteboost": ("smote", "AdaBoost with SMOTE in each round"),
        "rusboost": ("undersample", "AdaBoost with random undersampling in each round"),
    }
    return [
        system(
            "aih_svm",
            partial(build, f"{__package__}.aih_svm", "AIHSVMClassifier"),
            description="AIH-SVM: selection, surrogate tuning and slack-guided replication",
            seconds=lambda _, data: 1 + 2e-6 * min(data.n_rows, 2000) ** 2 + 3e-8 * data.n_rows**2,
            max_rows=20_000,
            warm_up=compile_solver,
            trusted=[RBFSVMClassifier],
        ),
        system(
            "annealed_svm",
            partial(build, f"{__package__}.annealed_svm", "AnnealedSVMClassifier"),
            description="Range sampling and a linear SVM whose C is annealed",
            seconds=lambda _, data: 1.5 + 5e-5 * data.n_rows * data.n_features,
        ),
        booster(
            "aswboost_cv",
            partial(build, f"{__package__}.aswboost_cv", "ASWBoostCV"),
            description="ASWBoost with theta chosen as in its paper",
            seconds=lambda _, data: 0.05 + 4e-6 * data.n_rows * data.n_features,
            unsuitable=too_few_rows,
            trusted=[ASWBoostClassifier],
        ),
        booster("adaboost", partial(ASWBoostClassifier, balanced=False), description="AdaBoost with 50 stumps"),
        *(
            booster(
                name,
                partial(build, BASELINES, "BalancedBoostClassifier", method=method),
                description=description,
                seconds=lambda _, data: 0.1 + 2e-6 * data.n_rows * data.n_features,
                trusted=trusted,
            )
            for name, (method, description) in balanced.items()
        ),
        ClassifierSpec(
            "gbdt",
            partial(build, "sklearn.ensemble", "GradientBoostingClassifier", n_estimators=50),
            view="encoded",
            default=False,
            description="scikit-learn's gradient boosting with 50 trees",
            seconds=lambda _, data: 0.05 + 8e-6 * data.n_rows * data.n_features,
        ),
    ]
