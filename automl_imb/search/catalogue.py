"""The components that one search may use, their spaces, and what their candidates should cost."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from automl_imb.contract import DataSummary, Params, Space, Spec, Start
from automl_imb.contract.spaces import middle
from automl_imb.contract.thinning import capped_counts
from automl_imb.errors import InputError, describe
from automl_imb.evaluation.candidate import STAGES, Candidate, Recipe, prefixed
from automl_imb.evaluation.evaluator import build

# Training sizes come from one ladder, so that searches on nearly the same rows choose the same and share their fits.
LADDER = [round(250 * 2 ** (step / 2), -1) for step in range(2, 36)]


@dataclass(frozen=True)
class Components:
    """The specs of a run by kind, and the kinds whose specs the user named."""

    specs: Mapping[str, list[Any]]
    named: frozenset[str]


class Catalogue:
    """``data`` describes the search's smallest training fold, and ``most_rows`` its largest training set."""

    def __init__(self, components: Components, data: DataSummary, most_rows: int, weighted: bool) -> None:
        self.data, self.most_rows, self.named = data, most_rows, components.named
        self.specs: dict[str, dict[str, Any]] = {kind: {} for kind in components.specs}
        self.left_out: dict[str, str] = {}
        self._seconds: dict[str, float] = {}
        self._joint: dict[Recipe, Space] = {}
        self._spaces: dict[tuple[str, str], Space] = {}
        for kind, specs in components.specs.items():
            for spec in specs:
                try:
                    self._spaces[kind, spec.name] = spec.space_for(data)
                    reason = spec.why_unsuitable(data) or (self._drops_weights(spec) if weighted else None)
                except Exception as error:
                    reason = f"its spec raised {describe(error)}"
                if not reason:
                    self.specs[kind][spec.name] = spec
                elif kind in self.named or not spec.missing_modules():
                    self.left_out[f"{kind} {spec.name!r}"] = reason
            if not self.specs[kind]:
                reasons = "".join(f" The {name} is left out: {reason}." for name, reason in self.left_out.items())
                raise InputError(f"No {kind} suits this data.{reasons} Name another, or use the defaults.")

    def base(self, kind: str) -> str:
        """The selector or sampler that does nothing, or failing that the first."""
        return min(self.specs[kind].values(), key=lambda spec: spec.build is not None).name

    def holds(self, recipe: Recipe) -> bool:
        return all(name in self.specs[kind] for kind, name in recipe.components())

    def active(self, recipe: Recipe) -> list[tuple[str, str]]:
        return [(kind, name) for kind, name in recipe.components() if self.specs[kind][name].build]

    def space(self, recipe: Recipe) -> Space:
        if recipe not in self._joint:
            stages = (prefixed(part[0], self._spaces[part]) for part in recipe.components())
            self._joint[recipe] = {name: each for stage in stages for name, each in stage.items()}
        return self._joint[recipe]

    def starts(self, spec: Spec) -> list[Start]:
        space = self._spaces[spec.kind, spec.name]
        return sorted(spec.starts_for(self.data), key=lambda start: start.rank) or [Start(middle(space))]

    def point(self, recipe: Recipe, **chosen: Params) -> dict[str, Any]:
        """A candidate's parameters: those chosen for a stage, else the stage's first start."""
        stages = {
            kind: chosen.get(kind, self.starts(self.specs[kind][name])[0].params) for kind, name in recipe.components()
        }
        return {name: value for kind in STAGES for name, value in prefixed(kind, stages[kind]).items()}

    def bounded(self, candidate: Candidate, rows: float | None) -> Candidate:
        """The candidate on ``rows`` rows, or on as many as its components take."""
        limits = [self.specs[kind][name].max_rows for kind, name in candidate.recipe.components()]
        most = min(filter(None, [*limits, rows, self.most_rows]))
        return Candidate(candidate.recipe, candidate.params, int(most) if most < self.most_rows else None)

    def within(self, candidate: Candidate, seconds: float) -> Candidate:
        """The candidate on as many of its rows as one fit of ``seconds`` should allow."""
        candidate = self.bounded(candidate, candidate.rows)
        sizes = [
            rows for rows in reversed(LADDER) if 20 * self.data.n_classes <= rows < (candidate.rows or self.most_rows)
        ]
        options = [candidate, *(self.bounded(candidate, rows) for rows in sizes)]
        # Where scoring the held rows is most of the cost, training on fewer would lose much and save little.
        seconds = max(seconds, 1.5 * self.seconds(options[-1]))
        return next(each for each in options if self.seconds(each) <= seconds)

    def seconds(self, candidate: Candidate) -> float:
        """The modelled time of one fit. It never reads the clock."""
        if candidate.key not in self._seconds:
            self._seconds[candidate.key] = self._modelled(candidate, self.data)
        return self._seconds[candidate.key]

    def seconds_a_row(self, candidate: Candidate) -> float:
        """The modelled time that a fitted candidate takes to score one more row."""
        more = replace(self.data, n_scored=self.data.n_scored + 1)
        return self._modelled(candidate, more) - self.seconds(candidate)

    def _modelled(self, candidate: Candidate, data: DataSummary) -> float:
        if candidate.rows:
            data = replace(
                data, class_counts=tuple(capped_counts(np.array(data.class_counts), candidate.rows).tolist())
            )
        cells = data.n_rows * (data.n_features + 10)
        total = 0.001 + 2e-8 * (cells + data.n_scored * data.n_features)
        for kind, name in self.active(candidate.recipe):
            model = self.specs[kind][name].seconds
            total += (
                model(candidate.params_of(kind), data) if model else cells * (1e-6 if kind == "classifier" else 1e-7)
            )
        return total * (1.5 if self.specs["sampler"][candidate.recipe.sampler].build else 1)

    def _drops_weights(self, spec: Any) -> str | None:
        if spec.kind == "classifier":
            takes = has_fit_parameter(build(spec, self.starts(spec)[0].params, self.data, 0), "sample_weight")
            return None if takes else "it takes no row weights"
        return "it cannot carry row weights" if spec.kind == "sampler" and spec.build and not spec.weights else None
