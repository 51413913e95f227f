"""The function that compares methods."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from automl_imb.comparison.cells import Cell, CellRunner, LabelledTable, run_cells
from automl_imb.comparison.methods import Method, method_settings
from automl_imb.comparison.output import FILES, check_folder, write_comparison
from automl_imb.comparison.results import Comparison
from automl_imb.contract import Spec
from automl_imb.errors import InputError, unknown
from automl_imb.estimator import AutoImbClassifier
from automl_imb.fitting.facts import code_digest, plain_settings, versions
from automl_imb.fitting.settings import Settings
from automl_imb.folds.splits import Splitter
from automl_imb.metrics.custom import as_objective
from automl_imb.metrics.standard import LOSSES
from automl_imb.reading.files import read_labelled
from automl_imb.registry import Registry, discover
from automl_imb.scheduling.run_folder import lock_folder
from automl_imb.schema.frames import as_frame
from automl_imb.schema.labels import as_series
from automl_imb.schema.preparing import prepare
from automl_imb.tracking import Tracker

DEFAULT_TRIALS = 20


def compare(
    data: Iterable[str | Path] | Mapping[str, tuple[Any, Any]],
    methods: Iterable[Method] | Mapping[str, Method],
    *,
    target: str | None = None,
    folds: int = 5,
    repeats: int = 1,
    control: str | None = None,
    alpha: float = 0.05,
    out: str | Path | None = None,
    n_jobs: int = -1,
    tracking: bool | str = False,
    verbose: bool = False,
    **settings: Any,
) -> Comparison:
    """Score each method on the same outer folds of each data set, tuning it inside them.

    Parameters
    ----------
    data : paths, or a dict from a name to ``(X, y)``
    methods : list, or a dict from a label to a method
        A method is a classifier's name, a combination such as "range+linear_svm+annealing", "auto" for the full
        search, a `ClassifierSpec`, or a dict of settings of `AutoImbClassifier`.
    target : str, optional
        The files' label column. By default the last.
    folds, repeats : int, default=5, 1
    control : str, optional
        The method that Bonferroni-Dunn compares the others with. By default the first.
    alpha : float, default=0.05
    out : str or Path, optional
        A folder for the tables and the report. It keeps finished fits, so that a rerun resumes.
    n_jobs, tracking, verbose
        As for `AutoImbClassifier`.
    **settings
        Settings of `AutoImbClassifier` for every method, such as ``metric``, ``threshold="native"`` or
        ``time_budget``. With no limit among them, each fit gets 20 trials.
    """
    if folds < 2 or repeats < 1 or not 0 < alpha < 1:
        raise InputError("A comparison needs two or more folds, one or more repeats, and alpha between 0 and 1.")
    registry = discover()
    if settings.get("time_budget") is None and settings.get("max_trials") is None:
        settings |= {"time_budget": None, "max_trials": DEFAULT_TRIALS}
    shared = _checked({"n_jobs": n_jobs, **settings})
    chosen = {label: settings | each for label, each in method_settings(methods, registry).items()}
    identities = {label: _identity(_checked(each), registry) for label, each in chosen.items()}
    if control is not None and control not in chosen:
        raise unknown("method", control, chosen)
    if isinstance(data, str | Path):
        data = [data]
    elif not isinstance(data, Mapping):
        data = list(data)
    if out is not None:
        check_folder(Path(out), () if isinstance(data, Mapping) else map(Path, data))
    tables, cells, notes = {}, [], []
    for name, (X, y) in (data if isinstance(data, Mapping) else _read(data, target)).items():
        own_notes: list[str] = []
        try:
            dataset = prepare(X, y, own_notes, **shared.reading)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        notes += [f"{name}: {note}" for note in own_notes]
        splitter, rows = Splitter(dataset, shared.seed), np.arange(len(dataset.y))
        if splitter.scarcest(rows)[1] < max(folds, 3):
            raise InputError(f"{name}: {splitter.shortage(rows)}, too few for {folds} folds. Pass fewer folds.")
        pairs = [fold for repeat in range(repeats) for fold in splitter.make(rows, folds, repeat)]
        labels, objective = dataset.classes.labels, as_objective(shared.params["metric"], dataset.classes)
        y = as_series(labels[dataset.y])
        tables[name] = LabelledTable(
            as_frame(X)[dataset.kept], y, dataset.groups, labels[dataset.classes.positive], pairs
        )
        place = dataset.fingerprint(), folds
        cells += [
            Cell(name, label, fold, repr((place, fold, identity)))
            for fold in range(len(pairs))
            for label, identity in identities.items()
        ]
    if not tables:
        raise InputError("A comparison needs at least one data set.")

    with ExitStack() as stack:
        if out is not None:
            stack.enter_context(lock_folder(out, ".results.lock"))
            Path(out, "fits").mkdir(exist_ok=True)
        tracker = stack.enter_context(Tracker(tracking))
        scores = run_cells(
            cells, CellRunner(tables, chosen), shared.workers, Path(out, "fits") if out else None, verbose
        )
        tracker.start()
        losses = (*LOSSES, objective.name) if objective.sign < 0 else LOSSES
        scores = scores.reindex(columns=scores.columns.union([objective.name], sort=False))
        comparison = Comparison(scores, objective.name, losses, control or next(iter(chosen)), alpha, repeats)
        comparison.notes.extend(notes)
        if out is not None:
            write_comparison(comparison, Path(out))
        files = [Path(out, name) for name in FILES if Path(out, name).exists()] if out else []
        params = plain_settings(shared) | {"folds": folds, "repeats": repeats}
        comparison.notes.extend(tracker.log_comparison(params, comparison.means, comparison.ranks, files))
    return comparison


def _checked(settings: Mapping[str, Any]) -> Settings:
    params = AutoImbClassifier().get_params()
    if strangers := settings.keys() - params.keys():
        raise unknown("setting", min(strangers), params)
    return Settings(params | dict(settings))


def _identity(settings: Settings, registry: Registry) -> str:
    specs: list[Spec] = [spec for each in settings.components(registry).specs.values() for spec in each]
    return repr((sorted(plain_settings(settings).items()), [*map(code_digest, specs)], versions()["automl-imb"]))


def _read(paths: Iterable[str | Path], target: str | None) -> dict[str, tuple[Any, Any]]:
    files = list(paths)
    tables = [read_labelled(file, target) for file in files]
    names = [X.attrs["name"] for X, _ in tables]
    return dict(zip(names if len(set(names)) == len(names) else map(str, files), tables, strict=True))
