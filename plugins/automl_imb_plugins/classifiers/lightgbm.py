"""LightGBM, through its own training function."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from automl_imb_plugins.classifiers.base import BoostedTrees
from automl_imb_plugins.classifiers.trees import Flattens, Trees

# The bits of a node's decision_type in LightGBM's model text.
CATEGORICAL, DEFAULT_LEFT, KNOWS_NAN = 1, 2, 8


class LightGBMClassifier(Flattens, BoostedTrees):
    """Gradient-boosted trees on one thread. The parameters are LightGBM's; ``categorical`` lists columns of codes."""

    def __init__(
        self,
        n_estimators: int = 150,
        learning_rate: float = 0.05,
        num_leaves: int = 16,
        min_child_samples: int = 5,
        colsample_bytree: float = 0.5,
        reg_lambda: float = 1.0,
        extra_trees: bool = False,
        max_bin: int = 63,
        categorical: Sequence[int] = (),
        random_state: int | None = None,
    ) -> None:
        self.n_estimators, self.learning_rate, self.num_leaves = n_estimators, learning_rate, num_leaves
        self.min_child_samples, self.colsample_bytree, self.reg_lambda = min_child_samples, colsample_bytree, reg_lambda
        self.extra_trees, self.max_bin, self.categorical = extra_trees, max_bin, categorical
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "LightGBMClassifier":
        import lightgbm

        X, codes, weights = self._training_rows(X, y, sample_weight)
        params = self.get_params() | {
            "objective": "binary" if len(self.classes_) == 2 else "multiclass",
            "num_class": 1 if len(self.classes_) == 2 else len(self.classes_),
            "subsample": 0.8 if len(X) > 20 else 1,
            "subsample_freq": 1,
            "min_data_per_group": 20,
            "metric": "none",
            "force_col_wise": True,  # Left to itself, it times both layouts, and results vary between runs.
            "num_threads": 1,
            "verbosity": -1,
        }
        categorical, rounds = list(params.pop("categorical")), params.pop("n_estimators")
        rows = lightgbm.Dataset(X, codes, weight=weights, categorical_feature=categorical or "auto")
        self.booster_ = lightgbm.train(params, rows, rounds, keep_training_booster=True).free_dataset()
        return self

    def _scores(self, X: np.ndarray) -> np.ndarray:
        if flat := self._flat_for(X, self.booster_):
            return flat.sums(X)
        return np.reshape(self.booster_.predict(X, raw_score=True, num_threads=1), (len(X), -1))

    def _flatten(self) -> Trees | None:
        """``None`` if a split is on a category with codes past 31."""
        blocks = self.booster_.model_to_string().partition("end of trees")[0].split("\nTree=")[1:]
        trees = [dict(line.split("=") for line in block.splitlines() if "=" in line) for block in blocks]
        if any(len(tree.get("cat_threshold", "").split()) > int(tree["num_cat"]) for tree in trees):
            return None
        outputs = self.booster_.num_model_per_iteration()
        return Trees((at % outputs, *_nodes(tree)) for at, tree in enumerate(trees))


def _nodes(tree: dict[str, str]) -> tuple[np.ndarray, ...]:
    """One tree's fields for `Trees`: its splits, and then its leaves."""

    def read(name: str, dtype: type = int) -> np.ndarray:
        return np.fromstring(tree.get(name, ""), dtype, sep=" ")

    leaves, kinds, thresholds = read("leaf_value", float), read("decision_type"), read("threshold", float)
    children, codes = np.column_stack([read("left_child"), read("right_child")]), np.zeros(len(kinds), int)
    codes[kinds & CATEGORICAL > 0] = read("cat_threshold")[thresholds[kinds & CATEGORICAL > 0].astype(int)]
    missing_left = np.where(kinds & KNOWS_NAN, kinds & DEFAULT_LEFT, thresholds >= 0)  # Else NaN counts as zero.
    splits = read("split_feature"), thresholds, missing_left, codes
    return (
        np.vstack([np.where(children < 0, len(kinds) + ~children, children), np.full((len(leaves), 2), -1)]),
        *(np.append(each, np.zeros(len(leaves))) for each in splits),
        np.append(np.zeros(len(kinds)), leaves)[:, None],
    )
