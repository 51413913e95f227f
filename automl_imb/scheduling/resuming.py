"""Checks that a run folder's fits still hold, by doing some of them again.

A plugin can change without its source changing, as when its builder reads a global or a file.
"""

import numpy as np

from automl_imb.evaluation.candidate import Fit, Recipe, Task
from automl_imb.execution.base import Executor, Failure
from automl_imb.scheduling.run_folder import RunFolder

# In log odds. A solver that stops a step sooner, as on another processor, moves a score by less.
TOLERANCE = 0.02
# A fit that takes this many times as long as it did, and this many seconds more, is not what it was.
SLOWDOWN = 10
SPARE_SECONDS = 60


def forget_stale_fits(folder: RunFolder, executor: Executor, notes: list[str]) -> None:
    """Repeat each recipe's quickest stored fit, and drop all the recipe's fits if it now comes out otherwise."""
    stored = folder.fits()
    candidates = folder.candidates()
    quickest: dict[Recipe, Task] = {}
    for key, split in sorted(stored, key=lambda each: stored[each].seconds):
        if key in candidates and len(stored[key, split].scores):
            quickest.setdefault(candidates[key].recipe, Task(candidates[key], split))
    fresh = _carry_out(executor, list(quickest.values()), stored)
    sound = [recipe for recipe, task in quickest.items() if _agree(stored[task.key], fresh[task.key])]
    folder.keep_only(sound)
    if stale := [recipe.name for recipe in quickest if recipe not in sound]:
        notes.append(f"The run folder's fits of {', '.join(stale)} no longer repeat, so they were run again.")


def _carry_out(
    executor: Executor, waiting: list[Task], stored: dict[tuple[str, int], Fit]
) -> dict[tuple[str, int], Fit | Failure]:
    results: dict[tuple[str, int], Fit | Failure] = {}
    total = len(waiting)
    while len(results) < total:
        while waiting and executor.has_room():
            task = waiting.pop()
            executor.submit(task, SLOWDOWN * stored[task.key].seconds + SPARE_SECONDS)
        for task, result in executor.collect(1):
            if result is None:
                waiting.append(task)
            else:
                results[task.key] = result
    return results


def _agree(stored: Fit, fresh: Fit | Failure) -> bool:
    if isinstance(fresh, Failure) or fresh.scores.shape != stored.scores.shape:
        return False
    return bool(np.allclose(fresh.scores, stored.scores, rtol=0, atol=TOLERANCE))
