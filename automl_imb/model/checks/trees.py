"""Checks on scikit-learn's trees, whose compiled code follows each node's children and column without looking.

There is no public way to read all that such code reads, so the checks use the trees' pickled state and private names.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from automl_imb.model.checks.damage import require, within
from automl_imb.model.checks.links import check_links

LEAF = -1
WRONG_COLUMN = "a tree reads a column that the model lacks"
WRONG_NUMBER = "a tree has a threshold or a value that is not a number"


def check_trees(trees: Sequence[Any]) -> None:
    """Check ``Tree`` objects. They are taken together, since a model may hold thousands of small ones."""
    # Reading a tree's nodes trusts its count.
    require([0 < tree.node_count == tree.capacity for tree in trees], "a tree has not as many nodes as it states")
    require([0 <= tree.max_depth < tree.node_count for tree in trees], "a tree states a depth that it cannot have")
    states = [tree.__getstate__() for tree in trees]
    layout = states[0]["nodes"].dtype
    nodes = np.frombuffer(b"".join(state["nodes"].data for state in states), layout)
    counts = np.array([tree.node_count for tree in trees])
    splits = np.flatnonzero((nodes["left_child"] != LEAF) | (nodes["right_child"] != LEAF))
    left, right = check_links(counts, splits, np.array([nodes["left_child"][splits], nodes["right_child"][splits]]))
    widths = np.repeat([tree.n_features for tree in trees], counts)
    require(within(nodes["feature"][splits], 0, widths[splits]), WRONG_COLUMN)
    require(~np.isnan(nodes["threshold"][splits]), WRONG_NUMBER)
    require(np.isfinite(np.concatenate([state["values"].ravel() for state in states])), WRONG_NUMBER)
    require(nodes["missing_go_to_left"][splits] <= 1, "a tree sends missing values neither left nor right")
    rows = nodes["n_node_samples"]
    require(rows[splits] == rows[left] + rows[right], "a node of a tree has not the rows of its two children")


def check_tree_owner(owner: Any) -> None:
    """A tree checks its input against its owner's width, and not its own."""
    require(owner.tree_.n_features == owner.n_features_in_, WRONG_COLUMN)


def check_tree_ensemble(ensemble: Any) -> None:
    """A forest or a boosted model may hand its rows to its trees unchecked."""
    members = np.ravel(ensemble.estimators_) if isinstance(ensemble.estimators_, np.ndarray) else ensemble.estimators_
    widths = [member.tree_.n_features for member in members if hasattr(member, "tree_")]
    require(max(widths, default=0) <= ensemble.n_features_in_, WRONG_COLUMN)


def check_gradient_boosting(model: Any) -> None:
    """Each round adds a tree to each column of the first guess."""
    columns = 1 if len(model.classes_) == 2 else len(model.classes_)
    guessed = len(getattr(model.init_, "class_prior_", model.classes_))
    sound = model.estimators_.shape[1] == model.n_trees_per_iteration_ == columns and guessed == len(model.classes_)
    require(sound, "a boosted model does not have a tree for each class in each round")


def check_histogram_boosting(model: Any) -> None:
    """Its trees have a layout of their own, and no public name."""
    trees = [tree for each_round in model._predictors for tree in each_round]
    nodes = np.concatenate([tree.nodes for tree in trees])
    counts = np.array([len(tree.nodes) for tree in trees])
    splits = np.flatnonzero(nodes["is_leaf"] == 0)
    check_links(counts, splits, np.array([nodes["left"][splits], nodes["right"][splits]]))
    require(within(nodes["feature_idx"][splits], 0, model.n_features_in_), WRONG_COLUMN)
    require(np.isfinite(nodes["value"]), WRONG_NUMBER)
    on_category = splits[nodes["is_categorical"][splits] != 0]
    sets = np.repeat([len(tree.raw_left_cat_bitsets) for tree in trees], counts)
    fault = "a tree has a split on a category that lacks its codes"
    require(nodes["bitset_idx"][on_category] < sets[on_category], fault)
    require(model._bin_mapper.is_categorical_[nodes["feature_idx"][on_category]], fault)
