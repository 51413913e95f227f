"""Writes a pipeline as the Python that builds it."""

import math
import sys
from functools import partial
from typing import Any

import numpy as np

from automl_imb.contract.signatures import parameters_of


def pipeline_code(steps: list[tuple[str, Any]]) -> str | None:
    """``None`` if a step holds something that has no importable name."""
    imports = {"from imblearn.pipeline import Pipeline"}
    try:
        lines = "".join(f"    ({name!r}, {_code(step, imports)}),\n" for name, step in steps)
    except ValueError, AttributeError:  # A plugin's step need not keep its parameters under their names.
        return None
    return "\n".join(sorted(imports)) + f"\n\npipeline = Pipeline([\n{lines}])\npipeline.fit(X, y)\n"


def _code(value: Any, imports: set[str]) -> str:
    def call(function: Any, *arguments: Any, **keywords: Any) -> str:
        parts = [_code(each, imports) for each in arguments]
        parts += [f"{name}={_code(each, imports)}" for name, each in keywords.items()]
        return f"{_name(function, imports)}({', '.join(parts)})"

    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if isinstance(value, bool | int | float | str | None):
        return repr(value)
    if isinstance(value, list | tuple):
        parts = ", ".join(_code(each, imports) for each in value)
        return f"[{parts}]" if isinstance(value, list) else f"({parts}{',' * (len(value) == 1)})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_code(key, imports)}: {_code(each, imports)}" for key, each in value.items()) + "}"
    if isinstance(value, partial):
        return call(partial, value.func, *value.args, **value.keywords)
    if hasattr(value, "get_params") and not isinstance(value, type):
        defaults, params = parameters_of(type(value)), value.get_params(deep=False).items()
        changed = {
            name: each for name, each in params if name not in defaults or repr(each) != repr(defaults[name].default)
        }
        return call(type(value), **changed)
    return _name(value, imports)


def _name(value: Any, imports: set[str]) -> str:
    """Import it from the shortest path that has it, which is the public one."""
    path, name = getattr(value, "__module__", "").split("."), getattr(value, "__name__", "")
    for module in (".".join(path[:length]) for length in range(1, len(path) + 1)):
        loaded = sys.modules.get(module)
        if name in dir(loaded) and getattr(loaded, name) is value:
            imports.add(f"from {module} import {name}")
            return str(name)
    raise ValueError(f"{value!r} has no importable name")
