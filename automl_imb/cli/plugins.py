"""automl-imb plugins"""

import json
from argparse import Namespace
from typing import Any

from automl_imb.contract import DataSummary
from automl_imb.registry import KINDS, Component, discover

# Spaces may depend on the data, so they are shown for a table of this shape.
TYPICAL = DataSummary((900, 100), 20)


def run(args: Namespace) -> None:
    registry = discover()
    listed = {f"{kind}s": [_facts(each) for each in registry.components if each.spec.kind == kind] for kind in KINDS}
    if args.json:
        print(json.dumps({**listed, "unavailable": registry.failures}, indent=1))
        return
    for kind, components in listed.items():
        print(kind.capitalize())
        for each in components:
            state = f" (unavailable: {each['unavailable']})" if each["unavailable"] else ""
            print(f"  {each['name']:<20} {each['package']:<12} {each['description']}{state}")
    if registry.failures:
        print("Unavailable", *(f"  {source}: {cause}" for source, cause in registry.failures.items()), sep="\n")


def _facts(component: Component) -> dict[str, Any]:
    spec = component.spec
    missing = spec.missing_modules()
    return {
        "name": spec.name,
        "package": component.package,
        "version": component.version,
        "description": spec.description,
        "space": {name: repr(each) for name, each in spec.space_for(TYPICAL).items()},
        "default": spec.default,
        "unavailable": f"needs {' and '.join(missing)}" if missing else None,
    }
