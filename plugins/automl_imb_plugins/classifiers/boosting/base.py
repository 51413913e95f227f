"""What the gradient-boosted trees have in common."""

import zlib
from abc import abstractmethod
from typing import Any

from automl_imb_plugins.classifiers.base import LogOddsClassifier
from automl_imb_plugins.classifiers.derived import Derives


class BoostedTrees(LogOddsClassifier):
    """Gradient-boosted trees, which take missing values."""

    _takes_gaps = True


class SerialisedBooster(Derives, BoostedTrees):
    """A booster that keeps its trees as bytes, in its library's own stable format."""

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
