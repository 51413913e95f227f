"""The check that arrays of children describe trees, whichever library they are from."""

import numpy as np

from automl_imb.model.checks.damage import require, within


def check_links(counts: np.ndarray, splits: np.ndarray, children: np.ndarray) -> np.ndarray:
    """Require that every way down each tree ends at a leaf of that tree, and return the children's positions.

    The trees' nodes follow each other, ``counts`` to a tree, with the root first. ``splits`` has the positions of those
    that are no leaves, and ``children`` two rows with their children, numbered within their own tree.
    """
    require(counts > 0, "a tree has no nodes")
    ends = counts.cumsum()
    tree_of = np.repeat(np.arange(len(counts)), counts)[splits]
    positions = children.astype(np.int64) + (ends - counts)[tree_of]
    # Every library numbers a child after its parent, which rules out a loop.
    require(within(positions, splits + 1, ends[tree_of]), "a node of a tree leads back up it, or out of it")
    parents = np.bincount(positions.ravel(), minlength=ends[-1])
    parents[ends - counts] += 1
    require(parents == 1, "a node of a tree has two parents, or none")
    return positions
