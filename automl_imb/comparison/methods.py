"""Turns the ways of naming a method into settings of the estimator."""

from collections.abc import Iterable, Mapping
from typing import Any

from automl_imb.contract import ClassifierSpec
from automl_imb.errors import InputError, unknown
from automl_imb.registry import Registry

Method = str | ClassifierSpec | Mapping[str, Any]


def method_settings(methods: Iterable[Method] | Mapping[str, Method], registry: Registry) -> dict[str, dict[str, Any]]:
    """By label: a name or a spec is its own label, and a mapping gives the labels."""
    pairs = (
        methods.items() if isinstance(methods, Mapping) else ((getattr(each, "name", each), each) for each in methods)
    )
    settings = {str(label): _settings(method, registry) for label, method in pairs}
    if len(settings) < 2:
        raise InputError("A comparison needs at least two different methods. Name another with --method.")
    return settings


def _settings(method: Method, registry: Registry) -> dict[str, Any]:
    if method == "auto":
        return {}
    plain = {f"{kind}s": [_nothing(kind, registry)] for kind in ("feature", "selector", "sampler")} | {
        "ensemble": False
    }
    if isinstance(method, ClassifierSpec):
        return plain | {"classifiers": [method]}
    if isinstance(method, Mapping):
        return plain | dict(method)
    named: dict[str, Any] = {}
    for name in (part.strip().lower() for part in method.split("+")):
        found = [each.spec for each in registry.components if each.spec.name.lower() == name]
        if not found:
            raise unknown("component", name, ["auto", *sorted({each.spec.name for each in registry.components})])
        if found[-1].build:  # "none" only says what is so anyway.
            if (key := f"{found[-1].kind}s") in named and key != "features":
                raise InputError(f"The method {method!r} names two {key}. A method has one of each kind at most.")
            named.setdefault(key, []).append(name)
    if "classifiers" not in named:
        raise InputError(f"The method {method!r} names no classifier. Add one, as in smote+logistic.")
    return plain | named


def _nothing(kind: str, registry: Registry) -> str:
    return next(spec.name for spec in registry.resolve(kind, None) if spec.build is None)
