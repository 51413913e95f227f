"""AutoML for tables where the class that matters is rare."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from automl_imb.comparison.run import compare
    from automl_imb.contract import (
        Choice,
        ClassifierSpec,
        Context,
        DataSummary,
        FeatureSpec,
        Float,
        Int,
        SamplerSpec,
        SelectorSpec,
        Start,
        Tuner,
        TunerSpec,
        hookimpl,
    )
    from automl_imb.encoding.features import Features
    from automl_imb.errors import AutoImbError, DataWarning, InputError, ModelFileError, SearchError
    from automl_imb.estimator import AutoImbClassifier, load
    from automl_imb.metrics.objectives import Cost, RecallAtFPR, RecallAtPrecision, TopK
    from automl_imb.reading.files import read_table

__all__ = [
    "AutoImbClassifier",
    "AutoImbError",
    "Choice",
    "ClassifierSpec",
    "Context",
    "Cost",
    "DataSummary",
    "DataWarning",
    "FeatureSpec",
    "Features",
    "Float",
    "InputError",
    "Int",
    "ModelFileError",
    "RecallAtFPR",
    "RecallAtPrecision",
    "SamplerSpec",
    "SearchError",
    "SelectorSpec",
    "Start",
    "TopK",
    "Tuner",
    "TunerSpec",
    "compare",
    "hookimpl",
    "load",
    "read_table",
]


def __getattr__(name: str) -> Any:
    # Names load on first use, lightest module first: `--help`, workers and plugins each need only a part.
    if name in __all__:
        for home in (
            "errors",
            "contract",
            "reading.files",
            "encoding.features",
            "metrics.objectives",
            "estimator",
            "comparison.run",
        ):
            if hasattr(module := _imported(home), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _imported(home: str) -> Any:
    from automl_imb.execution.address_space import check_room_to_import, naming_the_limit

    if home != "errors":
        check_room_to_import()
    with naming_the_limit():
        return import_module(f"{__name__}.{home}")


def __dir__() -> list[str]:
    return __all__
