"""Reads the forests that earlier releases stored as one tree and a few long arrays."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np


def unpacked_trees(first: Any, each: np.ndarray, nodes: np.ndarray, values: np.ndarray) -> Iterator[Any]:
    """Rebuild the fitted trees. ``each`` has a row for each, of its seed, its depth and its number of nodes.

    The arrays are scikit-learn's pickled state, so there is no public way to make trees of them.
    """
    structure = first.tree_
    end = 0
    for seed, depth, n_nodes in each.tolist():
        own = slice(end, end + n_nodes)
        end += n_nodes
        tree = copy.copy(first)
        tree.random_state = seed
        tree.tree_ = type(structure)(structure.n_features, structure.n_classes, structure.n_outputs)
        tree.tree_.__setstate__({"max_depth": depth, "node_count": n_nodes, "nodes": nodes[own], "values": values[own]})
        yield tree
