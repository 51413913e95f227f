"""Lays out nested cross-validation, so that searches which train on the same rows share their fits."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from automl_imb.contract import thin
from automl_imb.contract.context import Folds
from automl_imb.errors import InputError
from automl_imb.folds.coverage import coverage_notes
from automl_imb.folds.splits import Splitter
from automl_imb.schema.dataset import Dataset

FEW_POSITIVES = 60
REPEATS = 3
FEWEST_SHARED = 4
FEWEST_NESTED = 3
MANY_ROWS = 50_000
# If the usual windows in time do not all fit, the first is moved to leave these shares of the usable past before it.
FITTED_WINDOWS = (1 / 3, 1 / 2, 2 / 3)


@dataclass(frozen=True)
class Split:
    """Rows to train on, and every row that some search needs that model's scores for."""

    train: np.ndarray
    held_out: np.ndarray


@dataclass(frozen=True)
class Fold:
    """One search's use of a split: it is validated on ``valid``, a part of the split's held-out rows.

    On a large table those are a sample of ``all_valid``.
    """

    split: int
    valid: np.ndarray
    all_valid: np.ndarray


@dataclass(frozen=True)
class Scope:
    """What one search works with.

    Attributes
    ----------
    repeats
        Its inner folds; further lists divide the same rows anew.
    refit_split
        The split that trains on all of its rows.
    test
        Its outer fold, of which it sees nothing. Empty for the final search.
    all_test
        On a large table, the rows that ``test`` is a sample of.
    """

    repeats: list[list[Fold]]
    refit_split: int
    test: np.ndarray
    all_test: np.ndarray


@dataclass(frozen=True)
class Plan:
    """The final search's scope, then one an outer fold.

    ``weights`` has each row's weight when candidates are compared. On large tables that is done on a sample of the
    common classes: the rest weigh nothing, and the sample weighs more.
    """

    splits: list[Split]
    scopes: list[Scope]
    weights: np.ndarray
    time_gap: float

    @cached_property
    def is_sampled(self) -> bool:
        return not self.weights.all()


def make_plan(data: Dataset, outer_cv: Any, inner_cv: Any, seed: int, gap: float, notes: list[str]) -> Plan:
    outer_cv, inner_cv = _checked(outer_cv, "outer_cv"), _checked(inner_cv, "inner_cv")
    if gap and data.time is None:
        notes.append("time_gap has no effect, since no time was given.")
    nesting = _Nesting(Splitter(data, seed, gap), outer_cv, inner_cv)
    for share in FITTED_WINDOWS if data.time is not None else ():
        if nesting.shortfall():
            moved = _Nesting(Splitter(data, seed, gap, share), outer_cv, inner_cv)
            nesting = min(nesting, moved, key=_Nesting.shortfall)
    nested = nesting.usable(notes)
    notes.extend(coverage_notes(data, nesting.final, [each[:2] for each in nested], not _is_count(outer_cv)))

    layout = _Layout(_score_weights(data, seed))
    scopes = []
    for part, test, folds in [(nesting.rows, nesting.rows[:0], nesting.final), *nested]:
        scopes.append(layout.scope(part, test, nesting.repeats(part, folds)))
    return Plan(layout.splits, scopes, layout.weights, gap)


