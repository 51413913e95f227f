"""Announces the built-in classifiers: each family's specs, with their starting points from portfolio.toml."""

from dataclasses import replace
from functools import partial

from automl_imb.contract import ClassifierSpec, hookimpl
from automl_imb_plugins.classifiers.boosting.specs import boosting_specs
from automl_imb_plugins.classifiers.forests.specs import forest_specs
from automl_imb_plugins.classifiers.kernels.specs import kernel_specs
from automl_imb_plugins.classifiers.linear.specs import linear_specs
from automl_imb_plugins.classifiers.networks.specs import network_specs
from automl_imb_plugins.classifiers.portfolio import read_portfolio, starts
from automl_imb_plugins.classifiers.stumps.specs import stump_specs

FAMILIES = (boosting_specs, forest_specs, linear_specs, network_specs, kernel_specs, stump_specs)


@hookimpl
def automl_imb_classifiers() -> list[ClassifierSpec]:
    portfolio = read_portfolio()
    return [replace(spec, starts=partial(starts, portfolio, spec.name)) for family in FAMILIES for spec in family()]
