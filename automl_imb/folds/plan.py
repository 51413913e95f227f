"""Lays out nested cross-validation, so that searches which train on the same rows share their fits."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from automl_imb.contract import thin
from automl_imb.errors import InputError
from automl_imb.folds.splits import Folds, Splitter
from automl_imb.schema.dataset import Dataset

FEW_POSITIVES = 60
REPEATS = 3
FEWEST_SHARED = 4


@dataclass(frozen=True)
class Split:
    """Rows to train on, and every row that some search needs that model's scores for."""

    train: np.ndarray
    held: np.ndarray


@dataclass(frozen=True)
class Fold:
    """One search's use of a split: it is validated on ``valid``, a part of the split's held rows."""

    split: int
    valid: np.ndarray


@dataclass(frozen=True)
class Scope:
    """What one search works with.

    Attributes
    ----------
    repeats
        Its inner folds; further lists divide the same rows anew.
    whole
        The split that trains on all of its rows.
    test
        Its outer fold, of which it sees nothing. Empty for the final search.
    """

    repeats: list[list[Fold]]
    whole: int
    test: np.ndarray


@dataclass(frozen=True)
class Plan:
    """The final search's scope, then one an outer fold.

    ``weights`` has each row's weight in a score. On large tables only a part of the common classes is scored: the
    rest weigh nothing, and that part weighs more.
    """

    splits: list[Split]
    scopes: list[Scope]
    weights: np.ndarray


def make_plan(data: Dataset, outer_cv: Any, inner_cv: Any, seed: int, gap: float, notes: list[str]) -> Plan:
    rows, splitter = np.arange(len(data.y), dtype=np.int32), Splitter(data, seed, gap)
    outer_cv, inner_cv = _checked(outer_cv, "outer_cv"), _checked(inner_cv, "inner_cv")
    plentiful = len(rows) > 50_000 or data.time is not None
    count = 3 if plentiful else 5

    def inner(part: np.ndarray, repeat: int = 0, count: int = count) -> Folds:
        if isinstance(inner_cv, str | int):
            return splitter.make(part, count if inner_cv == "auto" else int(inner_cv), repeat)
        return splitter.given(inner_cv, part, "inner_cv")

    final, outer = inner(rows), []
    if not final:
        remedy = "Add rows of it, or merge it with another class."
        if data.time is not None:
            raise InputError(f"No forward split has every class in its past: {splitter.shortage(rows)}. {remedy}")
        raise InputError(f"Cross-validation needs each class at least twice, but {splitter.shortage(rows)}. {remedy}")
    asked = count if inner_cv == "auto" else inner_cv
    if isinstance(outer_cv, str | int):
        asked = outer_cv if outer_cv != "auto" else 3 if data.time is not None else FEWEST_SHARED if plentiful else 5
        outer = splitter.make(rows, int(asked))
    elif outer_cv is not None:
        outer, asked = splitter.given(outer_cv, rows, "outer_cv"), None
    if isinstance(asked, int) and 0 < (made := len(outer or final)) < asked:
        notes.append(f"Used {made} folds instead of {asked}: {splitter.shortage(rows)}.")

    if isinstance(outer_cv, str | int) and inner_cv == "auto" and data.time is None and len(outer) >= FEWEST_SHARED:
        # The model that leaves out folds i and j serves search i, scored on j, and search j, scored on i.
        final = outer
        inners = [
            [(np.setdiff1d(train, held, assume_unique=True), held) for _, held in outer if held is not test]
            for train, test in outer
        ]
        inners = [[fold for fold in folds if splitter.scarcest(fold[0])[1]] for folds in inners]
    else:
        inners = [inner(train) for train, _ in outer]
    nested = [(*fold, folds) for fold, folds in zip(outer, inners, strict=True) if _scorable(data, folds)]
    if not _scorable(data, final):
        raise InputError("The inner folds hold out rows of one class only. Add later rows, or choose other folds.")
    if outer_cv is not None and (len(nested) < (1 if data.time is not None else len(outer)) or not outer):
        problem = f"nested cross-validation needs more of each class in each fold, and {splitter.shortage(rows)}"
        if outer_cv != "auto":
            raise InputError(f"outer_cv cannot be used: {problem}. Pass outer_cv=None to go without an estimate.")
        notes.append(f"There is no estimate: {problem}.")
        nested = []

    layout = _Layout(_score_weights(data, seed, notes))
    scopes = []
    for part, test, folds in [(rows, rows[:0], final), *nested]:
        few = inner_cv == "auto" and not plentiful and splitter.scarcest(part)[1] < FEW_POSITIVES
        repeats = [folds, *(inner(part, repeat, len(folds)) for repeat in range(1, REPEATS if few else 1))]
        held_rows = sum(len(held) for _, held in folds)
        scopes.append(layout.scope(part, test, [each for each in repeats if sum(len(h) for _, h in each) == held_rows]))
    return Plan(layout.splits, scopes, layout.weights)


class _Layout:
    """Collects splits, taking those with the same training rows to be one."""

    def __init__(self, weights: np.ndarray) -> None:
        self.weights = weights
        self.splits: list[Split] = []
        self._known: dict[bytes, int] = {}

    def scope(self, rows: np.ndarray, test: np.ndarray, repeats: list[Folds]) -> Scope:
        test = self._scored(test)
        folds = [
            [Fold(self._add(train, np.union1d(self._scored(held), test)), self._scored(held)) for train, held in each]
            for each in repeats
        ]
        return Scope(folds, self._add(rows, test), test)

    def _scored(self, rows: np.ndarray) -> np.ndarray:
        return rows[self.weights[rows] > 0]

    def _add(self, train: np.ndarray, held: np.ndarray) -> int:
        train = train.astype(np.int32, copy=False)
        index = self._known.setdefault(hashlib.sha256(train.data).digest(), len(self.splits))
        if index == len(self.splits):
            self.splits.append(Split(train, held))
        else:
            self.splits[index] = Split(train, np.union1d(self.splits[index].held, held))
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
    raise InputError(f"{role} must be 'auto', two or more folds, a splitter or a list of folds, not {cv!r}.")


def _scorable(data: Dataset, folds: Folds) -> bool:
    return bool(folds) and np.ptp(np.concatenate([data.y[held] for _, held in folds])) > 0


def _score_weights(data: Dataset, seed: int, notes: list[str]) -> np.ndarray:
    counts, n_rows = np.bincount(data.y), len(data.y)
    scored = thin(
        data.y, max(12_000, min(n_rows // 2, 60_000) // len(counts), min(5 * counts.min(), 60_000), n_rows // 30), seed
    )
    weights = np.zeros(n_rows)
    weights[scored] = (counts / np.bincount(data.y[scored]))[data.y[scored]]
    if len(scored) < n_rows:
        notes.append(f"Scored on {len(scored):,} rows: a weighted sample of the common classes, and all rare rows.")
    return weights if data.weights is None else weights * data.weights / data.weights.mean()