class _Nesting:
    """The folds that one splitter gives: the final search's, the outer ones, and the inner folds of each of those.

    ``nested`` holds the training rows, the test rows and the inner folds of each outer fold that can be searched.
    """

    def __init__(self, splitter: Splitter, outer_cv: Any, inner_cv: Any) -> None:
        self.splitter = splitter
        self.data = data = splitter.data
        self.outer_cv = outer_cv
        self.inner_cv = inner_cv
        self.rows = np.arange(len(data.y), dtype=np.int32)
        self.plentiful = len(self.rows) > MANY_ROWS or data.time is not None
        self.inner_count = inner_cv if isinstance(inner_cv, int) else 3 if self.plentiful else 5
        self.outer_count = 3 if data.time is not None else FEWEST_SHARED if self.plentiful else 5
        self.final = self._inner(self.rows, self.inner_count)
        self.outer: Folds = []
        if self.final and _is_count(outer_cv):
            self.outer_count = self.outer_count if outer_cv == "auto" else outer_cv
            self.outer = splitter.make(self.rows, self.outer_count, gaps=2)
        elif self.final and outer_cv is not None:
            self.outer = splitter.given(outer_cv, self.rows, "outer_cv")
            self.outer_count = len(self.outer)
        # Listed folds may keep together rows that we know nothing of, so the inner folds follow them.
        self.follows_list = isinstance(outer_cv, list) and inner_cv == "auto" and self._is_partition()
        shares_folds = _is_count(outer_cv) and inner_cv == "auto" and len(self.outer) >= FEWEST_SHARED
        if self.follows_list or (shares_folds and data.time is None):
            self.final = self.outer
            inners = [self._shared(*fold) for fold in self.outer]
        else:
            inners = [self._inner(train, self.inner_count) for train, _ in self.outer]
        self.nested = [(*fold, folds) for fold, folds in zip(self.outer, inners, strict=True) if _scorable(data, folds)]

    def shortfall(self) -> int:
        """How many of the folds that were asked for could not be made."""
        lacking = self.inner_count - len(self.final) if _is_count(self.inner_cv) else 0
        return lacking + (0 if self.outer_cv is None else self.outer_count - len(self.nested))

    def usable(self, notes: list[str]) -> list[tuple[np.ndarray, np.ndarray, Folds]]:
        """Those folds that the estimate can use. Folds that give no model are refused; fewer folds are noted."""
        data, outer_cv = self.data, self.outer_cv
        if not self.final and data.time is not None:
            remedy = "Shorten time_gap or label_delay, or add" if self.splitter.gap else "Add"
            raise InputError(f"No forward split has every class in its past: {self._cause()}. {remedy} earlier rows.")
        if not self.final:
            remedy = "Add rows of it, or merge it with another class."
            raise InputError(f"Cross-validation needs each class at least twice, but {self._cause()}. {remedy}")
        if not _scorable(data, self.final):
            raise InputError("The inner folds hold out rows of one class only. Add later rows, or choose other folds.")
        nested = self.nested if data.time is not None or len(self.nested) == len(self.outer) else []
        if nested and not _scorable(data, [each[:2] for each in nested]):
            if not _is_count(outer_cv):
                raise InputError("The test rows of outer_cv are all of one class. Choose folds that test each class.")
            nested = []
        made, asked = len(nested), self.outer_count
        if not nested:
            made, asked = len(self.final), self.inner_count if _is_count(self.inner_cv) else 0
        if made < asked:
            notes.append(f"Used {made} fold{'s' * (made != 1)} instead of {asked}: {self._cause()}.")
        if outer_cv is not None and not nested:
            problem = f"nested cross-validation needs more of each class in each fold, and {self._cause()}"
            if outer_cv != "auto":
                raise InputError(f"outer_cv cannot be used: {problem}. Pass outer_cv=None to go without an estimate.")
            notes.append(f"There is no estimate: {problem}.")
        return nested

    def repeats(self, rows: np.ndarray, folds: Folds) -> list[Folds]:
        """A search's folds and, where a class is scarce, further ways to divide the same rows."""
        few = self.inner_cv == "auto" and not self.plentiful and self.splitter.scarcest(rows)[1] < FEW_POSITIVES
        further = [
            self._inner(rows, len(folds), repeat)
            for repeat in range(1, REPEATS if few and not self.follows_list else 1)
        ]
        n_held_out = sum(len(held_out) for _, held_out in folds)
        return [folds, *(each for each in further if sum(len(held_out) for _, held_out in each) == n_held_out)]

    def _is_partition(self) -> bool:
        """Whether there are enough outer folds to nest, and each trains on all the rows that the others test."""
        uses_all_rows = all(len(train) + len(held_out) == len(self.rows) for train, held_out in self.outer)
        return (
            uses_all_rows
            and len(self.outer) >= FEWEST_NESTED
            and sum(len(held_out) for _, held_out in self.outer) == len(self.rows)
        )

    def _inner(self, rows: np.ndarray, count: int, repeat: int = 0) -> Folds:
        if _is_count(self.inner_cv):
            return self.splitter.make(rows, count, repeat)
        return self.splitter.given(self.inner_cv, rows, "inner_cv")

    def _shared(self, train: np.ndarray, test: np.ndarray) -> Folds:
        """The model that leaves out folds i and j serves search i, scored on j, and search j, scored on i."""
        folds = [
            (np.setdiff1d(train, held_out, assume_unique=True), held_out)
            for _, held_out in self.outer
            if held_out is not test
        ]
        return [fold for fold in folds if self.splitter.scarcest(fold[0])[1]]

    def _cause(self) -> str:
        return self.splitter.shortage(self.rows) if self.data.time is None else self.splitter.shortage_in_time()


