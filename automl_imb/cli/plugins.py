"""automl-imb plugins"""

import json
import textwrap
from argparse import Namespace
from typing import Any

from automl_imb.contract import DataSummary
from automl_imb.contract.specs import noun
from automl_imb.errors import describe
from automl_imb.registry import KINDS, Component, Registry, discover

# Spaces may depend on the data, so they are shown for a table of this shape.
TYPICAL = DataSummary((900, 100), 20)


def run(args: Namespace) -> int:
    registry = discover()
    if args.action == "check":
        return _check(args.name, registry)
    if args.action == "new":
        from automl_imb.cli.scaffold import write_package

        write_package(args.name, args.kind, registry)
        return 0
    listed = {f"{kind}s": [_facts(each) for each in registry.components if each.spec.kind == kind] for kind in KINDS}
    if args.json:
        print(json.dumps({**listed, "unavailable": registry.failures}, indent=1))
        return 0
    for kind, components in listed.items():
        print(kind.capitalize())
        for each in components:
            print(f"  {each['name']} ({each['package']} {each['version']})  {each['description']}".rstrip())
            space = ", ".join(f"{name} {values}" for name, values in each["space"].items())
            for line in filter(None, ("; ".join(each["abilities"]), space)):
                print(textwrap.fill(line, 110, initial_indent=" " * 6, subsequent_indent=" " * 8))
    if registry.failures:
        print("Unavailable", *(f"  {source}: {cause}" for source, cause in registry.failures.items()), sep="\n")
    return 0


def _check(name: str, registry: Registry) -> int:
    from automl_imb.testing import run_checks

    failed = False
    for kind in [kind for kind in KINDS if registry.named(kind, name)] or ["classifier"]:
        spec = registry.find(kind, name).spec
        print(f"The {noun(kind)} {spec.name}")
        for check, problem in run_checks(spec):
            print(f"  FAILED  {check}\n          {problem}" if problem else f"  ok      {check}")
            failed |= bool(problem)
    return int(failed)


def _facts(component: Component) -> dict[str, Any]:
    spec: Any = component.spec
    try:
        space = {name: str(each) for name, each in spec.space_for(TYPICAL).items()}
    except Exception as error:
        space = {"its space raised": describe(error)}
    abilities = {
        f"unavailable: needs {' and '.join(spec.requires)}": spec.missing_modules(),
        "only when named": not spec.default,
        "several classes" if spec.multiclass else "two classes only": spec.build and spec.kind != "tuner",
        f"{getattr(spec, 'view', '')} view": spec.kind == "classifier",
        "carries row weights": spec.build and getattr(spec, "weights", False),
        "exhaustive": getattr(spec, "exhaustive", False),
        f"up to {spec.max_rows or 0:,} training rows": spec.max_rows,
    }
    return {
        "name": spec.name,
        "package": component.package,
        "version": component.version,
        "description": spec.description,
        "space": space,
        "abilities": [text for text, holds in abilities.items() if holds],
    }
