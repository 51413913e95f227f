"""The steps of a fit, in order."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from importlib.util import find_spec
from numbers import Real
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from automl_imb.errors import InputError, unknown
from automl_imb.evaluation import evaluator
from automl_imb.evaluation.candidate import Candidate
from automl_imb.execution.address_space import within_process_limits
from automl_imb.execution.ambient import library_defaults, one_blas_thread, quiet_optuna
from automl_imb.execution.base import Executor
from automl_imb.execution.local import LocalWorkers
from automl_imb.finishing.decision import decide, odds_for
from automl_imb.fitting import facts, population
from automl_imb.fitting.held_back import HeldBack
from automl_imb.fitting.monotone import constrained, only_monotone
from automl_imb.fitting.portable import only_portable, without_text
from automl_imb.fitting.profile import profile
from automl_imb.fitting.renewal import FIXED_NOTE, lost_members_note
from automl_imb.fitting.settings import Settings
from automl_imb.fitting.storable import StorableCheck
from automl_imb.folds.plan import make_plan
from automl_imb.history.learning import describe_history, learn_history, suggestion
from automl_imb.metrics.custom import as_objective
from automl_imb.metrics.objectives import Cost, Objective
from automl_imb.model.fitted import FittedModel, Record
from automl_imb.model.predictor import Member
from automl_imb.model.training import TrainingData
from automl_imb.nested.loop import Progress
from automl_imb.nested.run import NestedSearch
from automl_imb.registry import discover
from automl_imb.scheduling.budget import Budget
from automl_imb.scheduling.run_folder import open_run_folder
from automl_imb.schema.dataset import Dataset
from automl_imb.schema.frames import match_name
from automl_imb.schema.preparing import prepare
from automl_imb.search import results
from automl_imb.search.problem import Problem

# The most of the budget that is left for what the caller does with the model.
MOST_AFTER_SHARE = 1 / 3


@within_process_limits()
def fit_model(
    settings: Settings,
    X: Any,
    y: Any,
    rows: dict[str, Any],
    watchers: Sequence[Callable[[Progress], None]],
    on_start: Callable[[], float],
    test: Any = None,
    fixed: Sequence[tuple[float, Candidate]] = (),
) -> FittedModel:
    """``rows`` holds the groups, time and weights. ``on_start`` is called once the input is found sound, and returns
    the seconds to leave for the caller at the end. With ``fixed`` members and their weights there is no search."""
    started, params, notes = time.monotonic(), settings.params, list[str]()
    registry = discover()
    components = settings.components(registry)
    with closing(_executor(settings)) as executor, _quiet_driver():
        notes += [f"Plugin unavailable, {source}: {cause}" for source, cause in registry.failures.items()]
        data = prepare(X, y, notes, **rows, **settings.reading)
        data = constrained(data, params["monotone"], notes)
        components = only_monotone(components, data, notes)
        if params["portable"]:
            data, components = without_text(data, notes), only_portable(components, notes)
        gap = _gap(settings, data, notes)
        history = None
        if data.entities:
            data, history = learn_history(data, X, y, settings.label_delay, settings.spelling)
            notes.append(describe_history(history))
        elif data.time is not None:
            notes += filter(None, [suggestion(data)])
        objective = with_column_names(as_objective(params["metric"], data.classes), list(data.schema.names))
        prevalence = population.prevalence_in_use(data, settings, notes)
        odds_for(prevalence, data.classes, np.bincount(data.y) / len(data.y))  # Refused now if unsound.
        costs = data.schema.read_costs(X, objective.columns, settings.spelling, data.kept)
        population.check_costs(data, costs, settings)
        roles = facts.role_columns(rows, data)
        held_back = (
            None if test is None else HeldBack.checked(test, data, history, roles, objective, settings.spelling, notes)
        )
        data, costs = population.with_counts_spread(data, costs, settings, notes)
        problem = Problem(
            data,
            make_plan(data, params["outer_cv"], params["inner_cv"], settings.seed, gap, notes),
            components,
            objective,
            costs,
            params["threshold"],
            settings.single,
            settings.seed,
            settings.max_trials,
            fixed,
            bool(params["portable"]),
        )
        fingerprint, described = data.fingerprint(), profile(data)
        training = (
            TrainingData.of(data.schema.columns, data.table, data.y, data.groups) if data.schema.columns else None
        )
        with open_run_folder(params["run_dir"], facts.identity(problem, settings, fingerprint), notes) as folder:
            folder.forget_other_versions(facts.versions())
            folder.forget_changed(facts.foreign_code(problem, registry))
            check = StorableCheck(components, registry, notes)
            after = min(on_start(), MOST_AFTER_SHARE * (settings.seconds or 0))
            budget = Budget(settings.seconds, started, after)
            finished = NestedSearch(problem, budget, executor, folder, check, notes).run(watchers)
        odds = odds_for(prevalence, data.classes, finished.evidence.final.prior)
        decision = decide(finished.evidence, objective, params["threshold"], odds)

    shipped = finished.shipped
    if fixed:
        notes += filter(None, [FIXED_NOTE, lost_members_note(fixed, (each[1].candidate for each in shipped.members))])
    record = Record(
        results.leaderboard(finished.final, [member[:2] for member in shipped.members]),
        results.resampling(finished.final),
        notes,
        {
            "settings": facts.plain_settings(settings),
            "data": facts.data_facts(problem, fingerprint, X, y),
            "roles": roles,
            "time_gap": settings.time_gap,
            "label_delay": settings.label_delay,
            "profile": described,
            **facts.search_facts(problem, finished, registry, history),
            "seconds": time.monotonic() - started,
        },
    )
    calibrated = zip(shipped.members, shipped.calibrations, strict=True)
    members = [Member(weight, calibration, models) for (weight, _, models), calibration in calibrated]
    model = FittedModel(
        data.schema,
        data.classes,
        members,
        shipped.sharpening,
        shipped.best_model,
        finished.evidence,
        decision,
        record,
        history=history,
        training=training,
    )
    return held_back.scored(model) if held_back else model


def with_column_names(objective: Objective, names: list[str]) -> Objective:
    """The objective with its cost columns spelt as the training data spells them."""
    if not isinstance(objective, Cost):
        return objective
    if strangers := [name for name in objective.columns if match_name(name, names) is None]:
        raise unknown("column", strangers[0], names)
    costs: Any = [match_name(each, names) if isinstance(each, str) else each for each in vars(objective).values()]
    return Cost(*costs)


def _executor(settings: Settings) -> Executor:
    if (cluster := settings.params["executor"]) is None:
        return LocalWorkers(settings.workers, evaluator.__name__)
    if find_spec("distributed") is None:
        raise InputError("A cluster needs Dask. Install automl-imb with its dask extra.")
    from automl_imb.execution.cluster import Cluster

    return Cluster(cluster, evaluator.__name__)


def _gap(settings: Settings, data: Dataset, notes: list[str]) -> float:
    """How long before its test rows a training window ends. It may not hold a label that is not yet known."""
    if data.time is None:
        if settings.label_delay is not None:
            notes.append("label_delay has no effect, since no time was given.")
        return settings.time_gap
    for name, length in (("time_gap", settings.time_gap), ("label_delay", settings.label_delay)):
        if length and not data.dated and not isinstance(given := settings.params[name], Real):
            raise InputError(f"The time holds plain numbers, so {name} must be a number in their unit, not {given!r}.")
    return max(settings.time_gap, settings.label_delay or 0)


@contextmanager
def _quiet_driver() -> Iterator[None]:
    """No line from Optuna for each study, and one thread: the cores are the workers', and sums then repeat exactly."""
    with quiet_optuna, one_blas_thread, threadpool_limits(1), library_defaults():
        yield
