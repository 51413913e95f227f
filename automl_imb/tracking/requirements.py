"""The requirements of a logged model. A package that an index may not have is logged with it, as a wheel.

Anyone could publish a package under such a name, and the model's environment would then install it.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import Distribution, PackageNotFoundError, distribution, packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from automl_imb.registry import OWN_PACKAGE
from automl_imb.tracking.wheels import write_wheel

WHEELS = "wheels"


def write_requirements(plugins: Iterable[str], modules: Iterable[str], folder: Path) -> list[str]:
    """Lines for pip, to be run in ``folder``, where the wheels are written.

    They cover this package, the packages ``plugins``, those that supply ``modules``, and what these depend on.
    """
    shipped = {canonicalize_name(name) for name in (OWN_PACKAGE, *plugins)}
    public = set(_dependencies(distribution(OWN_PACKAGE)))
    waiting = [*sorted(shipped), *_suppliers(list(modules))]
    lines: dict[str, str] = {}
    while waiting:
        if (name := canonicalize_name(waiting.pop(0))) in lines:
            continue
        with suppress(PackageNotFoundError):  # The model was fitted without it.
            package = distribution(name)
            if name in shipped or (name not in public and _came_from_a_path(package)):
                lines[name] = f"{WHEELS}/{write_wheel(package, folder / WHEELS).name}"
                waiting += _dependencies(package)
            else:
                lines[name] = f"{name}=={Version(package.version).public}"
    return list(lines.values())


def _dependencies(package: Distribution) -> Iterator[str]:
    for requirement in map(Requirement, package.requires or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            yield canonicalize_name(requirement.name)


def _suppliers(modules: list[str]) -> list[str]:
    """The packages behind modules, whose names may differ: xgboost may come from xgboost-cpu."""
    suppliers = packages_distributions() if modules else {}
    tops = [module.partition(".")[0] for module in modules]
    return [name for top in tops for name in suppliers.get(top, [top])]


def _came_from_a_path(package: Distribution) -> bool:
    """Or from a URL. Conda's packages say so too, of the machine that built them."""
    return package.read_text("direct_url.json") is not None and "conda" not in (package.read_text("INSTALLER") or "")
