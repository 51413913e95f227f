"""Chooses a search's next trial: the agenda, more rows or more folds for what works, and tuning where it pays."""

import zlib
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from automl_imb.errors import describe
from automl_imb.evaluation.candidate import Candidate, Recipe
from automl_imb.search.agenda import Comparison, Item, Opening, Tuning, make_agenda
from automl_imb.search.archive import Archive, Trial, standard_errors_apart
from automl_imb.search.catalogue import Catalogue
from automl_imb.search.retirement import Retirement
from automl_imb.search.study import Study

LARGE_ROWS = 20_000
LEADING_WEIGHT = 0.08
TRIALS_BEFORE_REPEATS = 22
REVIEW_EVERY = 8
GROWTHS = (3, 1.8)
PATIENCE = 20
MOST_MISSES = 8


class Allocator:
    """It sees one search's archive and modelled costs. The clock reaches it only through ``affords``.

    Parameters
    ----------
    fit_seconds
        How long an opening fit may take; larger training sets are thinned.
    repeats
        How many times the search's rows can be divided into folds.
    converges
        Whether to stop once more trials cannot be told from noise.
    affords
        Whether there is time for a trial.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        archive: Archive,
        seed: int,
        fit_seconds: float,
        repeats: int,
        converges: bool,
        affords: Callable[[Trial], bool],
    ) -> None:
        self.catalogue, self.archive, self.seed, self.affords = catalogue, archive, seed, affords
        self.fit_seconds, self.repeats, self.retirement = fit_seconds, repeats, Retirement(catalogue)
        self.exhaustive = all(tuner.exhaustive for tuner in catalogue.specs["tuner"].values())
        self.converges, self.converged = converges and not self.exhaustive, False
        self.by_recipe: dict[Recipe, list[Trial]] = {}
        self._agenda: deque[Item] = deque(make_agenda(catalogue))
        self._studies: dict[tuple[Recipe, str], Study | None] = {}
        self._seen: set[str] = set()
        self._spent = defaultdict[Recipe | str, float](float)
        self._deepened: set[tuple[int, int]] = set()
        self._grown: set[Trial] = set()
        self._anchor: Trial | None = None
        self._checkpoint: tuple[int, np.ndarray] | None = None
        self._leaders: list[Trial] = []
        self._misses = self._review_at = 0

    def propose(self, may_wait: bool) -> Trial | None:
        """A new trial, or a complete one to score on further folds.

        ``None`` if there is nothing to try; with ``may_wait``, possibly only until a running trial ends.
        """
        # More rows are worth most on a large table, and more variety on a small one.
        after, share = (4, 2.0) if self.catalogue.most_rows > LARGE_ROWS else (10, 0.5)
        deep = len(self.archive.complete) >= after and self._spent["depth"] < share * self._spent["breadth"]
        if deep and (trial := self._deepen()):
            return trial
        while self._agenda:
            if not isinstance(self._agenda[0], Opening) and not self.archive.complete and may_wait:
                return None
            if trial := self._from_agenda(self._agenda.popleft()):
                return trial
        if not self.archive.complete and may_wait:
            return None
        if self.archive.complete and (trial := self._deepen()):
            return trial
        while not self._has_converged() and self._misses < MOST_MISSES and (recipe := self._most_promising()):
            if trial := self._tune(recipe, None):
                return trial
        return None

    def register(self, trial: Trial) -> None:
        """Note a new trial, whether proposed here or taken from an earlier run."""
        candidate = trial.candidate
        self.by_recipe.setdefault(candidate.recipe, []).append(trial)
        self._seen |= {candidate.key, _point_key(candidate)}
        seconds = self.catalogue.seconds(candidate)
        self._spent[candidate.recipe] += seconds
        self._spent["depth" if trial.origin == "more rows" else "breadth"] += seconds

    def _offer(self, candidate: Candidate, origin: str, tuner: str | None = None) -> Trial | None:
        trial = Trial(candidate, tuner or next(iter(self.catalogue.specs["tuner"])), origin)
        fresh = candidate.key not in self._seen and self.retirement.allows(candidate.recipe)
        return trial if fresh and (not self.archive.complete or self.affords(trial)) else None

    def _from_agenda(self, item: Item) -> Trial | None:
        if isinstance(item, Tuning):
            recipe = item.recipe or self._most_promising(item.tuner)
            return self._tune(recipe, item.tuner) if recipe in self.by_recipe else None
        if isinstance(item, Comparison):
            return self._compare(item)
        candidate = Candidate(
            item.recipe, self.catalogue.point(item.recipe, classifier=item.start.params), item.start.rows
        )
        if _point_key(candidate) in self._seen:
            return None
        return self._offer(self.catalogue.within(candidate, self.fit_seconds * (1 if self._seen else 1.5)), "start")

    def _compare(self, item: Comparison) -> Trial | None:
        kind, catalogue = item.spec.kind, self.catalogue
        if kind in catalogue.named and any(getattr(recipe, kind) == item.spec.name for recipe in self.by_recipe):
            return None
        if self._anchor is None:
            base = catalogue.base("selector"), catalogue.base("sampler")
            plain = [each for each in self.archive.complete if each.candidate.recipe[:2] == base]
            if not plain:
                return None
            usual = np.median([catalogue.seconds(each.candidate) for each in plain])
            self._anchor = min(plain, key=lambda each: (catalogue.seconds(each.candidate) > usual, each.loss))
        control = self._anchor.candidate
        recipe = control.recipe._replace(**{kind: item.spec.name})
        params = catalogue.point(recipe, classifier=control.params_of("classifier"), **{kind: item.start.params})
        candidate = catalogue.bounded(Candidate(recipe, params), control.rows)
        if trial := self._offer(replace(control, rows=candidate.rows), "comparison"):
            self._agenda.appendleft(item)  # The component takes fewer rows, so its control must be run on those.
            return trial
        return self._offer(candidate, "comparison")

    def _deepen(self) -> Trial | None:
        """Give a member of the ensemble more training rows or, where positives are few, another round of folds."""
        complete = self.archive.complete
        if self.repeats == 1 and not any(trial.candidate.rows for trial in complete):
            return None
        if len(complete) >= self._review_at:  # Weighing the ensemble after every trial would cost more than it tells.
            self._review_at, self._leaders = (
                len(complete) + REVIEW_EVERY,
                [each for weight, each in self.archive.members() if weight >= LEADING_WEIGHT],
            )
        # Further folds are shared with no other search, so they wait until the opening has shown what works.
        may_repeat = len(complete) >= TRIALS_BEFORE_REPEATS or not self._agenda
        for trial in sorted(self._leaders, key=lambda each: each.repeats):
            candidate = trial.candidate
            if trial.status != "complete":
                continue
            for growth in GROWTHS if candidate.rows and trial not in self._grown else ():
                rows = growth * (candidate.rows or 0)
                larger = self.catalogue.bounded(candidate, rows if rows < 0.75 * self.catalogue.most_rows else None)
                if more := self._offer(larger, "more rows", trial.tuner):
                    self._grown.add(trial)
                    self._leaders[self._leaders.index(trial)] = more
                    return more
            if may_repeat and trial.repeats < self.repeats and (trial.number, trial.repeats) not in self._deepened:
                self._deepened.add((trial.number, trial.repeats))
                if self.affords(trial):
                    self._spent["depth"] += self.catalogue.seconds(candidate)
                    return trial
        return None

    def _tuners(self, recipe: Recipe) -> list[str]:
        """The tuners that may still have a point for a recipe."""
        if not self.retirement.allows(recipe) or not self.catalogue.space(recipe):
            return []
        usable = (name for name in self.catalogue.specs["tuner"] if ("tuner", name) not in self.retirement.causes)
        return [name for name in usable if self._studies.get((recipe, name), True)]

    def _most_promising(self, tuner: str | None = None) -> Recipe | None:
        """The recipe whose best loss is nearest the best of all, for the time spent on it."""
        best = min(self.archive.complete, key=lambda each: each.loss, default=None)

        def priority(recipe: Recipe) -> float:
            loss = min(trial.loss for trial in self.by_recipe[recipe])
            # A summed log loss varies by about its square root between samples.
            promise = np.exp((best.loss - loss) / np.sqrt(best.loss + 1) * 2) if best else 0
            plain = 4.0 ** -len(self.catalogue.active(recipe))
            return plain * (promise + 1e-3) / (self._spent[recipe] + 0.01 * len(self.by_recipe[recipe]))

        open_ = [each for each in self.by_recipe if (left := self._tuners(each)) and (tuner is None or tuner in left)]
        return max(open_, key=priority, default=None)

    def _tune(self, recipe: Recipe, tuner: str | None) -> Trial | None:
        trials, tuners = self.by_recipe[recipe], self._tuners(recipe)
        if not tuners or (tuner and tuner not in tuners):
            return None
        tuner = tuner or self._best_tuner(tuners)
        rows = trials[0].candidate.rows
        try:
            if (recipe, tuner) not in self._studies:
                seed = zlib.crc32(repr((self.seed, recipe, tuner)).encode())
                spec, space = self.catalogue.specs["tuner"][tuner], self.catalogue.space(recipe)
                self._studies[recipe, tuner] = Study(spec, space, seed, self.archive.objective.sign)
            study = self._studies[recipe, tuner]
            params = study and study.ask(trials, lambda point: Candidate(recipe, point, rows).key not in self._seen)
        except Exception as error:
            self.retirement.causes["tuner", tuner], params = describe(error), None
        if not params:
            self._studies[recipe, tuner] = None
            return None
        trial = self._offer(Candidate(recipe, params, rows), "tuner", tuner)
        self._misses = 0 if trial else self._misses + 1
        return trial

    def _best_tuner(self, tuners: list[str]) -> str:
        """The one whose points most often improved on their recipe's earlier ones."""
        wins, turns = Counter[str](), Counter[str]()
        for trials in self.by_recipe.values():
            least = np.inf
            for trial in trials:
                if trial.origin == "tuner":
                    wins[trial.tuner] += trial.loss < least
                    turns[trial.tuner] += 1
                least = min(least, trial.loss)
        return max(tuners, key=lambda name: (wins[name] + 1) / (turns[name] + 2))

    def _has_converged(self) -> bool:
        archive = self.archive
        due = self._checkpoint is None or len(archive.trials) >= self._checkpoint[0] + PATIENCE
        if self.converges and archive.complete and due and not self.converged:
            losses = archive.row_losses(np.log(archive.predictions(archive.members()).proba.T.clip(1e-300)))
            if self._checkpoint:
                earlier = self._checkpoint[1]
                self.converged = standard_errors_apart(losses, earlier) > -2 or losses.sum() > earlier.sum() - 1
            self._checkpoint = len(archive.trials), losses
        return self.converged


def _point_key(candidate: Candidate) -> str:
    """The same for a candidate on any number of rows."""
    return replace(candidate, rows=0).key
