"""Specs of the papers' systems and baselines. Each runs as its paper ran it, and only when it is named."""

from functools import partial

from automl_imb.contract import ClassifierSpec, hookimpl
from automl_imb_plugins.classifiers.kernels.specs import MOVED_RBF_SVM, RBF_SVM
from automl_imb_plugins.classifiers.linear.specs import MOVED_LINEAR_SVM
from automl_imb_plugins.classifiers.stumps.specs import ASWBOOST, MOVED_ASWBOOST
from automl_imb_plugins.lazy import call, compile_solver, compile_stumps, dotted, later
from automl_imb_plugins.suitability import too_few_rows


@hookimpl
def automl_imb_classifiers() -> list[ClassifierSpec]:
    system = partial(ClassifierSpec, view="encoded", default=False, unsuitable=too_few_rows)
    booster = partial(ClassifierSpec, view="encoded", default=False, warm_up=compile_stumps, moved=MOVED_ASWBOOST)
    trusted = [dotted(ASWBOOST), dotted("systems.boosting_baselines.BalancedStump")]
    balanced = {
        "cost_adaboost": ("cost", "AdaBoost that starts with heavier rare rows"),
        "smoteboost": ("smote", "AdaBoost with SMOTE in each round"),
        "rusboost": ("undersample", "AdaBoost with random undersampling in each round"),
    }
    return [
        system(
            "aih_svm",
            later("systems.aih_svm.AIHSVMClassifier"),
            description="AIH-SVM: selection, surrogate tuning and slack-guided replication",
            seconds=lambda _, data: 1 + 2e-6 * min(data.n_rows, 2000) ** 2 + 3e-8 * data.n_rows**2,
            max_rows=20_000,
            warm_up=compile_solver,
            trusted=[dotted(RBF_SVM)],
            moved=MOVED_RBF_SVM,
        ),
        system(
            "annealed_svm",
            later("systems.annealed_svm.AnnealedSVMClassifier"),
            description="Range sampling and a linear SVM whose C is annealed",
            seconds=lambda _, data: 1.5 + 5e-5 * data.n_rows * data.n_features,
            moved=MOVED_LINEAR_SVM,
        ),
        booster(
            "aswboost_cv",
            later("systems.aswboost_cv.ASWBoostCV"),
            description="ASWBoost with theta chosen as in its paper",
            seconds=lambda _, data: 0.05 + 4e-6 * data.n_rows * data.n_features,
            unsuitable=too_few_rows,
            trusted=[dotted(ASWBOOST)],
        ),
        booster("adaboost", later(ASWBOOST, balanced=False), description="AdaBoost with 50 stumps"),
        *(
            booster(
                name,
                later("systems.boosting_baselines.BalancedBoostClassifier", method=method),
                description=description,
                seconds=lambda _, data: 0.1 + 2e-6 * data.n_rows * data.n_features,
                trusted=trusted,
            )
            for name, (method, description) in balanced.items()
        ),
        ClassifierSpec(
            "gbdt",
            partial(call, "sklearn.ensemble.GradientBoostingClassifier", n_estimators=50),
            view="encoded",
            default=False,
            description="scikit-learn's gradient boosting with 50 trees",
            seconds=lambda _, data: 0.05 + 8e-6 * data.n_rows * data.n_features,
        ),
    ]
