"""The settings under which a model's recipe is fitted again on new rows, with no search."""

from collections.abc import Iterable, Mapping
from typing import Any

from automl_imb.contract import Spec
from automl_imb.errors import InputError, listing, warn
from automl_imb.evaluation.candidate import Candidate, Recipe
from automl_imb.model.fitted import FittedModel
from automl_imb.registry import KINDS
from automl_imb.schema.frames import as_frame, find_columns_named, is_label, locate, match_name
from automl_imb.schema.spelling import Spelling, first_known

FIXED_NOTE = (
    "The members, their settings and their weights are those of an earlier model. The estimate is of that fixed "
    "recipe, not of a search, and flatters it a little if it was chosen on some of these rows."
)
OPTIONS = {"groups": "--group (groups=)", "time": "--time (time=)", "weights": "--weight (sample_weight=)"}


def members_of(model: FittedModel) -> list[tuple[float, Candidate]]:
    recipes = model.record.facts["recipes"]
    return [(each["weight"], Candidate(Recipe.of(each), each["params"], each["rows"])) for each in recipes]


def renewed_roles(model: FittedModel, given: Mapping[str, Any]) -> dict[str, Any]:
    """The groups, time and weights that are given now, or else the columns that held them before."""
    roles = model.roles
    for role, source in given.items():
        if source is None and roles.get(role) == "":
            raise InputError(
                f"The model was fitted with {role}, which no column is known to hold. Pass {OPTIONS[role]}."
            )
    facts = model.record.facts
    if "roles" not in facts and facts["data"]["splits"] == "by group" and given["groups"] is None:
        warn(f"The model's rows were split by group. If the new rows have groups, pass {OPTIONS['groups']}.")
    return {role: roles.get(role) if source is None else source for role, source in given.items()}


def renewed_settings(
    model: FittedModel, X: Any, roles: Mapping[str, Any], specs: Iterable[Spec], stated: Spelling
) -> dict[str, Any]:
    """The estimator's parameters that the recipe fixes. ``specs`` are those that may not be installed."""
    facts, decision, labels = model.record.facts, model.decision, model.classes.labels.tolist()
    shares = model.evidence.final.shifted(decision.odds).prior
    return {
        "metric": model.objective,
        "threshold": decision.threshold,
        "pos_label": labels[model.classes.positive],
        "prevalence": None if (decision.odds == 1).all() else dict(zip(labels, shares.tolist(), strict=True)),
        "ensemble": facts["settings"]["ensemble"],
        "portable": facts["settings"].get("portable", False),
        "time_gap": facts.get("time_gap", facts["settings"]["time_gap"]),
        "label_delay": facts.get("label_delay"),
        "decimal": first_known(stated.decimal, model.schema.spelling.decimal),
        "day_first": first_known(stated.day_first, model.schema.spelling.day_first),
        "time_budget": None,
        "max_trials": len(facts["recipes"]),
        "spaces": None,
        "run_dir": None,
        **_components(model, specs),
        **_columns(model, X, roles),
    }


def _components(model: FittedModel, specs: Iterable[Spec]) -> dict[str, list[str | Spec]]:
    given = {(spec.kind, spec.name): spec for spec in specs}
    used = dict.fromkeys(part for _, candidate in members_of(model) for part in candidate.recipe.components())
    used |= dict.fromkeys([("feature", "none"), ("tuner", "none")])
    return {f"{kind}s": [given.get(part, part[1]) for part in used if part[0] == kind] for kind in KINDS}


def _columns(model: FittedModel, X: Any, roles: Mapping[str, Any]) -> dict[str, Any]:
    """The same columns, read as the same types, and no others."""
    schema = model.schema
    if not schema.columns:
        return {}
    entities = model.history.reader.entity_names if model.history else []
    frame = as_frame(X)
    _, positions = locate(X, [*(column.name for column in schema.columns), *entities], schema.names, schema.named)
    names = {name: frame.columns[position] for name, position in positions.items()}
    in_roles = find_columns_named([source for source in roles.values() if is_label(source, frame)], frame)
    kept = model.record.facts["settings"]["keep"] or []
    return {
        "types": {names[column.name]: column.type for column in schema.columns},
        "monotone": {names[name]: sign for name, sign in schema.monotone.items()} or None,
        "keep": [name for name in ([kept] if is_label(kept, frame) else kept) if match_name(name, frame.columns)],
        "drop": [name for name in frame.columns if name not in {*names.values(), *in_roles}],
        "entities": [names[name] for name in entities] or None,
    }


def lost_members_note(members: Iterable[tuple[float, Candidate]], shipped: Iterable[Candidate]) -> str | None:
    points = {candidate.point for candidate in shipped}
    lost = [candidate.recipe.name for _, candidate in members if candidate.point not in points]
    return f"The model goes without {listing(lost)}, which could not be fitted on these rows." if lost else None
