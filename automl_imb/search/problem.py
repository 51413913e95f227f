"""All that defines a run, and the view of it that each search gets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from automl_imb.contract import DataSummary
from automl_imb.encoding.encoder import NARROW, TOPICS
from automl_imb.evaluation.candidate import Candidate
from automl_imb.finishing.refit import FEWEST_ROWS
from automl_imb.folds.plan import Plan, Scope
from automl_imb.metrics.objectives import Objective
from automl_imb.metrics.predictions import Predictions
from automl_imb.schema.dataset import Dataset
from automl_imb.search.space import Components, SearchSpace

LARGE_ROWS = 6_000


@dataclass(frozen=True)
class Problem:
    """What every search of a run is given.

    Attributes
    ----------
    amounts
        Each row's costs, by column.
    single
        Whether the model is one candidate instead of an ensemble.
    fixed
        The members and their weights, if those are given and nothing is to be searched for.
    portable
        Whether the model is to be exported.
    """

    data: Dataset
    plan: Plan
    components: Components
    objective: Objective
    amounts: Mapping[str, np.ndarray]
    threshold: Any
    single: bool
    seed: int
    max_trials: int | None
    fixed: Sequence[tuple[float, Candidate]] = ()
    portable: bool = False

    @property
    def is_large(self) -> bool:
        """Whether more rows and stronger models gain more than a wider variety of models does."""
        return len(self.data.y) > LARGE_ROWS

    @property
    def refits_all(self) -> bool:
        """Fold models give way to a fit on all the rows if they trained on the past, or the model is to be small."""
        return self.single or self.portable or self.data.time is not None

    def refits(self, candidate: Candidate) -> bool:
        """Whether a member ships as one refit, rather than as its fold models."""
        specs = self.components.specs["classifier"]
        return self.refits_all or any(spec.refit for spec in specs if spec.name == candidate.recipe.classifier)

    def shipped_splits(self, scope: Scope, candidate: Candidate) -> list[int]:
        """Those whose models a member ships as. Further rounds of folds would only slow predictions down."""
        return [scope.refit_split] if self.refits(candidate) else [fold.split for fold in scope.repeats[0]]

    def kept_splits(self) -> set[int]:
        """Those whose models are worth keeping during the search, since finishing would otherwise fit them again."""
        final, *outer = self.plan.scopes
        if self.plan.is_sampled:  # Every search's members will score the rows outside the sample.
            return {fold.split for scope in self.plan.scopes for fold in scope.repeats[0]}
        if self.single:  # One model of the many is needed.
            return set()
        return {scope.refit_split for scope in outer} if self.refits_all else {fold.split for fold in final.repeats[0]}

    def most_rows(self, candidate: Candidate) -> int | None:
        """The size that a candidate's training rows are thinned to. Limits that follow a sampler do not count."""
        specs = {(kind, spec.name): spec for kind, each in self.components.specs.items() for spec in each}
        *_, sampler, classifier = (specs[part] for part in candidate.recipe.components())
        return candidate.rows or (None if sampler.build else classifier.max_rows)

    def checks_refit(self, scope: Scope, candidate: Candidate) -> bool:
        """Whether a member ships as a refit whose scores must first be compared with its fold models'.

        A spec that asks to be refitted vouches for its scores' scale, but not for what thinning does to it.
        """
        if not self.refits(candidate) or sum(len(fold.valid) for fold in scope.repeats[0]) < FEWEST_ROWS:
            return False
        left_out = len(self.plan.splits[scope.refit_split].train) - (self.most_rows(candidate) or np.inf)
        return left_out > 0 or (self.refits_all and not self.encodes_labels(candidate))

    def encodes_labels(self, candidate: Candidate) -> bool:
        """Whether its features may hold the training labels: those of a maker, or a wide category's class shares."""
        has_wide = any(column.kind == "category" and len(column.words) > NARROW for column in self.data.schema.columns)
        return has_wide or bool(candidate.recipe.makers)

    def truth_of(self, rows: np.ndarray) -> Predictions:
        """The labels, weights and costs of some rows, with no probabilities yet."""
        classes, amounts = self.data.classes, {name: values[rows] for name, values in self.amounts.items()}
        blank = np.empty((0, len(classes)))
        return Predictions(self.data.y[rows], blank, self.plan.weights[rows], classes.positive, amounts)

    def space(self, scope: Scope) -> SearchSpace:
        data, splits = self.data, [self.plan.splits[fold.split] for fold in scope.repeats[0]]
        counts = np.min([np.bincount(data.y[split.train], minlength=len(data.classes)) for split in splits], axis=0)
        levels = [len(column.words) for column in data.schema.columns if column.kind == "category"]
        width = data.table.numbers.shape[1] + (0 if data.table.counts is None else 2 * TOPICS)
        width += len(counts) * sum(size > NARROW for size in levels)
        one_hot = []
        for size in (each for each in levels if each <= NARROW):
            one_hot.append(tuple(range(width, width + (1 if size <= 2 else size))))
            width += len(one_hot[-1])
        summary = DataSummary(
            tuple(counts.tolist()),
            width,
            tuple(one_hot),
            len(splits[0].held_out),
            data.column_summaries,
            data.time is not None,
        )
        most_rows = max(len(split.train) for split in splits)
        return SearchSpace(self.components, summary, most_rows, data.weights is not None)
