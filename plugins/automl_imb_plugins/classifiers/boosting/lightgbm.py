"""LightGBM, through its own training function."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from automl_imb_plugins.classifiers.boosting.base import BoostedTrees
from automl_imb_plugins.classifiers.trees.flat import Flattens, Trees
from automl_imb_plugins.classifiers.trees.layout import MISSING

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

    def check_loaded(self) -> None:
        shape = self.booster_.num_feature(), self.booster_.num_model_per_iteration()
        if shape != (self.n_features_in_, self._n_scores):
            raise ValueError("a LightGBM model has other columns or classes than its estimator")

    def _scores(self, X: np.ndarray) -> np.ndarray:
        if flat := self._flat_for(X, self.booster_):
            return flat.sums(X)
        return np.reshape(self.booster_.predict(X, raw_score=True, num_threads=1), (len(X), -1))

    def _flatten(self) -> Trees | None:
        return _trees(self.booster_.model_to_string(), self.booster_.num_model_per_iteration())


def _trees(model: str, outputs: int) -> Trees | None:
    """All the splits, and then all the leaves. ``None`` if a split is on a category with codes past 31."""

    def read(name: str, dtype: type = np.int64) -> np.ndarray:
        return np.array(" ".join(re.findall(f"\n{name}=(.*)", model)).split(), dtype)

    leaves, kinds, thresholds = read("num_leaves"), read("decision_type"), read("threshold", float)
    if len(sets := read("cat_threshold")) > read("num_cat").sum():
        return None
    codes = np.where(kinds & KNOWS_NAN, kinds & DEFAULT_LEFT > 0, thresholds >= 0)  # Else NaN counts as zero.
    codes, categorical = codes.astype(np.int64) << MISSING, kinds & CATEGORICAL > 0
    codes[categorical], thresholds[categorical] = sets, -np.inf
    splits, blank = leaves - 1, np.zeros(leaves.sum(), int)
    first_split, first_leaf = splits.cumsum() - splits, len(kinds) + leaves.cumsum() - leaves
    children = np.array([read("left_child"), read("right_child")])
    children = np.where(children < 0, first_leaf.repeat(splits) + ~children, first_split.repeat(splits) + children)
    return Trees(
        roots=np.where(splits, first_split, first_leaf),
        outputs=np.arange(len(leaves)) % outputs,
        children=np.hstack([children, np.tile(len(kinds) + np.arange(len(blank)), (2, 1))]).T,
        values=np.append(np.zeros(len(kinds)), read("leaf_value", float))[:, None],
        columns=np.append(read("split_feature"), blank),
        thresholds=np.append(thresholds, blank),
        codes=np.append(codes, blank),
        sizes=np.append(read("internal_count"), blank),
    )
