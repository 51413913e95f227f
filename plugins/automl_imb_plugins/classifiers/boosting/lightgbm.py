"""LightGBM, trained a round at a time, so that it can stop early or at a deadline."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from automl_imb.contract import Context
from automl_imb_plugins.classifiers.boosting.base import BoostedTrees, must_stop
from automl_imb_plugins.classifiers.stopping import Sample
from automl_imb_plugins.classifiers.trees.flat import Flattens, Trees
from automl_imb_plugins.classifiers.trees.layout import MISSING

# The bits of a node's decision_type in LightGBM's model text.
CATEGORICAL, DEFAULT_LEFT, KNOWS_NAN = 1, 2, 8


class LightGBMClassifier(Flattens, BoostedTrees):
    """Gradient-boosted trees. The parameters that are not listed here are LightGBM's.

    Parameters
    ----------
    categorical : sequence of int, default=()
        The columns that hold category codes.
    patience : int, optional
        Stop after so many rounds without a gain on validation rows: those of the ``context``, or with no context
        an eighth of the training rows. ``n_estimators`` is then the most rounds.
    refit : bool, default=False
        After stopping early, train again for as long with the validation rows included.
    """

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
        patience: int | None = None,
        refit: bool = False,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.num_leaves = num_leaves
        self.min_child_samples = min_child_samples
        self.colsample_bytree = colsample_bytree
        self.reg_lambda = reg_lambda
        self.extra_trees = extra_trees
        self.max_bin = max_bin
        self.categorical = categorical
        self.random_state = random_state
        self.patience = patience
        self.refit = refit

    def _train(self, rows: Sample, rounds: int, watched: Sample | None, context: Context) -> int:
        import lightgbm

        params = self._library_params(len(rows.X), context.threads)
        if context.directions:
            params["monotone_constraints"] = context.directions
        categorical: Any = list(self.categorical) or "auto"
        training = lightgbm.Dataset(
            rows.X, rows.codes, weight=rows.weights, categorical_feature=categorical, params=params
        )
        booster = lightgbm.Booster(params, training)
        if watched:
            booster.add_valid(
                training.create_valid(watched.X, watched.codes, watched.weights, params=params), "watched"
            )
        best, least = 0, np.inf
        for done in range(1, rounds + 1):
            booster.update()
            loss = booster.eval_valid()[0][2] if watched else -done
            if loss < least:
                best, least = done, loss
            if done - best >= (self.patience or 1) or must_stop(done, context):
                break
        self.booster_ = lightgbm.Booster(model_str=booster.model_to_string(num_iteration=best))
        return best

    def _library_params(self, n_rows: int, threads: int) -> dict[str, Any]:
        ours = ("n_estimators", "categorical", "patience", "refit")
        return {name: value for name, value in self.get_params().items() if name not in ours} | {
            "objective": "binary" if len(self.classes_) == 2 else "multiclass",
            "num_class": self._n_scores,
            "subsample": 0.8 if n_rows > 20 else 1,
            "subsample_freq": 1,
            "min_data_per_group": 20,
            "force_col_wise": True,  # Left to itself, it times both layouts, and results vary between runs.
            "deterministic": True,
            "num_threads": threads,
            "verbosity": -1,
        }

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
    codes = codes.astype(np.int64) << MISSING
    categorical = kinds & CATEGORICAL > 0
    codes[categorical] = sets
    thresholds[categorical] = -np.inf
    splits = leaves - 1
    blank = np.zeros(leaves.sum(), int)
    first_split = splits.cumsum() - splits
    first_leaf = len(kinds) + leaves.cumsum() - leaves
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
