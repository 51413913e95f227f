"""Finds the installed plugins and turns names into specs."""

import os
import sys
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

import pluggy

from automl_imb.contract import ClassifierSpec, FeatureSpec, SamplerSpec, SelectorSpec, Spec, TunerSpec, hooks
from automl_imb.errors import InputError, describe, unknown

OWN_PACKAGE = "automl-imb"
KINDS: dict[str, type[Spec]] = {
    each.kind: each for each in (FeatureSpec, SelectorSpec, SamplerSpec, ClassifierSpec, TunerSpec)
}
# Naming this tuner, or none at all, gives a search without tuning.
NO_TUNER = "none"


@dataclass(frozen=True)
class Component:
    """A spec and the package that announced it."""

    spec: Spec
    package: str
    version: str


@dataclass(frozen=True)
class Registry:
    """The installed components, and the cause for each plugin or component that is unavailable."""

    components: list[Component] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    def resolve(self, kind: str, wanted: Iterable[str | Spec] | str | Spec | None) -> list[Spec]:
        """The specs that a user named, or the default ones of this kind."""
        if wanted is None:
            return [
                each.spec
                for each in self.components
                if each.spec.kind == kind and each.spec.default and len(self.named(kind, each.spec.name)) == 1
            ]
        specs: dict[str, Spec] = {}
        for each in [wanted] if isinstance(wanted, str | Spec) else wanted:
            if kind == "tuner" and each == NO_TUNER:
                continue
            spec = self.find(kind, each).spec if isinstance(each, str) else each
            if not isinstance(spec, KINDS[kind]):
                raise InputError(f"{kind}s takes names or {KINDS[kind].__name__} objects, not {each!r}.")
            if specs.setdefault(spec.name, spec) is not spec:
                raise InputError(f"Two {kind}s are both called {spec.name!r}. Rename one.")
        if not specs and kind != "tuner":
            raise InputError(f"The list of {kind}s is empty. Name at least one, or pass None for the defaults.")
        return list(specs.values())

    def find(self, kind: str, name: str) -> Component:
        found = self.named(kind, name)
        if len(found) > 1:
            raise InputError(_clash(found))
        if not found:
            error = unknown(kind, name, sorted({each.spec.name for each in self.components if each.spec.kind == kind}))
            causes = "".join(f" Unavailable: {source} ({cause})." for source, cause in self.failures.items())
            raise InputError(f"{error}{causes}")
        return found[0]

    def package_of(self, spec: Spec) -> str | None:
        """The package that a spec came from, whatever space it was given since, or ``None`` if it was passed in."""
        return next((each.package for each in self.named(spec.kind, spec.name) if each.spec.build is spec.build), None)

    def named(self, kind: str, name: str) -> list[Component]:
        return [each for each in self.components if each.spec.kind == kind and each.spec.name.lower() == name.lower()]


def discover() -> Registry:
    """Load every entry point, each on its own, so that a broken one costs only its own components."""
    registry = Registry()
    folders = (Path(each).absolute() for each in sys.path)
    stamps = tuple((each, each.stat().st_mtime_ns) for each in folders if os.access(each, os.R_OK))
    for entry, package, version in _entries(stamps):
        try:
            registry.components.extend([Component(spec, package, version) for spec in announced(entry.load())])
        except (Exception, SystemExit) as error:
            registry.failures[f"{package}: {entry.name}"] = describe(error)
    for component in registry.components:
        spec = component.spec
        if len(rivals := registry.named(spec.kind, spec.name)) > 1:
            registry.failures[f"{spec.kind} {spec.name}"] = _clash(rivals)
    return registry


@lru_cache(maxsize=1)
def _entries(stamps: Hashable) -> list[tuple[EntryPoint, str, str]]:
    """Each with its package and version. Reading them is slow, so it waits until a folder's stamp changes."""
    entries = sorted(entry_points(group=hooks.GROUP), key=lambda entry: entry.value)
    return [(each, each.dist.name, each.dist.version) if each.dist else (each, each.name, "") for each in entries]


def announced(plugin: object) -> list[Spec]:
    """The specs that one plugin's hooks return."""
    manager = pluggy.PluginManager(hooks.GROUP)
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    manager.check_pending()
    specs = []
    for kind, spec_type in KINDS.items():
        for answer in getattr(manager.hook, f"automl_imb_{kind}s")():
            for spec in answer:
                if not isinstance(spec, spec_type):
                    raise TypeError(f"automl_imb_{kind}s must return {spec_type.__name__} objects, not {spec!r}")
                specs.append(spec)
    return specs


def _clash(rivals: Sequence[Component]) -> str:
    spec, packages = rivals[0].spec, " and ".join(each.package for each in rivals)
    return f"The packages {packages} each supply a {spec.kind} called {spec.name!r}. Rename or uninstall one."
