"""The opening of a search: every component's starts in order of rank, so that each gets a fair trial."""

from dataclasses import dataclass
from itertools import islice, product

from automl_imb.contract import Spec, Start
from automl_imb.evaluation.candidate import Recipe
from automl_imb.search.catalogue import Catalogue

MOST_NAMED = 200
# A component with no starts of its own may be poor at the middle of its space, so it also gets tuned trials.
TUNED_TRIALS = 2
TUNED_RANK = 12.6


@dataclass(frozen=True)
class Opening:
    """Fit a recipe at its classifier's start."""

    recipe: Recipe
    start: Start


@dataclass(frozen=True)
class Comparison:
    """Add a sampler or selector, at its start, to a good candidate that has none."""

    spec: Spec
    start: Start


@dataclass(frozen=True)
class Tuning:
    """Take one point from a tuner. Whatever is ``None`` is the allocator's choice."""

    recipe: Recipe | None
    tuner: str | None


Item = Opening | Comparison | Tuning


def make_agenda(catalogue: Catalogue) -> list[Item]:
    specs, ranked = catalogue.specs, list[tuple[float, Item]]()
    selector, sampler = catalogue.base("selector"), catalogue.base("sampler")
    for name, spec in specs["classifier"].items():
        recipe = Recipe(selector, sampler, name)
        ranked += [(start.rank, Opening(recipe, start)) for start in catalogue.starts(spec)]
        ranked += [(TUNED_RANK, Tuning(recipe, None))] * (0 if spec.starts else TUNED_TRIALS)
    for kind in ("selector", "sampler"):
        for name, spec in specs[kind].items():
            if name != catalogue.base(kind):
                ranked += [(start.rank, Comparison(spec, start)) for start in catalogue.starts(spec)]
    ranked += [(catalogue.starts(spec)[0].rank, Tuning(None, name)) for name, spec in specs["tuner"].items()]
    agenda = [item for _, item in sorted(ranked, key=lambda pair: pair[0])]

    # Every combination of what the user named comes first.
    first = next(item.recipe for item in agenda if isinstance(item, Opening))
    choices = [list(specs[kind]) if kind in catalogue.named else [name] for kind, name in first.components()]
    recipes = [Recipe(*names) for names in islice(product(*choices), MOST_NAMED)]
    named: list[Item] = [Opening(each, catalogue.starts(specs["classifier"][each.classifier])[0]) for each in recipes]
    if "tuner" in catalogue.named:
        named += islice((Tuning(recipe, tuner) for tuner in specs["tuner"] for recipe in recipes), MOST_NAMED)
    return named + agenda
