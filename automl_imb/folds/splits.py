"""Divides rows into folds: stratified, by group, forward in time, or as the user says."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from automl_imb.contract.context import Folds
from automl_imb.errors import InputError
from automl_imb.schema.dataset import Dataset


@dataclass(frozen=True)
class Splitter:
    """Makes (training rows, held-out rows) pairs within any part of a data set, from that part's labels alone.

    Windows in time usually start after a third of the rows. With ``past_share`` they start after that share of the rows
    that are usable: those from when every class has appeared, less the time that gaps take.
    """

    data: Dataset
    seed: int
    gap: float = 0.0
    past_share: float | None = None

    def scarcest(self, rows: np.ndarray) -> tuple[int, int]:
        """The class that is in the fewest groups, or rows if there are no groups, and that number."""
        y, n_classes = self.data.y[rows], len(self.data.classes)
        if self.data.groups is not None:
            y = np.unique(self.data.groups[rows] * n_classes + y) % n_classes
        units = np.bincount(y, minlength=n_classes)
        return int(units.argmin()), int(units.min())

    def shortage(self, rows: np.ndarray) -> str:
        scarcest, count = self.scarcest(rows)
        unit = "row" if self.data.groups is None else "group"
        return f"class {str(self.data.classes.labels[scarcest])!r} has only {count} {unit}{'s' * (count != 1)}"

    def shortage_in_time(self) -> str:
        """The facts that limit how many windows there can be."""
        time, y = self.data.time, self.data.y
        assert time is not None
        firsts = [time[y == code].min() for code in range(len(self.data.classes))]
        facts = [f"the rows have {len(np.unique(time)):,} distinct times", self.shortage(np.arange(len(y)))]
        if earlier := (time < max(firsts)).sum():
            label = str(self.data.classes.labels[np.argmax(firsts)])
            facts.append(f"{earlier:,} of {len(y):,} rows come before the first of class {label!r}")
        if self.gap and np.ptp(time):
            facts.append(f"the gap before each window is {self.gap / np.ptp(time):.0%} of the time that they span")
        return "; ".join(facts)

    def make(self, rows: np.ndarray, count: int, repeat: int = 0, gaps: int = 1) -> Folds:
        """Up to ``count`` folds, each with every class to train on. Empty if there is no such fold.

        ``gaps`` is how many times the gap must fit before a window: twice if its training rows are to be split again.
        """
        rng = np.random.default_rng([self.seed, repeat])
        if self.data.time is not None:
            return [fold for fold in self._forward(rows, count, gaps, rng) if self._trains_every_class(fold[0])]
        for folds_left in range(min(count, self.scarcest(rows)[1]), 1, -1):
            place = self._deal(rows, folds_left, rng)
            folds = [(rows[place != fold], rows[place == fold]) for fold in range(folds_left)]
            if all(len(held_out) and self._trains_every_class(train) for train, held_out in folds):
                return folds
        return []

    def given(self, cv: Any, rows: np.ndarray, role: str) -> Folds:
        """The user's folds, from a splitter or from pairs of row positions, once they are found sound."""
        data = self.data
        if hasattr(cv, "split"):
            groups = {} if data.groups is None or "Group" not in type(cv).__name__ else {"groups": data.groups[rows]}
            fixed = getattr(cv, "test_fold", None) is not None
            ordered = rows if data.time is None else rows[np.argsort(data.time[rows], kind="stable")]
            if not fixed:
                try:
                    pairs = list(cv.split(data.table.numbers[ordered], data.y[ordered], **groups))
                except ValueError as error:
                    raise InputError(f"{role} cannot split the data: {error}") from error
                return self._checked([(ordered[train], ordered[held_out]) for train, held_out in pairs], role)
            cv = cv.split()
        folds = self._listed(cv, role)
        folds = [(np.intersect1d(train, rows), np.intersect1d(held_out, rows)) for train, held_out in folds]
        return self._checked([fold for fold in folds if len(fold[1])], role)

    def _listed(self, pairs: Iterable[Any], role: str) -> Folds:
        kept = self.data.kept
        position, everything = np.cumsum(kept) - 1, np.arange(len(kept))
        folds, seen = [], np.zeros(len(kept), bool)
        for number, pair in enumerate(pairs, 1):
            try:
                train, held_out = (everything[np.asarray(part)] for part in pair)
            except (IndexError, TypeError, ValueError) as error:
                raise InputError(f"Fold {number} of {role} is not a pair of row positions: {error}.") from error
            if seen[held_out].any():
                raise InputError(f"Fold {number} of {role} overlaps an earlier fold. Hold each row out only once.")
            seen[held_out] = True
            folds.append((position[train[kept[train]]], position[held_out[kept[held_out]]]))
        return folds

    def _checked(self, folds: Folds, role: str) -> Folds:
        groups, time, sound = self.data.user_groups, self.data.time, []
        for number, (train, held_out) in enumerate(folds, 1):
            fault = None
            if len(np.intersect1d(train, held_out)):
                fault = "has training and test rows that overlap"
            elif not len(held_out) or not self._trains_every_class(train):
                fault = "lacks test rows, or training rows of some class"
            elif groups is not None and len(np.intersect1d(groups[train], groups[held_out])):
                fault = "puts rows of one group on both sides"
            elif time is not None and time[train].max() > time[held_out].min():
                fault = "trains on rows later than those it tests"
            if fault:
                raise InputError(f"Fold {number} of {role} {fault}. Correct it, or pass a number of folds.")
            if time is not None and self.gap:
                train = train[time[train] < time[held_out].min() - self.gap]
                if not self._trains_every_class(train):
                    raise InputError(
                        f"Fold {number} of {role} lacks training rows of some class once the gap is left before its "
                        "test rows. Shorten the gap, or pass a number of folds."
                    )
            if (joined := self.data.groups) is not None:
                # The user's folds know nothing of copies, so those stay on the side of the first of them.
                rows = np.union1d(train, held_out)
                tested = joined[np.intersect1d(rows[np.unique(joined[rows], return_index=True)[1]], held_out)]
                train, held_out = train[~np.isin(joined[train], tested)], held_out[np.isin(joined[held_out], tested)]
            if not len(held_out) or not self._trains_every_class(train):
                raise InputError(
                    f"Fold {number} of {role} has too few rows that are not copies. Pass a number of folds."
                )
            sound.append((np.sort(train), np.sort(held_out)))
        if not folds:
            raise InputError(f"{role} gives no folds.")
        return sound

    def _trains_every_class(self, train: np.ndarray) -> bool:
        return bool(np.bincount(self.data.y[train], minlength=len(self.data.classes)).all())

    def _deal(self, rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Deal groups out to folds, those with the rarest class first."""
        y = self.data.y[rows]
        rarity = np.argsort(np.argsort(np.bincount(y), kind="stable")).astype(np.int8)[y]
        if self.data.groups is None:
            order = rng.permutation(len(rows))
            place = np.empty(len(rows), np.int32)
            place[order[np.argsort(rarity[order], kind="stable")]] = np.arange(len(rows)) % count
            return place
        group = np.unique(self.data.groups[rows], return_inverse=True)[1]
        stratum = np.full(group.max() + 1, rarity.max())
        np.minimum.at(stratum, group, rarity)
        load = np.bincount(group, rarity == stratum[group])
        order = np.lexsort((rng.random(len(load)), -load, stratum))
        # Going back and forth evens out the folds' loads; the first turn of each class must still visit every fold.
        strata = stratum[order]
        first = np.searchsorted(strata, strata)
        turn, seat = np.divmod(np.arange(len(order)) - first, count)
        place = np.empty(len(order), np.int32)
        place[order] = (first + np.where(turn % 2, count - 1 - seat, seat)) % count
        return place[group]

    def _forward(self, rows: np.ndarray, count: int, gaps: int, rng: np.random.Generator) -> Folds:
        """Expanding windows. Rows with the same time are never parted."""
        assert self.data.time is not None
        time = self.data.time[rows]
        starts = self._window_starts(time, self.data.y[rows], count, gaps)
        folds = []
        for start, end in pairwise([*starts, np.inf]):
            train, held_out = rows[time < start - self.gap], rows[(time >= start) & (time < end)]
            if (groups := self.data.groups) is not None:
                # A group on both sides of the cut keeps its rows on one side, by lot.
                both = rng.permutation(np.intersect1d(groups[train], groups[held_out]))
                train = train[~np.isin(groups[train], both[::3])]
                held_out = held_out[~np.isin(groups[held_out], np.setdiff1d(both, both[::3]))]
            if len(held_out):
                folds.append((train, held_out))
        return folds

    def _window_starts(self, time: np.ndarray, y: np.ndarray, count: int, gaps: int) -> np.ndarray:
        if self.past_share is None:
            return np.unique(np.quantile(time, np.linspace(1 / 3, 1, count + 1)[:-1], method="higher"))
        every_class = max(time[y == code].min() for code in np.unique(y))
        usable = time[(time >= every_class) & (time < time.max() - gaps * self.gap)]
        if not len(usable):
            return usable
        later = time[time > np.quantile(usable, self.past_share, method="lower") + gaps * self.gap]
        return np.unique(np.quantile(later, np.arange(count) / count, method="lower")) if len(later) else later
