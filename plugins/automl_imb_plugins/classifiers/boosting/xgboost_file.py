"""The check on XGBoost's stored trees. Its own reader follows the lengths and children there without looking."""

import io
from typing import Any

import numpy as np

# The types of number in Universal Binary JSON.
NUMBERS = {b"i": ">i1", b"U": ">u1", b"I": ">i2", b"l": ">i4", b"L": ">i8", b"d": ">f4", b"D": ">f8"}
LEAF = -1
# XGBoost takes codes in single precision, which holds whole numbers up to this.
MOST_CODES = 1 << 24
BY_NODE = (
    "base_weights",
    "default_left",
    "left_children",
    "loss_changes",
    "parents",
    "right_children",
    "split_conditions",
    "split_indices",
    "split_type",
    "sum_hessian",
)


def check_xgboost_file(content: bytes, n_columns: int, n_scores: int) -> None:
    """Require whole trees, over so many columns, that add to so many scores."""
    stream = io.BytesIO(content)
    learner = _read_value(stream, stream.read(1))["learner"]
    model = learner["gradient_booster"]["model"]
    trees = model["trees"]
    shape = learner["learner_model_param"]
    _require(not stream.read(1))
    _require(int(shape["num_feature"]) == n_columns)
    _require(max(int(shape["num_class"]), 1) == n_scores and shape["num_target"] == "1")
    _require(int(model["gbtree_model_param"]["num_trees"]) == len(trees))
    _require(model["tree_info"] == [at % n_scores for at in range(len(trees))])
    _require(model["iteration_indptr"] == list(range(0, len(trees) + 1, n_scores)))
    for number, tree in enumerate(trees):
        _require(tree["id"] == number)
        _check_tree(tree, n_columns)


def _check_tree(tree: dict[str, Any], n_columns: int) -> None:
    count = int(tree["tree_param"]["num_nodes"])
    _require(all(len(tree[name]) == count for name in BY_NODE) and tree["tree_param"]["size_leaf_vector"] == "1")
    _require(np.isfinite(tree["split_conditions"]).all())
    _check_categories(tree)
    splits = np.flatnonzero((tree["left_children"] != LEAF) | (tree["right_children"] != LEAF))
    left = tree["left_children"][splits]
    right = tree["right_children"][splits]
    # A node's children come after it and side by side, and each node but the root is the child of its parent.
    _require(count == 2 * len(splits) + 1 and ((splits < left) & (left + 1 == right) & (right < count)).all())
    _require(((tree["parents"][left] == splits) & (tree["parents"][right] == splits)).all())
    columns = tree["split_indices"][splits]
    _require(((columns >= 0) & (columns < n_columns)).all())


def _check_categories(tree: dict[str, Any]) -> None:
    """Each split on a category has its own run of codes, and the runs follow one another."""
    sizes, codes = tree["categories_sizes"], tree["categories"]
    _require(np.isin(tree["split_type"], (0, 1)).all())
    _require(np.array_equal(tree["categories_nodes"], np.flatnonzero(tree["split_type"])))
    _require(len(sizes) == len(tree["categories_nodes"]) and (sizes > 0).all() and sizes.sum() == len(codes))
    _require(np.array_equal(tree["categories_segments"], sizes.cumsum() - sizes))
    _require(((codes >= 0) & (codes < MOST_CODES)).all())


def _read_value(stream: io.BytesIO, marker: bytes) -> Any:
    """The value that begins with ``marker``, in the part of the format that XGBoost writes."""
    if marker in NUMBERS:
        return _read_numbers(stream, marker, 1).item()
    if marker == b"S":
        return _read_text(stream, stream.read(1))
    if marker == b"{":
        members = {}
        while (marker := stream.read(1)) != b"}":
            name = _read_text(stream, marker)
            members[name] = _read_value(stream, stream.read(1))
        return members
    _require(marker == b"[")
    kind = None
    if (marker := stream.read(1)) == b"$":
        kind = stream.read(1)
        marker = stream.read(1)
    _require(marker == b"#")
    count = _read_length(stream, stream.read(1))
    if kind is None:
        return [_read_value(stream, stream.read(1)) for _ in range(count)]
    return _read_numbers(stream, kind, count)


def _read_numbers(stream: io.BytesIO, kind: bytes, count: int) -> np.ndarray:
    dtype = np.dtype(NUMBERS[kind])
    return np.frombuffer(stream.read(count * dtype.itemsize), dtype, count)


def _read_text(stream: io.BytesIO, marker: bytes) -> str:
    return stream.read(_read_length(stream, marker)).decode()


def _read_length(stream: io.BytesIO, marker: bytes) -> int:
    _require(marker == b"L")
    return int.from_bytes(stream.read(8))


def _require(sound: Any) -> None:
    if not sound:
        raise ValueError("the trees of an XGBoost model do not fit together")
