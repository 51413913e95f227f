"""The built-in plugins. These estimators also work on their own, in any scikit-learn or imbalanced-learn pipeline."""

from importlib import import_module
from typing import Any

_HOMES = {
    "AIHSVMClassifier": "systems.aih_svm",
    "ASWBoostCV": "systems.aswboost_cv",
    "AnnealedSVMClassifier": "systems.annealed_svm",
    "BalancedBoostClassifier": "systems.boosting_baselines",
    "ASWBoostClassifier": "classifiers.stumps.aswboost",
    "ArithmeticFeatures": "features.arithmetic",
    "CategoryRates": "features.rates",
    "DateFeatures": "features.dates",
    "RecentLabels": "features.recency",
    "TextScores": "features.text",
    "UsualValues": "features.usual",
    "AnnealingTuner": "tuners.annealing",
    "GridTuner": "tuners.grid",
    "KernelMachineClassifier": "classifiers.kernels.kernel_machine",
    "LightGBMClassifier": "classifiers.boosting.lightgbm",
    "NetworkClassifier": "classifiers.networks.network",
    "RBFSVMClassifier": "classifiers.kernels.rbf_svm",
    "MLPSurrogateTuner": "tuners.mlp_surrogate",
    "MutualInfoSelector": "selectors.mutual_info",
    "RangeSampler": "samplers.range",
    "SlackReplicator": "samplers.slack",
}
__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a worker imports only the plugins that it runs.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
