"""report.html: one page that needs no network."""

import html
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader
from scipy.special import expit, logit

from automl_imb.analysis import reliance
from automl_imb.atomic import write_text
from automl_imb.metrics.objectives import Cost
from automl_imb.metrics.predictions import Predictions
from automl_imb.model.fitted import FittedModel
from automl_imb.report import plots
from automl_imb.report import summary as words
from automl_imb.report.ageing import ageing_rows, describe_ageing

SHOWN = 15
PLOTTED = 6
# With more columns than this, their importance would take too long.
MOST_JUDGED = 500


def render(template: str, **content: Any) -> str:
    return Environment(loader=PackageLoader(__package__, "."), autoescape=True).get_template(template).render(content)


def figures(model: FittedModel) -> dict[str, bytes]:
    record, predictions = model.record, _outer_predictions(model)
    progress = plots.search_progress(record.leaderboard, record.facts["metric"], record.facts["higher_is_better"])
    return {**(plots.curves(predictions) if predictions else {}), "search": progress}


def write_report(model: FittedModel, path: str | Path, drawn: dict[str, bytes] | None = None) -> None:
    write_text(path, _page(model, drawn or figures(model)))


def embedded_report(model: FittedModel) -> str:
    """In a frame, so that its style and script stay its own."""
    page = html.escape(_page(model, figures(model)))
    return f'<iframe srcdoc="{page}" sandbox="allow-scripts" style="width:100%;height:640px;border:0"></iframe>'


def _page(model: FittedModel, drawn: dict[str, bytes]) -> str:
    facts, board, predictions = model.record.facts, model.record.leaderboard, _outer_predictions(model)
    complete = board[board["status"] == "complete"]
    return render(
        "page.html",
        summary=words.summarise(model),
        facts=facts,
        words=words,
        outcomes=words.describe_outcomes(model),
        horizon=describe_ageing(model),
        ageing=ageing_rows(model),
        folds=words.outer_folds(model),
        images={name: plots.as_image(svg) for name, svg in drawn.items()},
        slider=predictions and _slider(predictions, model),
        **_reliance(model),
        feature_making=words.describe_feature_making(model),
        made=model.made_columns().head(SHOWN).reset_index().to_dict("records"),
        missing=facts["profile"]["missing"],
        columns=model.schema.describe().reset_index().to_dict("records") if model.schema.columns else [],
        heat=_heat(complete, facts["higher_is_better"]),
        seconds=board.groupby("classifier")["seconds"].sum().sort_values(ascending=False).to_dict(),
        trials=complete.head(SHOWN).to_dict("records"),
        failed=board[board["status"] == "failed"].to_dict("records"),
    )


def _reliance(model: FittedModel) -> dict[str, Any]:
    """The leading columns' importance, and plots of their effects. Formats 1 to 3 hold a measure from the folds."""
    if model.training is None:
        by_fold = model.record.facts.get("importance", {})
        return {"fold_importance": sorted(by_fold.items(), key=lambda pair: -pair[1][0])[:SHOWN]}
    if len(model.schema.columns) > MOST_JUDGED:
        return {}
    background = model.training.background
    importance = reliance.importance(model, background)[:SHOWN]
    plain = {each.name: each for each in model.schema.columns if each.kind in ("number", "category", "date")}
    leading = [plain[name] for name in importance.index if name in plain][:PLOTTED]
    curves = {column.name: reliance.effect_curve(model, background, column) for column in leading}
    drawn = plots.effects({name: curve for name, curve in curves.items() if len(curve)})
    return {"importance": importance.to_dict(), "effects": {name: plots.as_image(svg) for name, svg in drawn.items()}}


def _outer_predictions(model: FittedModel) -> Predictions | None:
    tests = [test.shifted(model.decision.odds) for _, test in model.evidence.outer]
    return Predictions.pooled(tests) if tests else None


def _slider(predictions: Predictions, model: FittedModel) -> dict[str, Any]:
    """For a ladder of thresholds, the weight of the positive and the other rows that reach each."""
    chance = predictions.proba[:, predictions.positive]
    hit = predictions.y == predictions.positive
    objective = model.decision.objective
    start = predictions.prior[predictions.positive] if model.decision.cut is None else model.decision.cut
    low, high = logit(np.clip([chance.min(), chance.max()], 1e-6, 1 - 1e-6))
    cuts = np.unique([start, *expit(np.linspace(low, high, 200))])
    level = np.searchsorted(cuts, chance, side="right")
    caught, alarms = (
        np.bincount(level, predictions.weights * rows, len(cuts) + 1)[::-1].cumsum()[::-1] for rows in (hit, ~hit)
    )
    fixed = isinstance(objective, Cost) and not objective.columns
    return {
        "cuts": cuts.tolist(),
        "start": int(np.searchsorted(cuts, start)),
        "caught": caught.round(2).tolist(),
        "alarms": alarms.round(2).tolist(),
        "costs": [*map(float, vars(objective).values())] if fixed else [1, round((1 - start) / max(start, 1e-6), 1)],
    }


def _heat(complete: pd.DataFrame, higher_is_better: bool) -> dict[str, Any]:
    """The best score by classifier and sampler, and each one's rank among them from 0 to 1."""
    best = complete.groupby(["classifier", "sampler"], sort=False)["score"].first().dropna()
    ranks = best.rank(pct=True, ascending=higher_is_better)
    axes = {f"{level}s": list(best.index.unique(level)) for level in ("classifier", "sampler")}
    return {**axes, "cells": dict(zip(best.index, zip(best, ranks, strict=True), strict=True))}
