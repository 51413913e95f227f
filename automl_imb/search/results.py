"""The final search's trials as tables."""

from dataclasses import replace

import numpy as np
import pandas as pd

from automl_imb.search.archive import Archive, standard_errors_apart
from automl_imb.search.makers import busy_makers, control_of, feature_tests
from automl_imb.search.state import SearchState
from automl_imb.search.trial import Members, Trial

# Several samplers are compared in one run, so one comparison must be clear to count.
CLEAR = 2.5
COMPARED = ["score", "score_without", "log_loss_change", "standard_errors", "verdict"]
RESAMPLING = ["sampler", "classifier", *COMPARED]
FEATURE_MAKING = ["features", "classifier", *COMPARED]


def leaderboard(search: SearchState, members: Members) -> pd.DataFrame:
    """A row a trial, best first. The scores were selected on, so they are not estimates."""
    archive, weights = search.archive, {trial: weight for weight, trial in members}
    order = sorted(search.trials, key=lambda each: (each.status == "complete", archive.merit(each)), reverse=True)
    return pd.DataFrame(
        {
            "trial": trial.number,
            **trial.candidate.recipe.fields(),
            "tuner": trial.tuner,
            "params": dict(trial.candidate.params),
            "score": trial.score,
            "seconds": trial.seconds,
            "status": trial.status,
            "origin": trial.origin,
            "log_loss": trial.loss / archive.truth.weights.sum() if trial.status == "complete" else np.nan,
            "weight": weights.get(trial, 0.0),
            "folds": len(trial.fits),
            "counts_before": list(trial.fits[0].before) if trial.fits else [],
            "counts_after": list(trial.fits[0].after) if trial.fits else [],
            "cause": trial.failure.cause if trial.failure else "",
        }
        for trial in order
    )


def resampling(search: SearchState) -> pd.DataFrame:
    """Each sampler's first trial against the same classifier, settings, rows and folds without it."""
    none, rows = search.space.base("sampler"), {}
    by_key = {trial.candidate.key: trial for trial in search.scored}
    for trial in search.scored if search.space.specs["sampler"][none].build is None else ():
        candidate = trial.candidate
        params = {name: value for name, value in candidate.params.items() if not name.startswith("sampler__")}
        control = by_key.get(replace(candidate, recipe=candidate.recipe._replace(sampler=none), params=params).key)
        if control and control is not trial and candidate.recipe.sampler not in rows:
            rows[candidate.recipe.sampler] = [*candidate.recipe[1:3], *_compared(search.archive, trial, control)]
    return pd.DataFrame(list(rows.values()), columns=RESAMPLING)


def feature_making(search: SearchState) -> pd.DataFrame:
    """The feature makers together, and then each one, against the same candidate without them."""
    rows: dict[str, list[object]] = {}
    if control := control_of(search):
        tests = {makers: trial for makers, trial in feature_tests(search).items() if trial.status == "complete"}
        for makers, trial in sorted(tests.items(), key=lambda pair: -len(pair[0])):
            busy = busy_makers(trial)
            pairs = [(name, tests.get(makers - {name})) for name in busy]
            if not rows or len(busy) == 1:
                pairs.insert(0, ("+".join(busy), control))
            for name, without in pairs:
                if name and without and name not in rows:
                    compared = _compared(search.archive, trial, without)
                    # A test on fewer rows than its control can show a gain, but not that there is none.
                    if trial.candidate.rows == without.candidate.rows or (
                        without is control and compared[-1] == "helped"
                    ):
                        rows[name] = [name, trial.candidate.recipe.classifier, *compared]
    return pd.DataFrame(list(rows.values()), columns=FEATURE_MAKING)


def _compared(archive: Archive, trial: Trial, control: Trial) -> list[object]:
    (score, log_proba), (score_without, without) = trial.first_round, control.first_round
    losses, reference = archive.row_losses(log_proba), archive.row_losses(without)
    apart = standard_errors_apart(losses, reference)
    verdict = "helped" if apart < -CLEAR else "hurt" if apart > CLEAR else "no clear effect"
    change = (losses.sum() - reference.sum()) / archive.truth.weights.sum()
    return [score, score_without, change, apart, verdict]
