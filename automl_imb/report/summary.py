"""A run's results as plain data, and the sentences that the terminal and the page share."""

from typing import Any

import pandas as pd

from automl_imb.analysis.audit import Audit
from automl_imb.errors import listing
from automl_imb.evaluation.candidate import Recipe
from automl_imb.model.fitted import FittedModel

SHOWN_MADE = 4


def summarise(model: FittedModel) -> dict[str, Any]:
    record, decision, labels = model.record, model.decision, model.classes.labels.tolist()
    facts = record.facts
    return {
        "metric": decision.objective.name if decision.objective else facts["metric"],
        "estimate": None if decision.estimate is None else plain_table(decision.estimate),
        "test": None if decision.test is None else plain_table(decision.test),
        "baseline": _baseline(model),
        "ageing": list(decision.ageing),
        "classes": labels,
        "pos_label": labels[model.classes.positive],
        "threshold": decision.cut,
        "rule": describe_rule(model),
        "trials": len(record.leaderboard),
        "resampling": record.resampling.to_dict("records"),
        "feature_making": facts.get("feature_making", []),
        "columns": model.schema.describe().to_dict("index") if model.schema.columns else {},
        "notes": model.notes,
        "mlflow": facts.get("mlflow"),
        **{name: facts[name] for name in ("recipes", "best", "data", "seconds", "settings", "versions")},
    }


def _baseline(model: FittedModel) -> dict[str, float | None] | None:
    decision = model.decision
    if decision.baseline is None or decision.objective is None or decision.estimate is None:
        return None
    gain = decision.objective.sign * (decision.estimate.loc[decision.objective.name, "mean"] - decision.baseline)
    low, high = decision.gain_interval or (None, None)
    return {"estimate": decision.baseline, "gain": float(gain), "gain_low": low, "gain_high": high}


def outer_folds(model: FittedModel) -> list[dict[str, Any]]:
    """What each outer fold's search chose, and how that did."""
    folds = zip(model.record.facts["outer_recipes"], model.decision.fold_scores, strict=False)
    return [{"members": _shares(recipes), "score": score} for recipes, score in folds]


def plain_table(table: pd.DataFrame) -> dict[str, Any]:
    """A metric table by name, with ``None`` for what is undefined, as JSON needs."""
    return table.astype(object).where(table.notna(), None).to_dict("index")


def describe_rule(model: FittedModel) -> str:
    decision, labels = model.decision, [repr(str(label)) for label in model.classes.labels]
    rule = decision.rule
    if decision.threshold == "native":
        return "The classifier's own rule decides."
    if rule.costs:
        alarm, miss = rule.costs
        return f"A row is {labels[rule.positive]} when a miss ({miss}) should cost more than a false alarm ({alarm})."
    if rule.threshold is not None:
        return f"A row is {labels[rule.positive]} from a probability of {rule.threshold:.3g}."
    weights = ", ".join(f"{label} {weight:.3g}" for label, weight in zip(labels, rule.weights, strict=True))
    return f"A row goes to the class with the largest probability times weight: {weights}."


def describe_decision(audit: Audit) -> str:
    return audit.capacity.describe(audit.model) if audit.capacity else describe_rule(audit.model)


def describe_data(summary: dict[str, Any]) -> str:
    data = summary["data"]
    count = data["class_counts"][str(summary["pos_label"])]
    classes = f", {len(summary['classes'])} classes" * (len(summary["classes"]) > 2)
    return (
        f"{data['rows']:,} rows, {_count(data['features'], 'feature')}{classes}; "
        f"{count:,} rows ({100 * count / data['rows']:.2g}%) are {str(summary['pos_label'])!r}."
    )


def recipe_name(recipe: dict[str, Any]) -> str:
    return Recipe.of(recipe).name


def describe_model(summary: dict[str, Any]) -> str:
    recipes = summary["recipes"]
    what = f"An ensemble of {len(recipes)} ({_shares(recipes)})" if len(recipes) > 1 else recipe_name(recipes[0])
    return f"{what}, from {_count(summary['trials'], 'trial')} in {summary['seconds']:.0f} s."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _shares(recipes: list[dict[str, Any]]) -> str:
    shares = pd.Series([each["weight"] for each in recipes], [*map(recipe_name, recipes)]).groupby(level=0).sum()
    return ", ".join(f"{name} {share:.0%}" for name, share in shares.sort_values(ascending=False).items())


def describe_baseline(summary: dict[str, Any]) -> str | None:
    if not (baseline := summary["baseline"]):
        return None
    gain, low, high = (baseline[name] for name in ("gain", "gain_low", "gain_high"))
    verdict = f"{abs(gain):.3f} {'better' if gain >= 0 else 'worse'}"
    if low is not None:
        low, high = (low, high) if gain >= 0 else (-high, -low)
        verdict += f" (90% interval {low:.3f} to {high:.3f})" + ", which may be chance" * (low <= 0)
    return (
        f"Plain logistic regression with a tuned threshold gets {baseline['estimate']:.3f} on the same folds; "
        f"this model is {verdict}."
    )


def describe_resampling(summary: dict[str, Any]) -> str:
    return _verdicts(summary["resampling"], "sampler") or "No sampler was compared with none in this run."


def describe_feature_making(model: FittedModel) -> str:
    """Which feature makers helped, and the leading columns that the model makes. Empty if there is nothing to say."""
    verdicts = _verdicts(model.record.facts.get("feature_making", []), "features")
    if (made := model.made_columns()).empty:
        return verdicts
    return f"{verdicts} The model makes {listing(list(made.index), SHOWN_MADE)}.".strip()


def _verdicts(rows: list[dict[str, Any]], subject: str) -> str:
    verdicts: dict[str, list[str]] = {}
    for row in rows:
        verdicts.setdefault(row["verdict"], []).append(row[subject])
    return " ".join(f"{verdict.capitalize()}: {', '.join(names)}." for verdict, names in sorted(verdicts.items()))


def describe_outcomes(model: FittedModel) -> str | None:
    """The estimate as rows caught, missed and falsely flagged."""
    if (estimate := model.decision.estimate) is None:
        return None
    share = model.evidence.final.shifted(model.decision.odds).prior[model.classes.positive]
    rows = 1000 if share >= 0.01 else 100_000
    recall, precision = estimate.loc[["recall", "precision"], "mean"]
    if not precision > 0:
        return "It caught none of the positive rows that were held out."
    caught = rows * share * recall
    return (
        f"Of {rows:,} new rows, expect {caught:,.0f} positives caught, {rows * share - caught:,.0f} missed, "
        f"and {caught / precision - caught:,.0f} false alarms."
    )
