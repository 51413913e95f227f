"""Checks the estimator's parameters, and turns names into specs."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from joblib import cpu_count
from sklearn.utils import check_random_state

from automl_imb.errors import InputError, unknown
from automl_imb.finishing.decision import check_threshold
from automl_imb.registry import KINDS, Registry
from automl_imb.schema.durations import length_in_seconds
from automl_imb.schema.spelling import Spelling
from automl_imb.search.space import Components

DEFAULT_SECONDS = 60.0
# More workers than this are rarely kept busy, and each takes memory.
MOST_DEFAULT_WORKERS = 16


class Settings:
    """The parameters of `AutoImbClassifier`, found sound. ``params`` has them as they were given."""

    def __init__(self, params: Mapping[str, Any]) -> None:
        self.params = params
        budget, trials, jobs = params["time_budget"], params["max_trials"], params["n_jobs"]
        _require(
            trials is None or (isinstance(trials, Integral) and int(trials) > 0),
            "max_trials",
            "a whole number, 1 or more",
            trials,
        )
        timed = isinstance(budget, Real) and 0 < float(budget) < math.inf
        _require(timed or budget is None or budget == "auto", "time_budget", "a positive number of seconds", budget)
        _require(jobs is None or (isinstance(jobs, Integral) and jobs != 0), "n_jobs", "1 or more, or -1", jobs)
        self.time_gap = _length(params["time_gap"], "time_gap")
        self.label_delay = None if params["label_delay"] is None else _length(params["label_delay"], "label_delay")
        check_threshold(params["threshold"])
        self.max_trials: int | None = trials
        self.seconds = float(budget) if timed else DEFAULT_SECONDS if budget == "auto" and not trials else None
        self.workers: int = jobs if jobs and jobs > 0 else 1
        if jobs and jobs < 0:
            self.workers = max(min(cpu_count() + 1 + jobs, MOST_DEFAULT_WORKERS), 1)
        self.single = not params["ensemble"] or params["threshold"] == "native"
        self.spelling = spelling_of(params)
        state = params["random_state"]
        self.seed = abs(int(state)) if isinstance(state, Integral) else _drawn(state)

    @property
    def reading(self) -> dict[str, Any]:
        """The keywords of `prepare` that these settings give."""
        return {
            "spelling": self.spelling,
            **{name: self.params[name] for name in ("pos_label", "types", "drop", "keep", "entities")},
        }

    def components(self, registry: Registry) -> Components:
        specs = {kind: registry.resolve(kind, self.params[f"{kind}s"]) for kind in KINDS}
        spaces = self.params["spaces"] or {}
        _require(isinstance(spaces, Mapping), "spaces", "a dict from a component's name to its space", spaces)
        tunable = sorted({spec.name for kind in KINDS if kind != "tuner" for spec in specs[kind] if spec.build})
        if strangers := [name for name in spaces if name not in tunable]:
            raise unknown("component in this search named", strangers[0], tunable)
        for kind in KINDS.keys() - {"tuner"}:
            specs[kind] = [
                _with_space(each, spaces[each.name]) if each.name in spaces else each for each in specs[kind]
            ]
        return Components(specs, frozenset(kind for kind in KINDS if self.params[f"{kind}s"] is not None))


def _with_space(spec: Any, space: Any) -> Any:
    """The spec confined to the user's space, without the points of its own that lie outside it."""
    spec = replace(spec, space=space, starts=())
    return replace(spec, stronger=None, reseed=False) if spec.kind == "classifier" else spec


def spelling_of(params: Mapping[str, Any]) -> Spelling:
    _require(params["day_first"] in (None, True, False), "day_first", "True or False", params["day_first"])
    _require(params["decimal"] in (None, ".", ","), "decimal", "'.' or ','", params["decimal"])
    return Spelling(params["decimal"], params["day_first"])


def _length(given: Any, name: str) -> float:
    gap = (
        float(given) if isinstance(given, Real) and not isinstance(given, np.timedelta64) else length_in_seconds(given)
    )
    _require(gap is not None and 0 <= gap < math.inf, name, "zero or more, or a length such as '7d' or '12h'", given)
    return gap or 0.0


def _drawn(state: Any) -> int:
    return int((np.random.RandomState() if state is None else check_random_state(state)).randint(2**31 - 1))


def _require(sound: bool, name: str, needs: str, value: Any) -> None:
    if not sound:
        raise InputError(f"{name} must be {needs}, not {value!r}.")
