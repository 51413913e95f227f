"""The final search's trials as Optuna studies, for Optuna's own plots and dashboard."""

from typing import Any

import optuna
import pandas as pd
from optuna.distributions import json_to_distribution
from optuna.study import StudyDirection
from optuna.trial import TrialState

from automl_imb.errors import InputError
from automl_imb.evaluation.candidate import Recipe
from automl_imb.model.fitted import Record

STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}


def export_studies(record: Record, storage: Any) -> dict[str, optuna.Study]:
    """A study for each recipe, holding the trials of all its tuners."""
    direction, studies = StudyDirection.MAXIMIZE if record.facts["higher_is_better"] else StudyDirection.MINIMIZE, {}
    board = record.leaderboard.sort_values("trial")
    names = pd.Series(["+".join(Recipe.of(row).names) for row in board.to_dict("records")], board.index)
    for name, trials in board.groupby(names, sort=False):
        try:
            studies[name] = optuna.create_study(storage=storage, study_name=name, direction=direction)
        except optuna.exceptions.DuplicatedStudyError as error:
            raise InputError(f"The storage already has a study called {name!r}. Export to a new one.") from error
        space = {key: json_to_distribution(each) for key, each in record.facts["spaces"][name].items()}
        for row in trials.to_dict("records"):
            # A starting point may leave a parameter at a default that is outside its space.
            params = {key: value for key, value in row["params"].items() if key in space and _holds(space[key], value)}
            state = (
                STATES[row["status"]]
                if row["score"] == row["score"] or row["status"] != "complete"
                else TrialState.FAIL
            )
            trial = optuna.trial.create_trial(
                state=state,
                value=row["score"] if state == TrialState.COMPLETE else None,
                params=params,
                distributions={key: space[key] for key in params},
                user_attrs={key: row[key] for key in ("trial", "tuner", "origin", "seconds", "cause")},
            )
            studies[name].add_trial(trial)
    return studies


def _holds(distribution: Any, value: Any) -> bool:
    if hasattr(distribution, "choices"):
        return value in distribution.choices
    return isinstance(value, int | float) and distribution.low <= value <= distribution.high
