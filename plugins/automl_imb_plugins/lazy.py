"""Builders that import on first use, so that listing the plugins does not wait for scikit-learn."""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import Any


def dotted(name: str) -> str:
    """The full name of something in this package."""
    return f"{__package__}.{name}"


def moved_class(name: str, former_module: str, current_module: str) -> dict[str, str]:
    """A spec's ``moved`` for a class that went from one module of this package to another."""
    return {dotted(f"{former_module}.{name}"): dotted(f"{current_module}.{name}")}


@cache
def loaded(module: str) -> Any:
    """A module of this package that is slow to import, such as one that needs numba."""
    return import_module(dotted(module))


def call(path: str, /, *arguments: Any, **params: Any) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)(*arguments, **params)


def later(name: str, /, **params: Any) -> Callable[..., Any]:
    """Stands in for a class or function of this package."""
    return partial(call, dotted(name), **params)


compile_solver = later("classifiers.kernels.rbf_svm.compile_solver")
compile_stumps = later("classifiers.stumps.aswboost.compile_stumps")
