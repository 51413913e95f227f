"""XGBoost."""

import math
from typing import Any

import numpy as np

from automl_imb.contract import Context
from automl_imb_plugins.classifiers.boosting.base import SerialisedBooster, must_stop
from automl_imb_plugins.classifiers.boosting.xgboost_file import check_xgboost_file
from automl_imb_plugins.classifiers.stopping import Sample

LARGEST = 1e38
# Each tree sees this share of the columns, rounded up where XGBoost would round down.
COLUMN_SHARE = 0.7


class XGBoostClassifier(SerialisedBooster):
    """XGBoost's gradient-boosted trees, with its own splits on categories."""

    def _train(self, rows: Sample, rounds: int, watched: Sample | None, context: Context) -> int:
        import xgboost

        class Deadline(xgboost.callback.TrainingCallback):
            def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
                return must_stop(epoch + 1, context)

        def matrix(sample: Sample) -> Any:
            kinds = ["c" if at in self.categorical else "q" for at in range(self.n_features_in_)]
            options = {"feature_types": kinds, "enable_categorical": True, "nthread": context.threads}
            return xgboost.DMatrix(_finite(sample.X), sample.codes, weight=sample.weights, **options)

        several = {"objective": "multi:softprob", "num_class": len(self.classes_)}
        params = (several if len(self.classes_) > 2 else {"objective": "binary:logistic"}) | {
            "eta": self.learning_rate,
            "max_depth": self.max_depth,
            "lambda": self.reg_lambda,
            "seed": self.random_state or 0,
            # Rows are not sampled, since from XGBoost 3.5 the sample depends on the number of threads.
            "colsample_bytree": min((math.ceil(COLUMN_SHARE * self.n_features_in_) + 0.5) / self.n_features_in_, 1.0),
            "min_child_weight": 0.2,
            "max_cat_to_onehot": 4,
            "max_bin": min(max(len(rows.X) // 64, 64), 256),
            "nthread": context.threads,
        }
        if context.directions:
            params["monotone_constraints"] = tuple(context.directions)
        watching = {"evals": [(matrix(watched), "watched")], "early_stopping_rounds": self.patience} if watched else {}
        trained = xgboost.train(params, matrix(rows), rounds, verbose_eval=False, callbacks=[Deadline()], **watching)
        if watched:
            trained = trained[: getattr(trained, "best_iteration", 0) + 1]
        trained.set_param({"nthread": 1})
        self._keep(trained, bytes(trained.save_raw("ubj")))
        return trained.num_boosted_rounds()

    def check_loaded(self) -> None:
        super().check_loaded()
        check_xgboost_file(self.trees_, self.n_features_in_, self._n_scores)

    def _load(self) -> Any:
        import xgboost

        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.trees_))

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return self._model().inplace_predict(_finite(X), predict_type="margin").reshape(len(X), -1).astype(float)


def _finite(X: np.ndarray) -> np.ndarray:
    """XGBoost refuses a number that is infinite in single precision."""
    return np.clip(X, -LARGEST, LARGEST)
