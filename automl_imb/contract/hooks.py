"""The five hooks. Each only announces specs."""

import pluggy

from automl_imb.contract.specs import ClassifierSpec, FeatureSpec, SamplerSpec, SelectorSpec, TunerSpec

GROUP = "automl_imb"
hookimpl = pluggy.HookimplMarker(GROUP)
hookspec = pluggy.HookspecMarker(GROUP)


@hookspec
def automl_imb_samplers() -> list[SamplerSpec]:
    """Announce class rebalancers."""
    raise NotImplementedError


@hookspec
def automl_imb_classifiers() -> list[ClassifierSpec]:
    """Announce classifiers."""
    raise NotImplementedError


@hookspec
def automl_imb_tuners() -> list[TunerSpec]:
    """Announce Optuna samplers."""
    raise NotImplementedError


@hookspec
def automl_imb_selectors() -> list[SelectorSpec]:
    """Announce feature selectors."""
    raise NotImplementedError


@hookspec
def automl_imb_features() -> list[FeatureSpec]:
    """Announce feature makers."""
    raise NotImplementedError
