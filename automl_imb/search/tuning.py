"""Gives each turn of tuning to a recipe and a tuner."""

import math
from collections import Counter

from automl_imb.errors import describe
from automl_imb.evaluation.candidate import Candidate, Recipe
from automl_imb.search.archive import Trial
from automl_imb.search.ledger import Ledger
from automl_imb.search.study import Listing, Studies, Study


class Tuners:
    """A study a combination, made when first needed. ``misses`` counts the last points that time did not allow."""

    def __init__(self, ledger: Ledger, studies: Studies) -> None:
        self.ledger, self.catalogue, self.misses, self._make = ledger, ledger.catalogue, 0, studies.make
        self._studies: dict[tuple[Recipe, str], Study | Listing | None] = {}

    def _tuners(self, recipe: Recipe) -> list[str]:
        """The tuners that may still have a point for a recipe."""
        if not self.ledger.retirement.allows(recipe) or not self.catalogue.space(recipe):
            return []
        usable = (
            name for name in self.catalogue.specs["tuner"] if ("tuner", name) not in self.ledger.retirement.causes
        )
        return [name for name in usable if self._studies.get((recipe, name), True)]

    def most_promising(self, tuner: str | None = None) -> Recipe | None:
        """The recipe whose best loss is nearest the best of all, for the time spent on it."""
        open_ = [
            each for each in self.ledger.by_recipe if (left := self._tuners(each)) and (tuner is None or tuner in left)
        ]
        if len(open_) < 2:
            return next(iter(open_), None)
        best = min([each.loss for each in self.ledger.archive.complete], default=None)

        def priority(recipe: Recipe) -> float:
            loss = min([trial.loss for trial in self.ledger.by_recipe[recipe]])
            # A summed log loss varies by about its square root between samples.
            promise = 0 if best is None else math.exp((best - loss) / math.sqrt(best + 1) * 2)
            plain = 4.0 ** -len(self.catalogue.active(recipe))
            return plain * (promise + 1e-3) / (self.ledger.spent[recipe] + 0.01 * len(self.ledger.by_recipe[recipe]))

        return max(open_, key=priority)

    def propose(self, recipe: Recipe, tuner: str | None) -> Trial | None:
        trials, tuners = self.ledger.by_recipe[recipe], self._tuners(recipe)
        if not tuners or (tuner and tuner not in tuners):
            return None
        tuner = tuner or (self._best_tuner(tuners) if tuners[1:] else tuners[0])
        rows = trials[0].candidate.rows
        try:
            if (recipe, tuner) not in self._studies:
                spec, space = self.catalogue.specs["tuner"][tuner], self.catalogue.space(recipe)
                self._studies[recipe, tuner] = self._make(recipe, spec, space)
            study = self._studies[recipe, tuner]
            params = study and study.ask(trials, lambda point: self.ledger.is_new(Candidate(recipe, point, rows)))
        except Exception as error:
            self.ledger.retirement.causes["tuner", tuner], params = describe(error), None
        if not params:
            self._studies[recipe, tuner] = None
            return None
        trial = self.ledger.offer(Candidate(recipe, params, rows), "tuner", tuner)
        self.misses = 0 if trial else self.misses + 1
        return trial

    def _best_tuner(self, tuners: list[str]) -> str:
        """The one whose points most often improved on their recipe's earlier ones."""
        wins, turns = Counter[str](), Counter[str]()
        for trials in self.ledger.by_recipe.values():
            least = math.inf
            for trial in trials:
                if trial.origin == "tuner":
                    wins[trial.tuner] += trial.loss < least
                    turns[trial.tuner] += 1
                least = min(least, trial.loss)
        return max(tuners, key=lambda name: (wins[name] + 1) / (turns[name] + 2))
