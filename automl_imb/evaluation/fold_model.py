"""A candidate fitted on one training set."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_softmax

from automl_imb.data.encoder import Encoder
from automl_imb.data.views import View

# Forests and neighbours give probabilities of exactly zero, which say no more than "below one vote".
SMALLEST_PROBABILITY = 0.005
SOFT_LIMIT = 10.0


@dataclass(frozen=True)
class FoldModel:
    """The fitted steps. ``offset`` undoes, in log odds, the change in class shares that training saw."""

    encoder: Encoder
    view: View
    selector: Any
    sampler: Any
    classifier: Any
    offset: np.ndarray

    def features(self, viewed: np.ndarray) -> np.ndarray:
        return viewed if self.selector is None else viewed[:, self.selector.get_support()]

    def scores(self, features: np.ndarray) -> np.ndarray:
        """Uncalibrated scores on the scale of log odds: one column for two classes, else one a class."""
        classes = len(self.offset)
        if not len(features):
            return np.empty((0, 1 if classes == 2 else classes), np.float32)
        if hasattr(self.classifier, "decision_function"):
            scores = np.asarray(self.classifier.decision_function(features), float).reshape(len(features), -1)
        else:
            scores = np.log(self.classifier.predict_proba(features) + SMALLEST_PROBABILITY)
        if scores.shape[1] == 1:
            scores = np.hstack([np.zeros_like(scores), scores])
        if scores.shape[1] != classes or np.isnan(scores).any():
            raise ValueError("the classifier's scores hold NaN, or are not one for each class")
        scores = scores.clip(-1e6, 1e6) + self.offset
        scores = scores[:, 1:] - scores[:, :1] if classes == 2 else log_softmax(scores, axis=1)
        # A few wild scores would otherwise decide the calibration.
        return (SOFT_LIMIT * np.arcsinh(scores / SOFT_LIMIT)).astype(np.float32)
