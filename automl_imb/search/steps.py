"""What the policy may answer, and the view of time that it decides by."""

from dataclasses import dataclass
from typing import Protocol

from automl_imb.evaluation.candidate import Candidate, Recipe
from automl_imb.search.trial import UNTUNED, Trial


@dataclass(frozen=True)
class Try:
    """Start a trial.

    ``opened`` is how many items of the opening this has dealt with, if it comes from there. ``replaces`` is the trial
    whose place it takes once it is complete.
    """

    candidate: Candidate
    origin: str
    tuner: str = UNTUNED
    opened: int | None = None
    replaces: Trial | None = None


@dataclass(frozen=True)
class Repeat:
    """Score a complete trial on another round of folds."""

    trial: Trial


@dataclass(frozen=True)
class Tune:
    """Ask a tuner for a point of a recipe, to be tried on ``rows`` rows. ``opened`` is as for `Try`."""

    recipe: Recipe
    tuner: str
    rows: int | None
    opened: int | None = None


Step = Try | Repeat | Tune


class Allowance(Protocol):
    """The time that one search has, at one moment, in seconds of one worker.

    Attributes
    ----------
    total, left
        For the whole search, and from now on. Both are infinite if the run has no time limit.
    """

    @property
    def total(self) -> float: ...

    @property
    def left(self) -> float: ...

    def cost(self, candidate: Candidate) -> float:
        """What one round of folds is expected to take."""

    def affords(self, candidate: Candidate, origin: str) -> bool:
        """Whether there is time for a round of folds, and for shipping the candidate afterwards."""

    def opening_size(self, candidate: Candidate, place: int) -> Candidate:
        """The candidate on as many of its rows as a start may take at this ``place`` in the agenda."""
