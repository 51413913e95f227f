"""XGBoost and CatBoost. Each keeps its trees in its library's own stable format."""

import tempfile
import zlib
from abc import abstractmethod
from pathlib import Path
from typing import Any

import numpy as np

from automl_imb_plugins.classifiers.base import BoostedTrees
from automl_imb_plugins.classifiers.derived import Derives
from automl_imb_plugins.classifiers.xgboost_file import check_xgboost_file


class _Booster(Derives, BoostedTrees):
    _single_precision = True
    trees_: bytes
    # Of ``trees_``, which only the library's compiled code can read. Model formats 1 to 3 have none.
    checksum_: int | None = None

    def __init__(
        self,
        n_estimators: int = 150,
        learning_rate: float = 0.07,
        max_depth: int = 5,
        reg_lambda: float = 3.0,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators, self.learning_rate, self.max_depth = n_estimators, learning_rate, max_depth
        self.reg_lambda, self.random_state = reg_lambda, random_state

    @abstractmethod
    def _load(self) -> Any:
        """The library's model, from ``trees_``."""

    def check_loaded(self) -> None:
        if self.checksum_ not in (None, zlib.crc32(self.trees_)):
            raise ValueError(f"the trees of a {type(self).__name__} are not those that were saved")

    def _keep(self, trained: Any, trees: bytes) -> None:
        self.trees_ = trees
        self.checksum_ = zlib.crc32(trees)
        self._derived_from(trees)["model"] = trained

    def _model(self) -> Any:
        derived = self._derived_from(self.trees_)
        if "model" not in derived:
            derived["model"] = self._load()
        return derived["model"]


class XGBoostClassifier(_Booster):
    """XGBoost on one thread."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "XGBoostClassifier":
        import xgboost

        X, codes, weights = self._training_rows(X, y, sample_weight)
        several = {"objective": "multi:softprob", "num_class": len(self.classes_)}
        params = (several if len(self.classes_) > 2 else {"objective": "binary:logistic"}) | {
            "eta": self.learning_rate,
            "max_depth": self.max_depth,
            "lambda": self.reg_lambda,
            "seed": self.random_state or 0,
            "subsample": 0.8,
            "colsample_bytree": 0.7,
            "min_child_weight": 0.2,
            "max_bin": 64,
            "nthread": 1,
        }
        trained = xgboost.train(params, xgboost.DMatrix(X, codes, weight=weights, nthread=1), self.n_estimators)
        self._keep(trained, bytes(trained.save_raw("ubj")))
        return self

    def check_loaded(self) -> None:
        super().check_loaded()
        check_xgboost_file(self.trees_, self.n_features_in_, self._n_scores)

    def _load(self) -> Any:
        import xgboost

        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.trees_))

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return self._model().inplace_predict(X, predict_type="margin").reshape(len(X), -1).astype(float)


class CatBoostClassifier(_Booster):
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
