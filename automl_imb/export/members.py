"""A model's members, their calibration and its decision rule, as steps of a graph."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from automl_imb.contract.tensor import DOUBLE, Tensor, apply, hstack, where
from automl_imb.evaluation.candidate import Recipe
from automl_imb.evaluation.fold_model import LARGEST_SCORE, SMALLEST_PROBABILITY, SOFT_LIMIT, FoldModel
from automl_imb.export.encodings import encoded, viewed
from automl_imb.export.inputs import Inputs
from automl_imb.metrics.predictions import Rule
from automl_imb.model.fitted import FittedModel

# By a component's kind and name.
Converters = Mapping[tuple[str, str], Callable[[Any, Any], Tensor]]


def probabilities(model: FittedModel, inputs: Inputs, converters: Converters) -> Tensor:
    """The classes' probabilities.

    From the models' scores on, every step is linear in log odds, so together they are one product and a softmax.
    """
    classes, features = len(model.classes), _Features(model, inputs, converters)
    scores, slopes, intercepts = [], [], np.zeros(classes)
    for member, recipe in zip(model.members, model.record.facts["recipes"], strict=True):
        convert = converters["classifier", Recipe.of(recipe).classifier]
        scores += [_log_odds(fold, features.of(fold), convert) for fold in member.models]
        slopes += [member.weight * member.calibration.slope / len(member.models)] * len(member.models)
        intercepts += member.weight * member.calibration.intercepts
    offsets = np.array([fold.offset for member in model.members for fold in member.models])
    # With two classes, a model's one score is the second class's.
    by_class = np.eye(classes)[1:] if classes == 2 else np.eye(classes)
    power, moves = (model.sharpening.slope, model.sharpening.intercepts) if model.sharpening else (1, 0)
    logits = _corrected(hstack(scores), offsets) @ (power * np.vstack([slope * by_class for slope in slopes]))
    return apply("Softmax", logits + (power * intercepts + moves + np.log(model.decision.odds)), axis=1)


def label(model: FittedModel, inputs: Inputs, proba: Tensor) -> Tensor:
    """Each row's label, as `Rule.decide` gives it."""
    rule = model.decision.rule
    merits = proba * rule.weights
    if rule.costs is not None or rule.threshold is not None:
        is_positive = np.arange(len(rule.weights)) == rule.positive
        without_positive = where(is_positive, -1, merits)
        merits = where(_is_flagged(rule, inputs, proba.columns([rule.positive])), is_positive, without_positive)
    return apply("Gather", np.array(model.classes.labels.tolist()), apply("ArgMax", merits, axis=1, keepdims=0))


def _is_flagged(rule: Rule, inputs: Inputs, chance: Tensor) -> Tensor:
    """A graph cannot refuse a row whose cost is missing or negative, as the model does. So it flags it."""
    if rule.costs is None:
        return chance >= rule.threshold
    given = {cost: inputs.given([cost]) for cost in rule.costs if isinstance(cost, str)}
    alarm, miss = (given[cost] if isinstance(cost, str) else cost for cost in rule.costs)
    flagged = chance * miss > (1 - chance) * alarm
    for cost in given.values():
        flagged = apply("Or", flagged, apply("Not", cost >= 0))
    return flagged


class _Features:
    """What each fold model's classifier sees. Models that share a step share its part of the graph."""

    def __init__(self, model: FittedModel, inputs: Inputs, converters: Converters) -> None:
        numbers = inputs.table_numbers(model.schema.columns)
        self._encoded = cache(lambda encoder: encoded(encoder, numbers, inputs.codes))
        self._made = cache(lambda made: converters["feature", made.name](made.maker, inputs).below(np.inf))

    def of(self, fold: FoldModel) -> Tensor:
        numbers, codes = self._encoded(fold.encoder)
        X = viewed(fold.view, [*numbers, *(self._made(each) for each in fold.makers if each.names_)], codes)
        return X if fold.selector is None else X.columns(np.flatnonzero(fold.selector.get_support()))


def _log_odds(fold: FoldModel, X: Tensor, convert: Callable[[Any, Tensor], Tensor]) -> Tensor:
    """As `FoldModel.scorer`."""
    classifier = fold.plain_classifier
    scores = convert(classifier, X).cast(DOUBLE)
    if hasattr(classifier, "decision_function"):
        return scores
    scores = apply("Log", scores + SMALLEST_PROBABILITY)
    return scores @ [[-1], [1]] if len(fold.offset) == 2 else scores


def _corrected(scores: Tensor, offsets: np.ndarray) -> Tensor:
    """As `corrected`, for all the models side by side."""
    scores = scores.clip(-LARGEST_SCORE, LARGEST_SCORE)
    if offsets.shape[1] == 2:
        scores = scores + (offsets[:, 1] - offsets[:, 0])
    else:
        by_model = apply("Reshape", scores, np.array([0, *offsets.shape])) + offsets
        scores = apply("Flatten", apply("LogSoftmax", by_model, axis=2))
    return SOFT_LIMIT * (scores / SOFT_LIMIT).arcsinh()
