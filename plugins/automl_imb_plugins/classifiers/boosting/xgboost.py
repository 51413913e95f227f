"""XGBoost."""

from typing import Any

import numpy as np

from automl_imb_plugins.classifiers.boosting.base import SerialisedBooster
from automl_imb_plugins.classifiers.boosting.xgboost_file import check_xgboost_file


class XGBoostClassifier(SerialisedBooster):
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
