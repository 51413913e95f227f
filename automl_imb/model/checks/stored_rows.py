"""Checks on scikit-learn's models that keep training rows, which compiled code reads by the sizes of other arrays.

Some of those arrays have private names, and there is no public way to read them. They are a part of the stored format
all the same.
"""

from typing import Any

import numpy as np

from automl_imb.model.checks.damage import require, within


def check_neighbours(model: Any) -> None:
    fault = "a model of nearest neighbours does not have a class for each of its rows"
    require(model._fit_X.shape == (model.n_samples_fit_, model.n_features_in_), fault)
    require(len(model._y) == model.n_samples_fit_, fault)
    if not model.outputs_2d_:
        require(within(model._y, 0, len(model.classes_)), fault)


def check_search_tree(tree: Any) -> None:
    """A ``KDTree`` or ``BallTree``, in which the children of node i are 2i + 1 and 2i + 2."""
    fault = "a search tree does not match its rows"
    rows, order, nodes, bounds = (np.asarray(each) for each in tree.get_arrays())
    require(np.array_equal(np.sort(order), np.arange(len(rows))), fault)
    require(len(nodes) > 0 and bounds.shape[1:] == (len(nodes), rows.shape[1]), fault)
    require(len(bounds) == (2 if type(tree).__name__ == "KDTree" else 1), fault)
    require(within(nodes["idx_start"], 0, nodes["idx_end"] + 1) & (nodes["idx_end"] <= len(rows)), fault)
    require(2 * np.flatnonzero(nodes["is_leaf"] == 0) + 2 < len(nodes), fault)


def check_support_vectors(model: Any) -> None:
    """An ``SVC`` or ``NuSVC``, which has a machine for each pair of classes."""
    fault = "a support vector machine's arrays do not match each other"
    n_classes = len(model.classes_)
    n_pairs = n_classes * (n_classes - 1) // 2
    n_vectors = len(model.support_)
    require(len(model._n_support) == n_classes and model._n_support.min() >= 0, fault)
    require(model._n_support.sum() == n_vectors, fault)
    require(model._dual_coef_.shape == (n_classes - 1, n_vectors) and model._intercept_.shape == (n_pairs,), fault)
    require(len(model._probA) == len(model._probB) and len(model._probA) in (0, n_pairs), fault)
    require(within(model.support_, 0, model.shape_fit_[0]), fault)
    if model.kernel != "precomputed" and not callable(model.kernel):
        require(model.support_vectors_.shape == (n_vectors, model.n_features_in_), fault)
