"""What one search may try: the components that suit its data, their parameters, and the sizes to train them on."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from automl_imb.contract import DataSummary, Params, Space, Spec, Start
from automl_imb.contract.signatures import takes
from automl_imb.contract.spaces import middle
from automl_imb.contract.specs import noun
from automl_imb.errors import InputError, describe, listing
from automl_imb.evaluation.building import build
from automl_imb.evaluation.candidate import MAKER_PREFIX, Candidate, Recipe, prefixed, stage_of

# Training sizes come from one list, so that searches on nearly the same rows choose the same and share their fits.
SIZES = [int(round(250 * 2 ** (step / 2), -1)) for step in range(2, 36)]
FEWEST_ROWS_A_CLASS = 20
# Thinning to more than this share of the rows saves too little to be worth a second fit on all of them.
NEARLY_ALL = 0.65


@dataclass(frozen=True)
class Components:
    """The specs of a run by kind, and the kinds whose specs the user named."""

    specs: Mapping[str, list[Any]]
    named: frozenset[str]

    def fitted(self) -> list[Any]:
        """The specs whose components are fitted, which are all but the tuners'."""
        return [spec for kind, specs in self.specs.items() if kind != "tuner" for spec in specs]

    def only(self, kind: str, is_able: Callable[[Any], object], ability: str, notes: list[str]) -> Components:
        """Without the specs of a kind that lack an ``ability``, such as to "be monotone"."""
        if not (unable := [spec.name for spec in self.specs[kind] if not is_able(spec)]):
            return self
        if len(unable) == len(self.specs[kind]):
            raise InputError(f"{listing(unable)} cannot {ability}. Name another {noun(kind)}, or use the defaults.")
        notes.append(f"Left out the {noun(kind)}s that cannot {ability}: {listing(unable, len(unable))}.")
        return replace(self, specs={**self.specs, kind: [spec for spec in self.specs[kind] if is_able(spec)]})


