"""CatBoost."""

import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from automl_imb.contract import Context
from automl_imb_plugins.classifiers.boosting.base import SerialisedBooster, must_stop
from automl_imb_plugins.classifiers.stopping import Sample

# A category with at most so many values is split on directly. Others get CatBoost's statistics.
ONE_HOT_VALUES = 16


class CatBoostClassifier(SerialisedBooster):
    """CatBoost's gradient-boosted trees, with its own statistics of categories and of their pairs."""

    def _train(self, rows: Sample, rounds: int, watched: Sample | None, context: Context) -> int:
        import catboost

        trained = catboost.CatBoostClassifier(
            n_estimators=rounds,
            learning_rate=self.learning_rate,
            max_depth=self.max_depth,
            reg_lambda=self.reg_lambda,
            random_state=self.random_state,
            early_stopping_rounds=self.patience if watched else None,
            one_hot_max_size=ONE_HOT_VALUES,
            max_ctr_complexity=2,
            border_count=64,
            thread_count=context.threads,
            verbose=False,
            allow_writing_files=False,
        )
        deadline = SimpleNamespace(after_iteration=lambda info: not must_stop(info.iteration, context))
        trained.fit(self._pool(*rows), eval_set=watched and self._pool(*watched), callbacks=[deadline])
        with tempfile.TemporaryDirectory() as folder:
            trained.save_model(path := f"{folder}/trees.cbm")
            self.trees_ = Path(path).read_bytes()
        self._keep(self._load(), self.trees_)
        return trained.tree_count_

    def _load(self) -> Any:
        import catboost

        return catboost.CatBoostClassifier().load_model(blob=self.trees_)

    def _scores(self, X: np.ndarray) -> np.ndarray:
        scores = self._model().predict(self._pool(X), prediction_type="RawFormulaVal", thread_count=1)
        return scores.reshape(len(X), -1)

    def _pool(self, X: np.ndarray, codes: np.ndarray | None = None, weights: np.ndarray | None = None) -> Any:
        """CatBoost takes a category as whole numbers, with none missing."""
        import catboost

        table: Any = X
        if self.categorical:
            columns = dict(enumerate(X.T))
            table = pd.DataFrame(columns | {at: np.nan_to_num(X[:, at], nan=-1).astype(int) for at in self.categorical})
        return catboost.Pool(table, codes, weight=weights, cat_features=list(self.categorical), thread_count=1)
