"""The list that a search opens with: every component's starts in order of rank, so that each gets a fair trial."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import cast

from automl_imb.contract import Spec, Start
from automl_imb.evaluation.candidate import STAGES, Recipe
from automl_imb.search.space import SearchSpace

MOST_NAMED = 200
# A component with no starts of its own may be poor at the middle of its space, so it also gets tuned trials.
TUNED_TRIALS = 2
# They follow the dozen starts that do most for a small table.
TUNED_RANK = 12.6
# So does finding what each feature maker gives. On a large table, which may get no further, it follows the first few.
EACH_MAKER_RANK = 12.7
LARGE_EACH_MAKER_RANK = 0.5


@dataclass(frozen=True)
class StartItem:
    """Fit a recipe at its classifier's start. With ``before_makers``, it is next tried with the feature makers."""

    recipe: Recipe
    start: Start
    before_makers: bool = False


@dataclass(frozen=True)
class ComparisonItem:
    """Add a sampler or selector, at its start, to a good candidate that has none."""

    spec: Spec
    start: Start


@dataclass(frozen=True)
class MakersItem:
    """Add the feature makers to the first start: all ``together``, or so as to tell what each one gives."""

    together: bool


@dataclass(frozen=True)
class TuningItem:
    """Take one point from a tuner. Whatever is ``None`` is the policy's choice."""

    recipe: Recipe | None
    tuner: str | None


Item = StartItem | ComparisonItem | MakersItem | TuningItem


def make_agenda(space: SearchSpace, is_large: bool) -> list[Item]:
    ranked = sorted([*_ranked_items(space), *_maker_items(space, is_large)], key=lambda pair: pair[0])
    items = [item for _, item in ranked]
    first = next(item.recipe for item in items if isinstance(item, StartItem))
    control, *named = _named_items(space, first)
    return [replace(cast(StartItem, control), before_makers=items[1:2] == [MakersItem(together=True)]), *named, *items]


def _maker_items(space: SearchSpace, is_large: bool) -> Iterator[tuple[float, Item]]:
    if space.optional_makers:
        first_start = min(space.starts(spec)[0].rank for spec in space.specs["classifier"].values())
        wanted = min(space.starts(space.specs["feature"][name])[0].rank for name in space.optional_makers)
        yield max(wanted, first_start), MakersItem(together=True)
        yield (
            max(wanted, first_start, LARGE_EACH_MAKER_RANK if is_large else EACH_MAKER_RANK),
            MakersItem(together=False),
        )


def _ranked_items(space: SearchSpace) -> Iterator[tuple[float, Item]]:
    for name, spec in space.specs["classifier"].items():
        recipe = Recipe(space.base("selector"), space.base("sampler"), name, space.fixed_makers)
        yield from ((start.rank, StartItem(recipe, start)) for start in space.starts(spec))
        if not spec.starts:
            yield from [(TUNED_RANK, TuningItem(recipe, None))] * TUNED_TRIALS
    for kind in ("selector", "sampler"):
        for name, spec in space.specs[kind].items():
            if name != space.base(kind):
                yield from ((start.rank, ComparisonItem(spec, start)) for start in space.starts(spec))
    for name, spec in space.specs["tuner"].items():
        yield space.starts(spec)[0].rank, TuningItem(None, name)


def _named_items(space: SearchSpace, first: Recipe) -> list[Item]:
    """Every combination of what the user named, with the components of ``first`` for the other kinds."""
    choices = [list(space.specs[kind]) if kind in space.named else [getattr(first, kind)] for kind in STAGES]
    recipes = [Recipe._make([*names, first.makers]) for names in islice(product(*choices), MOST_NAMED)]
    classifiers = space.specs["classifier"]
    items: list[Item] = [StartItem(recipe, space.starts(classifiers[recipe.classifier])[0]) for recipe in recipes]
    if "tuner" in space.named:
        items += islice((TuningItem(recipe, tuner) for tuner in space.specs["tuner"] for recipe in recipes), MOST_NAMED)
    return items
