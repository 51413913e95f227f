"""What one search has tried and spent, and so whether a candidate may still be offered."""

from collections import defaultdict
from collections.abc import Callable

from automl_imb.evaluation.candidate import Candidate, Recipe
from automl_imb.search.archive import Archive, Trial
from automl_imb.search.catalogue import Catalogue
from automl_imb.search.retirement import Retirement


class Ledger:
    """``spent`` holds modelled seconds by recipe, and in all on "breadth" and "depth".

    The clock reaches a search only through ``affords``, which says whether there is time for a trial.
    """

    def __init__(self, catalogue: Catalogue, archive: Archive, affords: Callable[[Trial], bool]) -> None:
        self.catalogue, self.archive, self.affords = catalogue, archive, affords
        self.retirement = Retirement(catalogue)
        self.by_recipe: dict[Recipe, list[Trial]] = {}
        self.spent = defaultdict[Recipe | str, float](float)
        self._seen: set[str] = set()

    def register(self, trial: Trial) -> None:
        """Note a new trial, whether just proposed or taken from an earlier run."""
        candidate = trial.candidate
        self.by_recipe.setdefault(candidate.recipe, []).append(trial)
        self._seen |= {candidate.key, candidate.point}
        for account in (candidate.recipe, "depth" if trial.origin == "more rows" else "breadth"):
            self.spent[account] += self.catalogue.seconds(candidate)

    def is_new(self, candidate: Candidate, any_rows: bool = False) -> bool:
        return (candidate.point if any_rows else candidate.key) not in self._seen

    def offer(self, candidate: Candidate, origin: str, tuner: str | None = None) -> Trial | None:
        """A trial of the candidate, if it is new, not retired, and there is time."""
        trial = Trial(candidate, tuner or next(iter(self.catalogue.specs["tuner"])), origin)
        fresh = self.is_new(candidate) and self.retirement.allows(candidate.recipe)
        return trial if fresh and (not self.archive.complete or self.affords(trial)) else None