class SearchSpace:
    """The candidates that one search can make.

    Parameters
    ----------
    data
        The search's smallest training fold.
    most_rows
        The size of its largest training fold.
    weighted
        Whether the rows have weights, which every component must then heed.

    Attributes
    ----------
    specs
        The suitable specs by kind and name.
    left_out
        Why each of the others is unsuitable.
    """

    def __init__(self, components: Components, data: DataSummary, most_rows: int, weighted: bool) -> None:
        self.data = data
        self.most_rows = most_rows
        self.named = components.named
        self.specs: dict[str, dict[str, Any]] = {kind: {} for kind in ("feature", *components.specs)}
        self.left_out: dict[str, str] = {}
        self._parameters: dict[tuple[str, str], Space] = {}
        self._starts: dict[tuple[str, str], list[Start]] = {}
        for kind, specs in components.specs.items():
            for spec in specs:
                if not (reason := self._why_unsuitable(spec, weighted)):
                    self.specs[kind][spec.name] = spec
                elif kind in self.named or not (kind == "feature" or spec.missing_modules()):
                    self.left_out[f"{noun(kind)} {spec.name!r}"] = reason
            if specs and not self.specs[kind]:
                reasons = "".join(f" The {name} is left out: {reason}." for name, reason in self.left_out.items())
                raise InputError(f"No {noun(kind)} suits this data.{reasons} Name another, or use the defaults.")

    @cached_property
    def is_exhaustive(self) -> bool:
        """Whether the tuners only list points, so that each point is to be scored once and in full."""
        tuners = self.specs["tuner"].values()
        return bool(tuners) and all(tuner.exhaustive for tuner in tuners)

    @cached_property
    def fixed_makers(self) -> tuple[str, ...]:
        """The feature makers that every candidate has: those that the user named, unless "none" is among them."""
        specs = self.specs["feature"]
        return tuple(specs) if "feature" in self.named and all(spec.build for spec in specs.values()) else ()

    @cached_property
    def optional_makers(self) -> tuple[str, ...]:
        """Those that must earn their place. A list of points is scored as it stands, unless the user named some."""
        if self.fixed_makers or (self.is_exhaustive and "feature" not in self.named):
            return ()
        return tuple(name for name, spec in self.specs["feature"].items() if spec.build)

    def with_makers(self, candidate: Candidate, names: Collection[str]) -> Candidate:
        """The candidate with just these feature makers, each at its first start."""
        recipe = candidate.recipe._replace(makers=tuple(name for name in self.specs["feature"] if name in names))
        kept = {name: value for name, value in candidate.params.items() if not name.startswith(MAKER_PREFIX)}
        added = {name: value for name, value in self.point(recipe).items() if name.startswith(MAKER_PREFIX)}
        return self.on_rows(Candidate(recipe, added | kept), candidate.rows)

    def base(self, kind: str) -> str:
        """The selector or sampler that does nothing, or failing that the first."""
        return min(self.specs[kind].values(), key=lambda spec: spec.build is not None).name

    def holds(self, recipe: Recipe) -> bool:
        return all(name in self.specs[kind] for kind, name in recipe.components())

    def active(self, recipe: Recipe) -> list[tuple[str, str]]:
        """The kind and name of each of a recipe's components that does something."""
        return [(kind, name) for kind, name in recipe.components() if self.specs[kind][name].build]

    def classifier(self, candidate: Candidate) -> Any:
        return self.specs["classifier"][candidate.recipe.classifier]

    def parameters(self, recipe: Recipe) -> Space:
        """The recipe's one flat space."""
        stages = (prefixed(stage_of(kind, name), self._parameters[kind, name]) for kind, name in recipe.components())
        return {name: each for stage in stages for name, each in stage.items()}

    def starts(self, spec: Spec) -> list[Start]:
        """In order of rank. A spec that gives none starts from the middle of its space."""
        return self._starts[spec.kind, spec.name]

    def point(self, recipe: Recipe, **chosen: Params) -> dict[str, Any]:
        """A candidate's parameters: those chosen for a stage, else the stage's first start."""
        point: dict[str, Any] = {}
        for kind, name in recipe.components():
            point |= prefixed(stage_of(kind, name), chosen.get(kind, self._starts[kind, name][0].params))
        return point

    def on_rows(self, candidate: Candidate, rows: float | None) -> Candidate:
        """The candidate on ``rows`` rows, or on as many as there are and its components take."""
        limits = [self.specs[kind][name].max_rows for kind, name in candidate.recipe.components()]
        most = min(filter(None, [*limits, rows, self.most_rows]))
        return replace(candidate, rows=int(most) if most < self.most_rows else None)

    def is_thinned(self, candidate: Candidate) -> bool:
        """Whether it trains on fewer rows than it could."""
        return candidate.rows is not None and self.on_rows(candidate, None).rows != candidate.rows

    def rounded_up(self, candidate: Candidate) -> Candidate:
        """The candidate on all the rows that it can take, if it is on nearly all."""
        unthinned = self.on_rows(candidate, None)
        is_near = candidate.rows is not None and candidate.rows > NEARLY_ALL * (unthinned.rows or self.most_rows)
        return unthinned if is_near else candidate

    def sizes(self, candidate: Candidate) -> list[Candidate]:
        """The candidate as it is, and then on ever fewer rows."""
        fewest = FEWEST_ROWS_A_CLASS * self.data.n_classes
        smaller = [rows for rows in reversed(SIZES) if fewest <= rows < (candidate.rows or self.most_rows)]
        return [candidate, *(replace(candidate, rows=rows) for rows in smaller)]

    def _why_unsuitable(self, spec: Any, weighted: bool) -> str | None:
        try:
            space = self._parameters[spec.kind, spec.name] = spec.space_for(self.data)
            if reason := spec.why_unsuitable(self.data):
                return reason
            starts = sorted(spec.starts_for(self.data), key=lambda start: start.rank)
            self._starts[spec.kind, spec.name] = starts or [Start(middle(space))]
            return self._drops_weights(spec) if weighted else None
        except Exception as error:
            return f"its spec raised {describe(error)}"

    def _drops_weights(self, spec: Any) -> str | None:
        if spec.kind == "classifier":
            is_weighted = takes(build(spec, self.starts(spec)[0].params, self.data, 0).fit, "sample_weight")
            return None if is_weighted else "it takes no row weights"
        return "it cannot carry row weights" if spec.kind == "sampler" and spec.build and not spec.weights else None
