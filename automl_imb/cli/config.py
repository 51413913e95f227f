"""Settings of `fit` in a TOML file, whose keys are the names of its options."""

import os
import tomllib
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from automl_imb.atomic import write_text
from automl_imb.cli.arguments import Parser
from automl_imb.errors import InputError

PATHS = ("data", "out", "test")
# These say where results go and how they are shown, and have no part in the search.
NOT_WRITTEN = ("command", "config", "out", "json", "scheduler")


def parse(parser: Parser, arguments: Sequence[str]) -> Namespace:
    """The arguments, with those of --config beneath them."""
    args = parser.parse_args(arguments)
    if getattr(args, "config", None):
        file = Path(args.config)
        try:
            settings = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(f"{file} cannot be read as TOML: {error}.") from error
        stored = parser.parse_args(["fit", *(word for pair in settings.items() for word in _words(*pair, file.parent))])
        # Parsing over a marker shows which options were typed, even with their default values.
        unset: list[str] = []
        typed = parser.fit.parse_args(arguments[1:], Namespace(**dict.fromkeys(vars(args), unset)))
        vars(args).update({name: value for name, value in vars(stored).items() if getattr(typed, name) is unset})
        args.data = args.data or stored.data
    if args.command == "fit" and not (args.data and args.target):
        raise InputError("fit needs a data file and --target, the label column. See `automl-imb fit --help`.")
    return args


def write_settings(args: Namespace, file: Path) -> None:
    import tomli_w

    settings = {name: value for name, value in vars(args).items() if name not in NOT_WRITTEN and value is not None}
    settings |= {name: os.path.relpath(settings[name], file.parent) for name in PATHS if name in settings}
    write_text(file, f"# Repeat this run with: automl-imb fit --config {file.name}\n{tomli_w.dumps(settings)}")


def _words(name: str, value: object, folder: Path) -> list[str]:
    name = name.replace("_", "-")
    if name in PATHS:
        value = os.path.normpath(folder / str(value))
    if name == "data":
        return [str(value)]
    if isinstance(value, bool):
        return [f"--{name}"] if value else ["--month-first"] if name == "day-first" else []
    return [f"--{name}={each}" for each in (value if isinstance(value, list) else [value])]
