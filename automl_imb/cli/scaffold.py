"""automl-imb plugins new"""

import re
from pathlib import Path

from jinja2 import Environment, PackageLoader

from automl_imb.errors import InputError
from automl_imb.registry import Registry


def write_package(name: str, option: str, registry: Registry) -> None:
    """``option`` names the kind as the command does, which for feature makers is "features"."""
    kind = option.removesuffix("s")
    if not re.fullmatch(r"[A-Za-z]([\w-]*[A-Za-z0-9])?", name, re.ASCII):
        raise InputError(f"{name!r} cannot name a plugin. Start with a letter, and use letters, digits, _ and -.")
    if taken := registry.named(kind, name):
        raise InputError(f"{taken[0].package} already has a {kind} called {name!r}. Choose another name.")
    if Path(name).exists():
        raise InputError(f"{name} already exists here. Choose another name, or remove it.")
    # The prefix keeps the module from hiding another one, such as `random`.
    module = f"automl_imb_{name.lower().replace('-', '_')}_{kind}"
    title = "".join(word.capitalize() for word in re.split("[_-]", f"{name}_{kind}"))
    templates = Environment(loader=PackageLoader(__package__), keep_trailing_newline=True)
    files = {"pyproject.toml": "pyproject.toml", f"{module}.py": f"{kind}.py", f"test_{module}.py": "test.py"}
    Path(name).mkdir()
    for file, template in files.items():
        text = templates.get_template(f"{template}.jinja").render(name=name, kind=kind, module=module, title=title)
        Path(name, file).write_text(text, encoding="utf-8")
    print(f"Wrote {name}/{module}.py, with a test. Next:\n  pip install --editable ./{name}")
    print(f"  automl-imb plugins check {name}\n  automl-imb fit DATA --target COL --{option} {name}")
