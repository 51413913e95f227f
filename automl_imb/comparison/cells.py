"""The comparison's unit of work, one method on one fold of one data set, and how each is run once."""

import hashlib
import json
import sys
from collections import deque
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from automl_imb.atomic import write_text
from automl_imb.errors import InputError
from automl_imb.estimator import AutoImbClassifier
from automl_imb.execution.base import Failure
from automl_imb.execution.local import LocalWorkers

FORMAT = 1


@dataclass(frozen=True)
class Cell:
    """``identity`` holds everything that the result depends on."""

    data: str
    method: str
    fold: int
    identity: str

    @property
    def file(self) -> str:
        return f"{hashlib.sha256(self.identity.encode()).hexdigest()[:24]}.json"


@dataclass(frozen=True)
class LabelledTable:
    """A data set's labelled rows and its folds. ``groups`` is set if some rows are copies of others."""

    X: pd.DataFrame
    y: pd.Series
    groups: np.ndarray | None
    pos_label: Any
    folds: list[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class CellRunner:
    """A `Job`. Each cell is a whole fit with a worker of its own, so a plugin that crashes costs only that cell."""

    tables: Mapping[str, LabelledTable]
    methods: Mapping[str, Mapping[str, Any]]

    def needs(self, task: Cell) -> None:
        pass

    def prepare(self, task: Cell) -> None:
        pass

    def __call__(self, task: Cell) -> dict[str, Any]:
        table = self.tables[task.data]
        train, test = table.folds[task.fold]
        model = AutoImbClassifier(**{"pos_label": table.pos_label, **self.methods[task.method]})
        model.set_params(outer_cv=None, n_jobs=1, verbose=False)
        model.fit(
            table.X.iloc[train], table.y.iloc[train], groups=None if table.groups is None else table.groups[train]
        )
        scores = model.evaluate(table.X.iloc[test], table.y.iloc[test])["mean"].to_dict()
        return scores | {"seconds": model.summary()["seconds"], "params": repr(model.summary()["best"]["params"])}


def run_cells(cells: list[Cell], runner: CellRunner, workers: int, folder: Path | None, verbose: bool) -> pd.DataFrame:
    """A row a cell. Those that succeed are kept in ``folder`` and not run again."""
    results = {cell: found for cell in cells if folder and (found := _stored(folder / cell.file))}
    waiting = deque(cell for cell in cells if cell not in results)
    with closing(LocalWorkers(min(workers, len(waiting)), __name__)) as executor:
        executor.start(runner)
        while len(results) < len(cells):
            while waiting and executor.has_room():
                executor.submit(waiting.popleft(), np.inf)
            for cell, result in executor.collect(1):
                if result is None:
                    waiting.appendleft(cell)
                    continue
                if isinstance(result, Failure):
                    result = {"cause": result.cause}
                elif folder:
                    write_text(folder / cell.file, json.dumps({"format": FORMAT, "result": result}))
                results[cell] = result
                if verbose and len(results) * 10 // len(cells) > (len(results) - 1) * 10 // len(cells):
                    print(f"{len(results)} of {len(cells)} fits", file=sys.stderr, flush=True)
    return pd.DataFrame(
        {"data": cell.data, "method": cell.method, "fold": cell.fold, "cause": "", **results[cell]} for cell in cells
    )


def _stored(file: Path) -> dict[str, Any] | None:
    try:
        stored = json.loads(file.read_text())
    except FileNotFoundError, ValueError:  # It is simply run again.
        return None
    if stored["format"] > FORMAT:
        raise InputError(f"{file} has format {stored['format']}, and this release reads {FORMAT}. Upgrade automl-imb.")
    return stored["result"]
