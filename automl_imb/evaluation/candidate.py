"""A candidate, the task of fitting it once, and what comes back."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from automl_imb.contract import Params

STAGES = ("selector", "sampler", "classifier")
# What the parameters of a feature maker start with, and what stands for no maker in a table.
MAKER_PREFIX = "features__"
NO_MAKERS = "none"
# Stands for the encoder among the makers' names, none of which can have a "+".
ENCODER = "+encoder"
# The parameter that sets a candidate apart from the same one with another seed.
SEED = "search__seed"


class Recipe(NamedTuple):
    """The names of a pipeline's components. Any number of feature makers come before the three `STAGES`."""

    selector: str
    sampler: str
    classifier: str
    makers: tuple[str, ...] = ()

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> Recipe:
        """The reverse of `fields`. Model formats 1 to 3 have no features."""
        makers = fields.get("features", NO_MAKERS)
        names = () if makers == NO_MAKERS else tuple(makers.split("+"))
        return cls(fields["selector"], fields["sampler"], fields["classifier"], names)

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.makers, self.selector, self.sampler, self.classifier)

    @property
    def name(self) -> str:
        return "+".join(name for name in self.names if name != "none")

    def fields(self) -> dict[str, str]:
        """As a row of the leaderboard shows it."""
        return {"features": "+".join(self.makers) or NO_MAKERS} | {kind: getattr(self, kind) for kind in STAGES}

    def components(self) -> list[tuple[str, str]]:
        """The kind and name of each."""
        return list(zip(("feature",) * len(self.makers) + STAGES, self.names, strict=True))


def stage_of(kind: str, name: str) -> str:
    """What a component's parameters are filed under in a candidate."""
    return MAKER_PREFIX + name if kind == "feature" else kind


def prefixed(stage: str, params: Params) -> dict[str, Any]:
    """A stage's parameters under their names in a candidate, where only the classifier's have no prefix."""
    return {name if stage == "classifier" else f"{stage}__{name}": value for name, value in params.items()}


@dataclass(frozen=True)
class Candidate:
    """A recipe, a point of its space, and the most training rows that it uses (``None`` for all)."""

    recipe: Recipe
    params: Params
    rows: int | None = None

    @cached_property
    def key(self) -> str:
        return repr((*self.recipe.names, sorted(self.params.items()), self.rows))

    @cached_property
    def point(self) -> str:
        """The key without the rows."""
        return self.key.rpartition(",")[0]

    @property
    def seed(self) -> int:
        return self.params.get(SEED, 0)

    def with_seed(self, seed: int) -> Candidate:
        params = {name: each for name, each in self.params.items() if name != SEED}
        return replace(self, params=params | {SEED: seed} if seed else params)

    def params_of(self, stage: str) -> dict[str, Any]:
        if stage == "classifier":
            others = ("selector__", "sampler__", MAKER_PREFIX, SEED)
            return {name: each for name, each in self.params.items() if not name.startswith(others)}
        prefix = f"{stage}__"
        return {name.removeprefix(prefix): each for name, each in self.params.items() if name.startswith(prefix)}


@dataclass(frozen=True)
class Task:
    """Fit a candidate on a split. With ``keep``, the fitted steps come back too.

    With ``rows``, those are scored instead of the held-out rows, by the pickled ``model`` if there is one.

    ``deadline`` is a reading of ``time.time()``, which means the same on every machine of a cluster.
    """

    candidate: Candidate
    split: int
    keep: bool = False
    rows: np.ndarray | None = None
    model: bytes | None = None
    threads: int = 1
    deadline: float | None = None

    @property
    def is_fit(self) -> bool:
        """Whether it is the plain task of fitting and scoring the held-out rows."""
        return self.rows is None

    def monotonic_deadline(self) -> float | None:
        return None if self.deadline is None else self.deadline - time.time() + time.monotonic()

    @property
    def key(self) -> tuple[str, int]:
        return self.candidate.key + " on more rows" * (self.rows is not None), self.split


@dataclass(frozen=True)
class Fit:
    """The result of a task.

    Attributes
    ----------
    scores
        Uncalibrated scores of the split's held-out rows: one column for two classes, else one a class.
    before, after
        Training rows by class, around the sampler.
    own_classes
        The classes that the classifier's own rule gives the held-out rows, if the run asks for them.
    model
        The pickled `FoldModel`.
    seconds_a_row
        How long the classifier took to score a held row, if that was measured.
    cut_short
        Whether a classifier that knew its deadline passed it, and so may have stopped before it was done.
    shared_seconds
        The part of ``seconds`` that went to the `ENCODER` and to each feature maker, by name. Later fits on the same
        rows find that work done, and do not list it.
    idle_makers
        The feature makers that found no column to make.
    """

    scores: np.ndarray
    seconds: float
    before: tuple[int, ...]
    after: tuple[int, ...]
    own_classes: np.ndarray | None = None
    model: bytes | None = None
    seconds_a_row: float | None = None
    cut_short: bool = False
    shared_seconds: Mapping[str, float] = field(default_factory=dict)
    idle_makers: tuple[str, ...] = ()
