"""Decides when a recipe or a component has failed too often to be tried again."""

from collections import Counter

from automl_imb.evaluation.candidate import Recipe
from automl_imb.search.space import SearchSpace
from automl_imb.search.trial import Trial

# In units of a failure's severity: three errors, two crashes, or one task that had to be stopped.
TOLERANCE = 3


class Retirement:
    """Tells a search which recipes are still worth trying. ``causes`` has each retired component's last failure."""

    def __init__(self, space: SearchSpace) -> None:
        self.space = space
        self.causes: dict[tuple[str, str], str] = {}
        self._balance = Counter[Recipe | tuple[str, str]]()
        self._proven: set[tuple[str, str]] = set()

    def record(self, trial: Trial) -> None:
        recipe = trial.candidate.recipe
        active = self.space.active(recipe)
        if trial.failure is None:
            self._proven.update(active)
            self._balance[recipe] = max(self._balance[recipe] - 1, -TOLERANCE)
            return
        self._balance[recipe] += trial.failure.severity
        # A component takes the blame only if the others have been seen to work.
        suspects = [part for part in active if part not in self._proven] or active
        if len(suspects) == 1:
            self._balance[suspects[0]] += trial.failure.severity
            if self._balance[recipe if suspects[0] in self._proven else suspects[0]] >= TOLERANCE:
                self.retire(*suspects[0], trial.failure.cause)

    def retire(self, kind: str, name: str, cause: str) -> None:
        self.causes[kind, name] = cause

    def allows(self, recipe: Recipe) -> bool:
        retired = self.causes and any(part in self.causes for part in recipe.components())
        return self._balance.get(recipe, 0) < TOLERANCE and not retired
