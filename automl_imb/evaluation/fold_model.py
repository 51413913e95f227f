"""A candidate fitted on one training set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import log_softmax

from automl_imb.encoding.encoder import Encoder
from automl_imb.encoding.made import MadeColumns, encode
from automl_imb.encoding.views import View
from automl_imb.evaluation.steps import ClassWeighted
from automl_imb.schema.table import Table

# Forests and neighbours give probabilities of exactly zero, which say no more than "below one vote".
SMALLEST_PROBABILITY = 0.005
SOFT_LIMIT = 10.0
LARGEST_SCORE = 1e6


@dataclass(frozen=True)
class FoldModel:
    """The fitted steps. ``offset`` undoes, in log odds, the change in class shares that training saw."""

    encoder: Encoder
    view: View
    selector: Any
    sampler: Any
    classifier: Any
    offset: np.ndarray
    makers: Sequence[MadeColumns] = ()

    @property
    def plain_classifier(self) -> Any:
        """The plugin's own estimator, without any class weighting around it."""
        return self.classifier.estimator_ if isinstance(self.classifier, ClassWeighted) else self.classifier

    def features(self, viewed: np.ndarray) -> np.ndarray:
        return viewed if self.selector is None else viewed[:, self.selector.get_support()]

    def features_of(self, table: Table) -> np.ndarray:
        """What the classifier sees of rows that are not yet encoded."""
        return self.features(self.view.transform(encode(table, self.encoder, self.makers)))

    def scores(self, features: np.ndarray) -> np.ndarray:
        """Uncalibrated scores on the scale of log odds: one column for two classes, else one a class."""
        if not len(features):
            return np.empty((0, len(self.offset) if len(self.offset) > 2 else 1), np.float32)
        return corrected(self.scorer()(features), self.offset).T.copy()

    def scorer(self) -> Callable[[np.ndarray], np.ndarray]:
        """From features to the classifier's own log odds, by column of `scores` and row."""
        classifier = self.plain_classifier
        decides = hasattr(classifier, "decision_function")
        method = classifier.decision_function if decides else classifier.predict_proba
        return partial(_log_odds, method, decides, len(self.offset))


def _log_odds(method: Callable[[np.ndarray], Any], decides: bool, classes: int, features: np.ndarray) -> np.ndarray:
    scores = np.asarray(method(features), float).reshape(len(features), -1).T
    if max(len(scores), 2) != classes:
        raise ValueError("the classifier's scores are not one for each class")
    scores = scores if decides else np.log(scores + SMALLEST_PROBABILITY)
    if len(scores) != 2:
        return scores
    scores = _bounded(scores) if decides else scores
    return scores[1:] - scores[:1]


def corrected(log_odds: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """Scores, from what `FoldModel.scorer` gives. Several models' may be stacked on a second axis of both."""
    if np.count_nonzero(np.isnan(log_odds)):
        raise ValueError("the classifier's scores hold NaN")
    scores, offset = _bounded(log_odds), offset[..., None]
    scores = scores + (offset[1] - offset[0]) if len(offset) == 2 else log_softmax(scores + offset, axis=0)
    # A few wild scores would otherwise decide the calibration.
    return (SOFT_LIMIT * np.arcsinh(scores / SOFT_LIMIT)).astype(np.float32)


def _bounded(scores: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(scores, -LARGEST_SCORE), LARGEST_SCORE)
