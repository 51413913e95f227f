"""The forests as steps of an ONNX graph."""

from typing import Any

import numpy as np

from automl_imb.contract import DOUBLE, FLOAT, Tensor, Tree, sum_of_trees


def forest(model: Any, X: Tensor) -> Tensor:
    """The classes' shares of the votes. An ONNX tree adds to one class, so the first gets what the others leave."""
    X = (X if model.origin_ is None else X - model.origin_).cast(FLOAT).cast(DOUBLE)
    others = len(model.classes_) - 1
    trees = [_tree(each.tree_, output) for each in model.estimators_ for output in range(others)]
    shares = np.hstack([-np.ones((others, 1)), np.eye(others)]) / len(model.estimators_)
    return sum_of_trees(X, trees) @ shares + np.eye(others + 1)[0]


def _tree(tree: Any, output: int) -> Tree:
    is_split = tree.children_left >= 0
    places = np.where(is_split, is_split.cumsum() - 1, -(~is_split).cumsum())
    return Tree(
        tree.feature[is_split],
        tree.threshold[is_split],
        tree.missing_go_to_left[is_split],
        places[tree.children_left[is_split]],
        places[tree.children_right[is_split]],
        tree.value[~is_split, 0, output + 1],
        output,
    )
