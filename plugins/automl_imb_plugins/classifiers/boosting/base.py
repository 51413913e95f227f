"""What the gradient-boosted trees have in common."""

import zlib
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from automl_imb.contract import Context
from automl_imb_plugins.classifiers.derived import CachesDerived
from automl_imb_plugins.classifiers.stopping import Sample, StopsEarly

# With no rows to watch, a booster that should have stopped early goes on until its steps add up to this.
BLIND_STEPS = 8.0
MOST_BLIND_ROUNDS = 1000
# Even past its deadline, a fit takes so many rounds.
FEWEST_ROUNDS = 10


class BoostedTrees(StopsEarly):
    """Gradient-boosted trees, which take missing values and category codes. A subclass writes `_train`."""

    _takes_gaps = True
    n_estimators: int
    learning_rate: float
    # A booster from model formats 1 to 3 lacks some of these.
    categorical: Sequence[int] = ()
    patience: int | None = None
    refit: bool = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None, context: Context | None = None) -> Self:
        rows = Sample(*self._training_rows(X, y, sample_weight))
        if self.patience:
            blind = min(self.n_estimators, round(BLIND_STEPS / self.learning_rate), MOST_BLIND_ROUNDS)
            self._fit_in_steps(rows, context, self.n_estimators, blind, self.refit)
        else:
            context = context or Context()
            self._train(self._with_rows_set_aside(rows, context), self.n_estimators, None, context)
        return self

    def _as_fitted(self, X: np.ndarray) -> np.ndarray:
        fitted = super()._as_fitted(X)
        if self.origin_ is not None:  # A code is a name, and must not be moved.
            fitted[:, list(self.categorical)] = X[:, list(self.categorical)]
        return fitted


def must_stop(rounds_done: int, context: Context) -> bool:
    return rounds_done >= FEWEST_ROUNDS and context.out_of_time()


class SerialisedBooster(CachesDerived, BoostedTrees):
    """A booster that keeps its trees as bytes, in its library's own stable format.

    The parameters are as for `LightGBMClassifier`.
    """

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
        categorical: Sequence[int] = (),
        patience: int | None = None,
        refit: bool = False,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.reg_lambda = reg_lambda
        self.random_state = random_state
        self.categorical = categorical
        self.patience = patience
        self.refit = refit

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
