"""LightGBM's trees as steps of an ONNX graph.

onnxmltools rounds the thresholds to single precision, which sends some rows the other way.
"""

from collections import defaultdict
from typing import Any

import numpy as np

from automl_imb.contract import DOUBLE, Steps, Tensor, Tree, hstack, stepped, sum_of_trees

Node = dict[str, Any]


def lightgbm(model: Any, X: Tensor) -> Tensor:
    dump = model.booster_.dump_model()
    tests = _CategoryTests(model.n_features_in_, [each["tree_structure"] for each in dump["tree_info"]])
    outputs = dump["num_tree_per_iteration"]
    trees = [_tree(each["tree_structure"], tests, at % outputs) for at, each in enumerate(dump["tree_info"])]
    return sum_of_trees(hstack([X, *tests.columns(X)]), trees)


class _CategoryTests:
    """A further column for each set of categories that a split tests, which is 0 if a row's category is in it."""

    def __init__(self, n_features: int, roots: list[Node]) -> None:
        self._sets = defaultdict[int, dict[str, None]](dict)
        for split in (each for root in roots for each in _nodes(root) if each.get("decision_type") == "=="):
            self._sets[split["split_feature"]][str(split["threshold"])] = None
        pairs = ((column, each) for column, sets in self._sets.items() for each in sets)
        self._places = {pair: n_features + at for at, pair in enumerate(pairs)}

    def place(self, split: Node) -> int:
        return self._places[split["split_feature"], str(split["threshold"])]

    def columns(self, X: Tensor) -> list[Tensor]:
        lookups, tables = [], []
        for column, sets in self._sets.items():
            members = [np.array(each.split("||"), int) for each in sets]
            codes = np.unique(np.concatenate(members))
            lookups.append(Steps.of_table(column, codes, np.arange(len(codes)), len(codes), len(codes)))
            tables.append(np.array([np.append(~np.isin(codes, each), True) for each in members], np.uint8).T)
        if not lookups:
            return []
        found = stepped(X, lookups)
        return [hstack([found.columns([at]).index_into(table) for at, table in enumerate(tables)]).cast(DOUBLE)]


def _nodes(root: Node) -> list[Node]:
    nodes = [root]
    for node in nodes:
        nodes += [node[side] for side in ("left_child", "right_child") if side in node]
    return nodes


def _tree(root: Node, tests: _CategoryTests, output: int) -> Tree:
    nodes = _nodes(root)
    splits = sorted((each for each in nodes if "split_index" in each), key=lambda each: each["split_index"])
    leaves = sorted((each for each in nodes if "split_index" not in each), key=lambda each: each.get("leaf_index", 0))
    rows = [(*_test(each, tests), _place(each["left_child"]), _place(each["right_child"])) for each in splits]
    columns, thresholds, missing_left, left, right = np.array(rows, float).reshape(-1, 5).T
    return Tree(
        columns, thresholds, missing_left, left, right, np.array([each["leaf_value"] for each in leaves]), output
    )


def _test(split: Node, tests: _CategoryTests) -> tuple[int, float, bool]:
    """Its column and threshold, and whether NaN goes left. Where training had none, NaN counts as zero."""
    if split["decision_type"] == "==":
        return tests.place(split), 0.5, False
    missing_left = split["default_left"] if split["missing_type"] == "NaN" else split["threshold"] >= 0
    return split["split_feature"], split["threshold"], missing_left


def _place(node: Node) -> int:
    return node["split_index"] if "split_index" in node else ~node["leaf_index"]
