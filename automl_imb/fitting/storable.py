"""Finds out at a plugin's first fit, rather than after the search, whether its models can be saved."""

from typing import Any

import cloudpickle

from automl_imb.errors import ModelFileError, warn
from automl_imb.evaluation.candidate import Candidate
from automl_imb.evaluation.fold_model import FoldModel
from automl_imb.model.trust import dump_trusted
from automl_imb.registry import OWN_PACKAGE, Registry
from automl_imb.search.space import Components

# A sampler is not saved.
SAVED_KINDS = ("feature", "selector", "classifier")


class StorableCheck:
    """A `ModelCheck` for the components from outside this package.

    An installed plugin that cannot be saved fails its trials, so that it does not cost the whole model. A spec that
    was passed in may never be meant for saving, and can be mended without a new fit, so it only gets a warning.
    """

    def __init__(self, components: Components, registry: Registry, notes: list[str]) -> None:
        self._registry = registry
        self._notes = notes
        specs = (spec for kind in SAVED_KINDS for spec in components.specs[kind])
        self._unchecked = {
            (spec.kind, spec.name): spec for spec in specs if spec.build and registry.package_of(spec) != OWN_PACKAGE
        }
        self._faults: dict[tuple[str, str], str] = {}

    def wants(self, candidate: Candidate) -> bool:
        return any(part in self._unchecked for part in candidate.recipe.components())

    def inspect(self, candidate: Candidate, model: bytes) -> None:
        for kind, name in candidate.recipe.components():
            if spec := self._unchecked.pop((kind, name), None):
                try:
                    dump_trusted(_component(cloudpickle.loads(model), kind, name), [spec])
                except ModelFileError as error:
                    if self._registry.package_of(spec):
                        self._faults[kind, name] = f"it cannot be saved. {str(error).rstrip('.')}"
                        self._notes.append(f"Left out the {kind} {name!r}: {self._faults[kind, name]}.")
                    else:
                        self._notes.append(note := f"A model with the {kind} {name!r} cannot be saved. {error}")
                        warn(note, UserWarning)

    def fault(self, candidate: Candidate) -> str | None:
        return next((self._faults[part] for part in candidate.recipe.components() if part in self._faults), None)


def _component(model: FoldModel, kind: str, name: str) -> Any:
    if kind == "feature":
        return next(each for each in model.makers if each.name == name)
    return getattr(model, kind)
