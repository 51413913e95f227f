"""A candidate in one search, and why it was tried."""

from dataclasses import dataclass, field

import numpy as np

from automl_imb.evaluation.candidate import Candidate, Fit
from automl_imb.execution.base import Failure
from automl_imb.finishing.calibration import Calibration

# The origins of a trial, as the leaderboard shows them.
START = "start"
COMPARISON = "comparison"
TUNER = "tuner"
FEATURE_TEST = "feature test"
WITH_FEATURES = "with features"
MORE_ROWS = "more rows"
STRONGER = "stronger"
NEW_SEED = "new seed"
# The reason for a further round of folds, which is no trial of its own.
MORE_FOLDS = "more folds"
# The tuner of a trial whose settings no tuner proposed.
UNTUNED = "none"


@dataclass(eq=False)
class Trial:
    """What a search knows of one candidate.

    Attributes
    ----------
    tuner
        The one that proposed its settings, or those of the trial that it grew from.
    status
        "running", "complete", "pruned" or "failed".
    repeats
        How many rounds of folds it has been scored on.
    score, loss
        The user's metric and the summed log loss of ``log_proba``, its calibrated out-of-fold output.
    likely_loss
        If it was beaten on its first folds, the loss that those point to.
    own_classes
        The classes that its classifier's own rule gives the out-of-fold rows, if the run asks for them.
    first_round
        The score and that output from before any repeated folds, when all trials are on a par.
    """

    candidate: Candidate
    tuner: str
    origin: str
    number: int
    status: str = "running"
    failure: Failure | None = None
    fits: list[Fit] = field(default_factory=list)
    repeats: int = 0
    score: float = np.nan
    loss: float = np.inf
    likely_loss: float | None = None
    calibration: Calibration = None  # type: ignore[assignment]
    log_proba: np.ndarray = None  # type: ignore[assignment]
    own_classes: np.ndarray | None = None
    first_round: tuple[float, np.ndarray] = None  # type: ignore[assignment]

    @property
    def model_type(self) -> tuple[str, object]:
        """Its classifier and view. Trials of one type tend to make the same mistakes."""
        return self.candidate.recipe.classifier, self.candidate.params.get("view")

    @property
    def is_refined(self) -> bool:
        """Whether it got more than a tuner's point does, so that the two cannot be compared fairly."""
        return self.origin in (STRONGER, NEW_SEED)

    @property
    def seconds(self) -> float:
        return sum(fit.seconds for fit in self.fits)


# An ensemble: each member's weight and trial, heaviest first.
Members = list[tuple[float, Trial]]
