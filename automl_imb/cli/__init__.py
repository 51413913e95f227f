"""The automl-imb command. Each subcommand is a module that is imported only when it runs."""

import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module

from automl_imb.cli.arguments import make_parser
from automl_imb.cli.config import parse
from automl_imb.errors import AutoImbError, DataWarning


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        args = parse(make_parser(), sys.argv[1:] if arguments is None else arguments)
        status = _run(args)
        sys.stdout.flush()
        return status or 0
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (AutoImbError, OSError, MemoryError) as error:
        message = (
            "There is not enough memory for this data. Pass a part of it." if isinstance(error, MemoryError) else error
        )
        print(f"automl-imb: {message}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("automl-imb: Interrupted.", file=sys.stderr)
        return 130
    return 0


def _run(args: Namespace) -> int | None:
    from automl_imb.execution import address_space  # `--help` need not wait for it.

    address_space.reserve_little()
    address_space.check_room_to_import()
    with address_space.naming_the_limit():
        command = import_module(f"{__name__}.{args.command}")
    if not getattr(args, "no_tracking", True):
        address_space.check_room_to_track()
    with address_space.within_process_limits(), warnings.catch_warnings(action="default", category=DataWarning):
        warnings.showwarning = _show_warning
        return command.run(args)


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    """The sentence alone, without Python's file and line."""
    from automl_imb.report.terminal import printable

    print(printable(str(message)), file=sys.stderr)
