"""Chooses the opening portfolio.

python -m benchmarks.portfolio store DATA_FOLDER STORE      # fit the pool once, and keep its scores
python -m benchmarks.portfolio choose STORE [OTHER_STORE]   # order it; judge the order on sets left out
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from automl_imb.evaluation.candidate import Candidate, Recipe, Task
from automl_imb.evaluation.evaluator import Evaluator
from automl_imb.finishing.calibration import calibrate
from automl_imb.finishing.ensemble import ensemble_weights, pool, prior_weight
from automl_imb.folds.plan import make_plan
from automl_imb.metrics import standard
from automl_imb.metrics.predictions import Predictions
from automl_imb.registry import discover
from automl_imb.schema.preparing import prepare
from benchmarks.data import OUTER, data_sets
from benchmarks.pool import POOL

LENGTH = 12
GROUPS = 4


def store(folder: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    specs = [each.spec for each in discover().components]
    for name, X, y in data_sets(folder):
        data = prepare(X, y, [])
        plan = make_plan(data, OUTER, 5, 0, 0, [])
        evaluate = Evaluator(data, plan, specs, 0, False)
        for number, scope in enumerate(plan.scopes[1:]):
            folds, inner, tests, seconds = scope.repeats[0], [], [], []
            for classifier, params, rows in POOL:
                candidate = Candidate(Recipe("none", "none", classifier), params, rows)
                fits = [
                    (fold, plan.splits[fold.split].held_out, evaluate(Task(candidate, fold.split))) for fold in folds
                ]
                inner.append(
                    np.concatenate([fit.scores[np.isin(held_out, fold.valid)] for fold, held_out, fit in fits])
                )
                tests.append(np.mean([fit.scores[np.isin(held_out, scope.test)] for _, held_out, fit in fits], axis=0))
                seconds.append(sum(fit.seconds for *_, fit in fits))
            valid = np.concatenate([fold.valid for fold in folds])
            sides = {
                "y": y[valid],
                "w": plan.weights[valid],
                "test_y": y[scope.test],
                "test_w": plan.weights[scope.test],
            }
            np.savez(out / f"{name}.{number}.npz", inner=inner, tests=tests, seconds=seconds, **sides)


@dataclass
class Case:
    """One split of one data set, with the pool's calibrated log probabilities."""

    name: str
    stored: dict[str, np.ndarray]
    inner: np.ndarray
    tests: np.ndarray

    @classmethod
    def load(cls, path: Path) -> Case:
        stored = dict(np.load(path))
        fits = [calibrate(scores, stored["y"], stored["w"]) for scores in stored["inner"]]
        sides = (
            [fit.log_proba(each) for fit, each in zip(fits, stored[side], strict=True)] for side in ("inner", "tests")
        )
        return cls(path.name.split(".")[0], stored, *(np.array(side, np.float32) for side in sides))

    def scores(self, chosen: list[int]) -> list[float]:
        """Average precision, balanced accuracy and the share of log loss saved, for the ensemble of these."""
        y, weights = self.stored["y"], self.stored["w"]
        proba = pool(
            zip(
                ensemble_weights(self.inner[chosen], y, weights, prior_weight(range(len(chosen)))),
                self.tests[chosen],
                strict=True,
            )
        )
        known, prior = Predictions(self.stored["test_y"], proba, self.stored["test_w"], 1), np.bincount(y, weights)
        outcome, prior = standard.Outcome.of(known, (proba / prior).argmax(axis=1)), prior / prior.sum()
        precision, accuracy, loss = (
            standard.measure(name, outcome)[0] for name in ("average_precision", "balanced_accuracy", "log_loss")
        )
        return [precision, accuracy, 1 + loss / (prior @ np.log(prior))]


def order(cases: list[Case], known: dict[tuple[int, tuple[int, ...]], float]) -> list[int]:
    """Greedily add the candidate with the largest gain for its time."""

    def value(chosen: list[int]) -> float:
        for case in cases:
            if (key := (id(case), tuple(chosen))) not in known:
                known[key] = np.dot(case.scores(chosen), [1, 0.5, 1])
        return float(np.mean([known[id(case), tuple(chosen)] for case in cases]))

    cost = 0.25 + np.mean([case.stored["seconds"] for case in cases], axis=0)
    chosen = [max(range(len(POOL)), key=lambda at: value([at]) - 0.05 * cost[at])]
    while len(chosen) < LENGTH:
        now = value(chosen)
        chosen.append(max(set(range(len(POOL))) - set(chosen), key=lambda at: (value([*chosen, at]) - now) / cost[at]))
    return chosen


def choose(main: Path, other: Path | None = None) -> None:
    cases, known = [Case.load(path) for path in sorted(main.glob("*.npz"))], {}
    others = [Case.load(path) for path in sorted(other.glob("*.npz"))] if other else []
    names = sorted({case.name for case in cases})
    group = {name: at % GROUPS for at, name in enumerate(names)}
    without = [order([case for case in cases if group[case.name] != left], known) for left in range(GROUPS)]
    chosen = order(cases, known)
    print("Average precision and balanced accuracy: chosen on all sets | on sets left out | on the other store")
    for size, at in enumerate(chosen, 1):
        columns = [
            [case.scores(chosen[:size]) for case in cases],
            [case.scores(without[group[case.name]][:size]) for case in cases],
            [case.scores(chosen[:size]) for case in others],
        ]
        seconds = np.mean([case.stored["seconds"][chosen[:size]].sum() for case in cases])
        print(f"{seconds:4.1f} s", *(np.mean(each, axis=0)[:2].round(3) for each in columns if each), POOL[at])


if __name__ == "__main__":
    {"store": store, "choose": choose}[sys.argv[1]](*map(Path, sys.argv[2:]))
