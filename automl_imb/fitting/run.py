"""The steps of a fit, in order."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import optuna
from threadpoolctl import threadpool_limits

from automl_imb.data.dataset import Dataset, prepare
from automl_imb.data.plan import make_plan
from automl_imb.data.schema import match_name
from automl_imb.errors import unknown
from automl_imb.evaluation import evaluator
from automl_imb.execution.local import LocalWorkers
from automl_imb.finishing.decision import decide, odds_for
from automl_imb.fitting import facts
from automl_imb.fitting.settings import Settings
from automl_imb.metrics.custom import as_objective
from automl_imb.metrics.objectives import Cost, Objective
from automl_imb.model.fitted import FittedModel, Record, read_amounts
from automl_imb.model.predictor import Member
from automl_imb.registry import discover
from automl_imb.search import results
from automl_imb.search.journal import open_journal
from automl_imb.search.loop import Progress
from automl_imb.search.nested import NestedSearch, Problem


def fit_model(
    settings: Settings,
    X: Any,
    y: Any,
    rows: dict[str, Any],
    show: Callable[[Progress], None],
    on_start: Callable[[], float],
) -> FittedModel:
    """``rows`` holds the groups, time and weights. ``on_start`` is called once the input is found sound, and returns
    the seconds to leave for the caller at the end."""
    started, params, notes = time.monotonic(), settings.params, list[str]()
    registry = discover()
    components = settings.components(registry)
    with closing(LocalWorkers(settings.workers, evaluator.__name__)) as executor, _quiet_driver():
        notes += [f"Plugin unavailable, {source}: {cause}" for source, cause in registry.failures.items()]
        columns = {name: params[name] for name in ("pos_label", "drop", "keep")}
        data = prepare(X, y, notes, **rows, **columns, spelling=settings.spelling)
        objective = with_column_names(as_objective(params["metric"], data.classes), list(data.schema.names))
        odds_for(params["prevalence"], data.classes, np.bincount(data.y) / len(data.y))  # Refused now if unsound.
        problem = Problem(
            data,
            make_plan(data, params["outer_cv"], params["inner_cv"], settings.seed, params["time_gap"], notes),
            components,
            objective,
            _amounts(objective, data, X, settings),
            params["threshold"],
            settings.single,
            settings.seed,
            settings.max_trials,
            settings.seconds,
            started,
        )
        fingerprint = data.fingerprint()
        with open_journal(params["run_dir"], facts.identity(problem, settings, fingerprint), notes) as journal:
            search = NestedSearch(replace(problem, after=on_start()), executor, journal, notes)
            finished = search.run(show)
        odds = odds_for(params["prevalence"], data.classes, finished.evidence.final.prior)
        decision = decide(finished.evidence, objective, params["threshold"], odds)

    final, members = search.searches[0], [member[:2] for member in finished.members]
    record = Record(
        results.leaderboard(final.archive, members),
        results.resampling(final.archive, final.allocator.catalogue),
        notes,
        {
            "settings": facts.plain_settings(settings),
            "metric": objective.name,
            "higher_is_better": objective.sign > 0,
            "data": facts.data_facts(problem, fingerprint, getattr(y, "name", None)),
            "versions": facts.versions(),
            "plugins": facts.plugin_facts([finished.best, *(trial for _, trial in members)], registry),
            "recipes": [facts.recipe_facts(*member) for member in members],
            "best": facts.recipe_facts(1.0, finished.best),
            "outer_recipes": [[facts.recipe_facts(*each) for each in one.archive.members()] for one in search.assessed],
            "fits": search.dispatcher.run,
            "interrupted": search.interrupted,
            "seconds": time.monotonic() - started,
        },
    )
    ensemble = [Member(weight, trial.calibration, models) for weight, trial, models in finished.members]
    return FittedModel(data.schema, data.classes, ensemble, finished.best_model, finished.evidence, decision, record)


def with_column_names(objective: Objective, names: list[str]) -> Objective:
    """The objective with its cost columns spelt as the training data spells them."""
    if not isinstance(objective, Cost):
        return objective
    if strangers := [name for name in objective.columns if match_name(name, names) is None]:
        raise unknown("column", strangers[0], names)
    costs: Any = [match_name(each, names) if isinstance(each, str) else each for each in vars(objective).values()]
    return Cost(*costs)


def _amounts(objective: Objective, data: Dataset, X: Any, settings: Settings) -> dict[str, np.ndarray]:
    if not (names := list(objective.columns)):
        return {}
    cells = data.schema.cells(X, names, settings.spelling)
    cells.frame = cells.frame[data.kept]
    return read_amounts(cells, names)


@contextmanager
def _quiet_driver() -> Iterator[None]:
    """No line from Optuna for each study, and one thread: the cores are the workers', and sums then repeat exactly."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with threadpool_limits(1):
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)
