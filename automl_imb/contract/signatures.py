"""What the functions of plugins and users take."""

from annotationlib import Format
from collections.abc import Callable, Mapping
from functools import lru_cache
from inspect import Parameter, signature
from typing import Any


def parameters_of(function: Callable[..., Any]) -> Mapping[str, Parameter]:
    """A function's parameters, even if its annotations name what is imported only for type checkers."""
    return signature(function, annotation_format=Format.FORWARDREF).parameters


@lru_cache(maxsize=256)
def parameter_names(function: Callable[..., Any]) -> frozenset[str]:
    """What a function takes, remembered because every fit asks."""
    return frozenset(parameters_of(function))


def takes(method: Any, parameter: str) -> bool:
    """Whether a method names a parameter."""
    return parameter in parameter_names(getattr(method, "__func__", method))


def takes_any_keyword(function: Callable[..., Any]) -> bool:
    return any(each.kind is Parameter.VAR_KEYWORD for each in parameters_of(function).values())
