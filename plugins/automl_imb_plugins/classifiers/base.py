"""What the classifiers that score each class against the rest have in common."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from automl_imb.contract import far_origin

# What to read input as: single precision stays as it is, and all else becomes double.
FLOATS = (np.float64, np.float32)


class ScoringClassifier(ClassifierMixin, BaseEstimator, ABC):
    """Validates input and turns scores into classes. A subclass writes ``fit`` and `_scores`."""

    _dtype: Any = np.float64
    _takes_gaps = False
    # Whether the model works in single precision. Its columns are then measured from ``origin_``, unless that is None.
    _single_precision = False
    origin_: np.ndarray | None = None

    @abstractmethod
    def _scores(self, X: np.ndarray) -> np.ndarray:
        """One column, for the second class, if there are two classes; else one a class."""

    def decision_function(self, X: Any) -> np.ndarray:
        if not is_plain(self, X, fitted=True):
            check_is_fitted(self)
            X = validate_data(self, X, reset=False, **self._accepted())
        scores = self._scores(self._as_fitted(X))
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def _training_rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Set ``classes_``, and return the rows that have any weight, their class numbers and their weights."""
        if is_plain(self, X) and type(y) is np.ndarray and y.dtype.kind == "i" and y.shape == X.shape[:1]:
            self.n_features_in_ = X.shape[1]
        else:
            X, y = validate_data(self, X, y, **self._accepted())
        if self._single_precision:
            self.origin_ = far_origin(X)
        X = self._as_fitted(X)
        if y.dtype.kind not in "iub":
            check_classification_targets(y)
        weights = np.ones(len(y))
        if sample_weight is not None:
            weights = check_array(sample_weight, ensure_2d=False, dtype=float, ensure_non_negative=True)
            if weights.shape != y.shape:
                raise ValueError(f"sample_weight has the shape {weights.shape}, but {y.shape} is needed.")
            if not weights.any():
                raise ValueError("Every sample weight is zero. At least one must be positive.")
            if not weights.all():
                X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError(f"{type(self).__name__} needs two or more classes, but y has only one class.")
        return X, np.searchsorted(self.classes_, y), weights

    @property
    def _n_scores(self) -> int:
        return 1 if len(self.classes_) == 2 else len(self.classes_)

    def _as_fitted(self, X: np.ndarray) -> np.ndarray:
        return (X if self.origin_ is None else X - self.origin_).astype(self._dtype, copy=False)

    def _targets(self, codes: np.ndarray) -> np.ndarray:
        """For each column of the scores, whether each row is of its class."""
        return np.arange(int(len(self.classes_) == 2), len(self.classes_))[:, None] == codes

    def _accepted(self) -> dict[str, Any]:
        return {"dtype": FLOATS, "ensure_all_finite": "allow-nan" if self._takes_gaps else True}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._takes_gaps
        return tags


class LogOddsClassifier(ScoringClassifier):
    """A classifier whose scores are log odds."""

    def predict_proba(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return against_rest(scores) if scores.ndim == 1 else softmax(scores, axis=1)


def is_plain(estimator: Any, X: Any, fitted: bool = False) -> bool:
    """Whether there is nothing to convert or refuse. scikit-learn's checks take longer than a small fit."""
    floats = type(X) is np.ndarray and X.dtype.kind == "f" and X.ndim == 2 and X.size > 0
    if not floats or hasattr(estimator, "feature_names_in_"):
        return False
    if fitted and X.shape[1] != getattr(estimator, "n_features_in_", None):
        return False
    cells = X.ravel("K")
    if float(np.vdot(cells, cells)) < 1e60:
        return True
    return getattr(estimator, "_takes_gaps", False) and float(np.fmax.reduce(np.abs(cells), initial=0)) < 1e30


def require_shapes(estimator: Any, **shapes: tuple[int, ...]) -> None:
    """For ``check_loaded``: each attribute must be an array of finite numbers with this shape."""
    for name, shape in shapes.items():
        array = getattr(estimator, name)
        if np.shape(array) != shape or not np.isfinite(array).all():
            raise ValueError(f"{name} of a {type(estimator).__name__} is not {shape} finite numbers")


def against_rest(log_odds: np.ndarray) -> np.ndarray:
    """Probabilities from each class's log odds against the rest."""
    if log_odds.ndim == 1:
        return expit(np.array([-log_odds, log_odds])).T
    return softmax(log_expit(log_odds), axis=1)
