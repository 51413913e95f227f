"""The check on LightGBM's model text. Its parser follows the offsets and counts there without looking."""

import numpy as np

from automl_imb.model.checks.damage import DamageError, require, within
from automl_imb.model.checks.links import check_links

FAULT = "the text of a LightGBM model"
LACKS_CODES = f"{FAULT} has a split on a category that lacks its codes"
TREE_START = "Tree="
BY_SPLIT = (
    "split_feature",
    "split_gain",
    "threshold",
    "decision_type",
    "left_child",
    "right_child",
    "internal_value",
    "internal_weight",
    "internal_count",
)
BY_LEAF = ("leaf_value", "leaf_weight", "leaf_count")
# All that a number can hold, with "inf" and "nan".
NUMERIC = b"0123456789.e+- infa"
# A node's decision_type has four bits, and the lowest marks a split on a category.
DECISION_TYPES = 16
CATEGORICAL = 1


def check_booster_text(model: str) -> None:
    """Require that the text describes whole trees, which read only the columns that the model has."""
    try:
        _check(model)
    except KeyError as error:
        raise DamageError(f"{FAULT} lacks its {error.args[0]}") from error


def _check(model: str) -> None:
    body, ending, _ = model.rpartition("end of trees\n")
    require(bool(ending) and "\0" not in model, f"{FAULT} is cut short")
    # The header holds the names of the columns, which may be anything.
    first = body.index("\n" + TREE_START) + 1
    top = body[:first]
    blocks = body[first:].split(TREE_START)[1:]
    header = _fields(top)
    sizes = [len(TREE_START) + len(block) for block in blocks]
    require(_numbers([header["tree_sizes"]]).tolist() == sizes, f"{FAULT} has wrong offsets")
    outputs = int(header["num_tree_per_iteration"])
    sound = outputs == int(header["num_class"]) and 0 < outputs <= len(blocks) and len(blocks) % outputs == 0
    require(sound, f"{FAULT} does not have a tree for each class in each round")
    trees = [_fields(block) for block in blocks]
    leaves = _numbers([tree["num_leaves"] for tree in trees])
    require(len(leaves) == len(trees) and (leaves > 0).all(), f"{FAULT} has a tree with no leaves")
    _check_lines(trees, "leaf_value", leaves)
    require(not any("n" in tree["leaf_value"] for tree in trees), f"{FAULT} has a leaf that is inf or nan")
    # LightGBM reads no more than the value of a tree that is one leaf.
    if grown := [tree for tree, count in zip(trees, leaves, strict=True) if count > 1]:
        _check_splits(grown, leaves[leaves > 1], int(header["max_feature_idx"]) + 1)


def _check_splits(trees: list[dict[str, str]], leaves: np.ndarray, n_columns: int) -> None:
    def read(name: str) -> np.ndarray:
        return _numbers([tree.get(name, "") for tree in trees])

    splits = leaves - 1
    for name in (*BY_SPLIT, *BY_LEAF):
        _check_lines(trees, name, splits if name in BY_SPLIT else leaves)
    for name in ("split_feature", "leaf_features"):  # The second is for trees with linear leaves.
        require(within(read(name), 0, n_columns), f"{FAULT} reads a column that the model lacks")
    kinds = read("decision_type")
    require(within(kinds, 0, DECISION_TYPES), f"{FAULT} has an unknown kind of split")
    # A leaf is written as the complement of its number. Here each tree's leaves are put after its splits.
    children = np.array([read("left_child"), read("right_child")])
    own_splits = splits.repeat(splits)
    require(children < own_splits, f"{FAULT} leads to a split that it lacks")
    positions = np.arange(splits.sum()) + (leaves.cumsum() - leaves).repeat(splits)
    check_links(splits + leaves, positions, np.where(children < 0, own_splits + ~children, children))
    categorical = kinds & CATEGORICAL > 0
    starts = splits.cumsum() - splits
    n_sets = read("num_cat")
    require(n_sets.tolist() == np.add.reduceat(categorical, starts).tolist(), LACKS_CODES)
    for at in np.flatnonzero(n_sets):
        _check_categories(trees[at], categorical[starts[at] : starts[at] + splits[at]])


def _check_categories(tree: dict[str, str], categorical: np.ndarray) -> None:
    """A split on a category has, for a threshold, the number of its set of codes."""
    sets = _numbers([tree["threshold"]], float)[categorical]
    bounds = _numbers([tree["cat_boundaries"]]).tolist()
    sound = sets.tolist() == list(range(int(tree["num_cat"]))) and len(bounds) == len(sets) + 1
    sound = sound and bounds[0] == 0 and bounds == sorted(bounds) and bounds[-1] == len(tree["cat_threshold"].split())
    require(sound, LACKS_CODES)


def _check_lines(trees: list[dict[str, str]], name: str, counts: np.ndarray) -> None:
    """Require so many numbers in each tree's line, without the time that reading them all would take."""
    lines = [tree[name] for tree in trees]
    joined = " " + " ".join(lines) + " "
    sound = [line.count(" ") + 1 for line in lines] == counts.tolist()
    require(
        sound and "  " not in joined and not joined.encode().translate(None, NUMERIC), f"{FAULT} has a wrong {name}"
    )


def _fields(block: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in block.split("\n") if "=" in line)


def _numbers(lines: list[str], dtype: type = np.int64) -> np.ndarray:
    text = " ".join(lines).strip()
    return np.fromstring(text, dtype, sep=" ") if text else np.empty(0, dtype)
