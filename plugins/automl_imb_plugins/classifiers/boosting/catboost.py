"""CatBoost."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from automl_imb_plugins.classifiers.boosting.base import SerialisedBooster


class CatBoostClassifier(SerialisedBooster):
    """CatBoost on one thread."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "CatBoostClassifier":
        import catboost

        X, codes, weights = self._training_rows(X, y, sample_weight)
        quiet = {"thread_count": 1, "border_count": 64, "verbose": False, "allow_writing_files": False}
        trained = catboost.CatBoostClassifier(**self.get_params(), **quiet).fit(X, codes, sample_weight=weights)
        with tempfile.TemporaryDirectory() as folder:
            trained.save_model(path := f"{folder}/trees.cbm")
            self._keep(trained, Path(path).read_bytes())
        return self

    def _load(self) -> Any:
        import catboost

        return catboost.CatBoostClassifier().load_model(blob=self.trees_)

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return self._model().predict(X, prediction_type="RawFormulaVal", thread_count=1).reshape(len(X), -1)
