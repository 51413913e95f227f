"""Gives the ensemble's leading members more training rows or, where positives are few, more folds."""

from automl_imb.search.archive import Trial
from automl_imb.search.ledger import Ledger

LEADING_WEIGHT = 0.08
# Weighing the ensemble after every trial would cost more than it tells.
REVIEW_EVERY = 8
GROWTHS = (3, 1.8)


class Depth:
    """``repeats`` is how many times the search's rows can be divided into folds."""

    def __init__(self, ledger: Ledger, repeats: int) -> None:
        self.ledger, self.repeats = ledger, repeats
        self._leaders: list[Trial] = []
        self._review_at = 0
        self._grown: set[Trial] = set()
        self._repeated: set[tuple[int, int]] = set()

    def propose(self, may_repeat: bool) -> Trial | None:
        """A new trial on more rows, or a complete one to score on further folds."""
        archive = self.ledger.archive
        if not archive.complete or (self.repeats == 1 and not any(each.candidate.rows for each in archive.complete)):
            return None
        if len(archive.complete) >= self._review_at:
            self._review_at = len(archive.complete) + REVIEW_EVERY
            self._leaders = [each for weight, each in archive.members() if weight >= LEADING_WEIGHT]
        for trial in sorted(self._leaders, key=lambda each: each.repeats):
            if trial.status == "complete" and (found := self._grow(trial) or (may_repeat and self._repeat(trial))):
                return found
        return None

    def _grow(self, trial: Trial) -> Trial | None:
        catalogue, rows = self.ledger.catalogue, trial.candidate.rows
        if not rows or trial in self._grown:
            return None
        for growth in GROWTHS:
            larger = catalogue.bounded(
                trial.candidate, growth * rows if growth * rows < 0.75 * catalogue.most_rows else None
            )
            if more := self.ledger.offer(larger, "more rows", trial.tuner):
                self._grown.add(trial)
                self._leaders[self._leaders.index(trial)] = more
                return more
        return None

    def _repeat(self, trial: Trial) -> Trial | None:
        if trial.repeats >= self.repeats or (trial.number, trial.repeats) in self._repeated:
            return None
        self._repeated.add((trial.number, trial.repeats))
        if not self.ledger.affords(trial):
            return None
        self.ledger.spent["depth"] += self.ledger.catalogue.seconds(trial.candidate)
        return trial