class _Layout:
    """Collects splits, taking those with the same training rows to be one."""

    def __init__(self, weights: np.ndarray) -> None:
        self.weights = weights
        self.splits: list[Split] = []
        self._known: dict[bytes, int] = {}

    def scope(self, rows: np.ndarray, test: np.ndarray, repeats: list[Folds]) -> Scope:
        scored_test = self._scored(test)
        folds = [[self._fold(train, held_out, scored_test) for train, held_out in each] for each in repeats]
        return Scope(folds, self._add(rows, scored_test), scored_test, test)

    def _fold(self, train: np.ndarray, held_out: np.ndarray, test: np.ndarray) -> Fold:
        valid = self._scored(held_out)
        return Fold(self._add(train, np.union1d(valid, test)), valid, held_out)

    def _scored(self, rows: np.ndarray) -> np.ndarray:
        return rows[self.weights[rows] > 0]

    def _add(self, train: np.ndarray, held_out: np.ndarray) -> int:
        train = train.astype(np.int32, copy=False)
        index = self._known.setdefault(hashlib.sha256(train.data).digest(), len(self.splits))
        if index == len(self.splits):
            self.splits.append(Split(train, held_out))
        else:
            self.splits[index] = Split(train, np.union1d(self.splits[index].held_out, held_out))
        return index


def _checked(cv: Any, role: str) -> Any:
    if isinstance(cv, Integral):
        if int(cv) >= 2:
            return int(cv)
    elif isinstance(cv, str) or cv is None:
        if cv == "auto" or (cv is None and role == "outer_cv"):
            return cv
    elif hasattr(cv, "split"):
        return cv
    elif isinstance(cv, Iterable):
        return list(cv)
    raise InputError(
        f"{role} must be 'auto', two or more folds, a splitter or a list of folds, not {cv!r}."
        + " None gives no estimate." * (role == "outer_cv")
    )


def _is_count(cv: Any) -> bool:
    """Whether the folds are ours to make, rather than the user's."""
    return isinstance(cv, str | int)


def _scorable(data: Dataset, folds: Folds) -> bool:
    return bool(folds) and np.ptp(np.concatenate([data.y[held_out] for _, held_out in folds])) > 0


def _score_weights(data: Dataset, seed: int) -> np.ndarray:
    counts, n_rows = np.bincount(data.y), len(data.y)
    most = max(12_000, min(n_rows // 2, 60_000) // len(counts), min(5 * int(counts.min()), 60_000), n_rows // 30)
    scored = thin(data.y, most, seed)
    weights = np.zeros(n_rows)
    weights[scored] = (counts / np.bincount(data.y[scored]))[data.y[scored]]
    return weights if data.weights is None else weights * data.weights / data.weights.mean()
