"""Makes a plugin's component for one fit."""

from typing import Any

from automl_imb.contract import DataSummary, Params, Spec

# The search acts on these parameters of a classifier itself.
RESERVED = ("view", "balance")


def build(spec: Spec, params: Params, data: DataSummary, seed: int, threads: int = 1) -> Any:
    """The unfitted component, seeded and held to ``threads``."""
    reserved = RESERVED if spec.kind == "classifier" else ()
    component = spec.create({name: each for name, each in params.items() if name not in reserved}, data=data)
    changes = {}
    for name, value in _parameters(component).items():
        short = name.rpartition("__")[2]
        if short == "random_state" and value is None:
            changes[name] = seed
        elif short == "n_jobs" and (value is not None or threads > 1):
            changes[name] = threads
    if changes:
        component.set_params(**changes)
    return component


def hold_to_one_thread(component: Any) -> None:
    """After a fit on several threads, so that the model does not depend on how many cores were free."""
    if changes := {name: 1 for name in _parameters(component) if name.rpartition("__")[2] == "n_jobs"}:
        component.set_params(**changes)


def _parameters(component: Any) -> dict[str, Any]:
    try:
        return component.get_params()
    except AttributeError:  # A plugin need not list its parameters, or keep them under their names.
        return {}
