"""Chooses a search's next trial: from the agenda, from what deserves more depth, or from a tuner."""

from collections import deque
from dataclasses import replace

import numpy as np

from automl_imb.evaluation.candidate import Candidate
from automl_imb.search.agenda import Comparison, Item, Opening, Tuning, make_agenda
from automl_imb.search.archive import Trial, standard_errors_apart
from automl_imb.search.depth import Depth
from automl_imb.search.ledger import Ledger
from automl_imb.search.study import Studies
from automl_imb.search.tuning import Tuners

LARGE_ROWS = 20_000
# Further folds are shared with no other search, so they wait until the opening has shown what works.
TRIALS_BEFORE_REPEATS = 22
PATIENCE = 20
MOST_MISSES = 8


class Allocator:
    """It sees one search's archive and modelled costs.

    Parameters
    ----------
    fit_seconds
        How long an opening fit may take; larger training sets are thinned.
    repeats
        How many times the search's rows can be divided into folds.
    converges
        Whether to stop once more trials cannot be told from noise.
    """

    def __init__(self, ledger: Ledger, studies: Studies, fit_seconds: float, repeats: int, converges: bool) -> None:
        self.ledger, self.catalogue, self.archive, self.fit_seconds = (
            ledger,
            ledger.catalogue,
            ledger.archive,
            fit_seconds,
        )
        self.exhaustive = all(tuner.exhaustive for tuner in self.catalogue.specs["tuner"].values())
        self.converges, self.converged = converges and not self.exhaustive, False
        self._agenda: deque[Item] = deque(make_agenda(self.catalogue))
        self._depth, self._tuners = Depth(ledger, 1 if self.exhaustive else repeats), Tuners(ledger, studies)
        self._anchor: Trial | None = None
        self._checkpoint: tuple[int, np.ndarray] | None = None

    def propose(self, may_wait: bool) -> Trial | None:
        """A new trial, or a complete one to score on further folds.

        ``None`` if there is nothing to try; with ``may_wait``, possibly only until a running trial ends.
        """
        # More rows are worth most on a large table, and more variety on a small one.
        after, share = (4, 2.0) if self.catalogue.most_rows > LARGE_ROWS else (10, 0.5)
        done, spent, tuners = len(self.archive.complete), self.ledger.spent, self._tuners
        deep = done >= after and spent["depth"] < share * spent["breadth"]
        if deep and (trial := self._depth.propose(done >= TRIALS_BEFORE_REPEATS or not self._agenda)):
            return trial
        while self._agenda:
            if not isinstance(self._agenda[0], Opening) and not done and may_wait:
                return None
            if trial := self._from_agenda(self._agenda.popleft()):
                return trial
        if not done and may_wait:
            return None
        if trial := self._depth.propose(may_repeat=True):
            return trial
        while not self._has_converged() and tuners.misses < MOST_MISSES and (recipe := tuners.most_promising()):
            if trial := tuners.propose(recipe, None):
                return trial
        return None

    def _from_agenda(self, item: Item) -> Trial | None:
        if isinstance(item, Tuning):
            recipe = item.recipe or self._tuners.most_promising(item.tuner)
            return self._tuners.propose(recipe, item.tuner) if recipe in self.ledger.by_recipe else None
        if isinstance(item, Comparison):
            return self._compare(item)
        params = self.catalogue.point(item.recipe, classifier=item.start.params)
        if not self.ledger.is_new(candidate := Candidate(item.recipe, params, item.start.rows), any_rows=True):
            return None
        seconds = self.fit_seconds * (1 if self.archive.trials else 1.5)  # The first may be the only one.
        return self.ledger.offer(self.catalogue.within(candidate, seconds), "start")

    def _compare(self, item: Comparison) -> Trial | None:
        kind, catalogue = item.spec.kind, self.catalogue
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
        if trial := self.ledger.offer(replace(control, rows=candidate.rows), "comparison"):
            self._agenda.appendleft(item)  # The component takes fewer rows, so its control must be run on those.
            return trial
        return self.ledger.offer(candidate, "comparison")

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
