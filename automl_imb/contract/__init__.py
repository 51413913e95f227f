"""All that a plugin imports."""

from automl_imb.contract.axis import Axis
from automl_imb.contract.cache import Cache, uncached
from automl_imb.contract.context import Context
from automl_imb.contract.hooks import hookimpl
from automl_imb.contract.logistic import NEWTON_COLUMNS, fit_logistic, suits_newton
from automl_imb.contract.origin import far_origin
from automl_imb.contract.spaces import Choice, Float, Int, Params, Space
from automl_imb.contract.specs import (
    ClassifierSpec,
    ColumnSummary,
    DataSummary,
    FeatureSpec,
    SamplerSpec,
    SelectorSpec,
    Spec,
    Start,
    TunerSpec,
)
from automl_imb.contract.tensor import DOUBLE, FLOAT, Columns, Tensor, apply, hstack, where
from automl_imb.contract.tensor_trees import Steps, Tree, stepped, sum_of_trees
from automl_imb.contract.thinning import thin
from automl_imb.contract.timeline import Timeline
from automl_imb.contract.tuner import History, Tuner

__all__ = [
    "DOUBLE",
    "FLOAT",
    "NEWTON_COLUMNS",
    "Axis",
    "Cache",
    "Choice",
    "ClassifierSpec",
    "ColumnSummary",
    "Columns",
    "Context",
    "DataSummary",
    "FeatureSpec",
    "Float",
    "History",
    "Int",
    "Params",
    "SamplerSpec",
    "SelectorSpec",
    "Space",
    "Spec",
    "Start",
    "Steps",
    "Tensor",
    "Timeline",
    "Tree",
    "Tuner",
    "TunerSpec",
    "apply",
    "far_origin",
    "fit_logistic",
    "hookimpl",
    "hstack",
    "stepped",
    "suits_newton",
    "sum_of_trees",
    "thin",
    "uncached",
    "where",
]
