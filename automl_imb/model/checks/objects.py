"""Finds the objects of a loaded model that hold arrays for compiled code, and has each checked."""

from collections.abc import Callable, Iterator
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np
from scipy import sparse

from automl_imb.model.checks import stored_rows, trees

# By the name of a class of scikit-learn's, so that a model does not wait for modules that it has no use for. Each
# has the attribute that shows it to be fitted: an ensemble also keeps the unfitted estimator that it copies.
CHECKS: dict[str, tuple[str, Callable[[Any], None]]] = {
    "BaseDecisionTree": ("tree_", trees.check_tree_owner),
    "BaseEnsemble": ("estimators_", trees.check_tree_ensemble),
    "GradientBoostingClassifier": ("estimators_", trees.check_gradient_boosting),
    "BaseHistGradientBoosting": ("n_features_in_", trees.check_histogram_boosting),
    "KNeighborsClassifier": ("classes_", stored_rows.check_neighbours),
    "RadiusNeighborsClassifier": ("classes_", stored_rows.check_neighbours),
    "KDTree": ("data", stored_rows.check_search_tree),
    "BallTree": ("data", stored_rows.check_search_tree),
    "BaseSVC": ("support_", stored_rows.check_support_vectors),
}
PLAIN = frozenset({str, int, float, bool, bytes, type(None)})


def check_objects(stored: Any) -> None:
    """Raise if an object within ``stored`` is unsound. A plugin's estimator may have a ``check_loaded``."""
    found = []
    for each in _objects_within(stored):
        kind: type = type(each)
        if "Tree" in _library_names(kind):
            found.append(each)
        for fitted, check in _checks_of(kind):
            if hasattr(each, fitted):
                check(each)
        if sparse.issparse(each) and hasattr(each, "check_format"):
            each.check_format(full_check=True)
        if hasattr(kind, "check_loaded") and any(name.endswith("_") for name in vars(each)):
            each.check_loaded()
    if found:
        trees.check_trees(found)


@cache
def _library_names(kind: type) -> frozenset[str]:
    """The names of scikit-learn's classes that this one is, or derives from."""
    return frozenset(base.__name__ for base in kind.__mro__ if base.__module__.startswith("sklearn."))


@cache
def _checks_of(kind: type) -> list[tuple[str, Callable[[Any], None]]]:
    return [entry for name, entry in CHECKS.items() if name in _library_names(kind)]


def _objects_within(stored: Any) -> Iterator[Any]:
    """Each object that can be reached through containers and attributes, once."""
    waiting = [stored]
    seen = set()
    while waiting:
        each = waiting.pop()
        if type(each) in PLAIN or id(each) in seen:
            continue
        seen.add(id(each))
        if isinstance(each, np.ndarray):
            waiting.extend(each.flat if each.dtype == object else ())
        elif isinstance(each, dict):
            waiting.extend(each.values())
        elif isinstance(each, list | tuple | set):
            waiting.extend(each)
        elif not isinstance(each, type | FunctionType):
            yield each
            waiting.extend(getattr(each, "__dict__", {}).values())
