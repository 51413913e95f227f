"""Errors that a user can mend. The command prints each as one message and exits with 2."""

import inspect
import re
import warnings
from collections.abc import Iterable
from difflib import get_close_matches


class AutoImbError(Exception):
    """Base of the errors whose message names a cause and a remedy."""


class InputError(AutoImbError, ValueError):
    """The data or the settings cannot be used as given."""


class ModelFileError(AutoImbError, ValueError):
    """A model cannot be written to, or read from, a file."""


class SearchError(AutoImbError, RuntimeError):
    """The search ended without a model."""


class DataWarning(UserWarning):
    """The answers were given, but something about the data makes them doubtful."""


def warn(message: str, category: type[Warning] = DataWarning) -> None:
    """Issue a warning at the user's own line."""
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)


def listing(values: Iterable[object], most: int = 30) -> str:
    """Quote the first few values for a message."""
    shown = [repr(str(value)) for value in values]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among the known ones."""
    names = [str(each) for each in known]
    close = get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"There is no {kind} {str(name)!r}.{hint} Choose from: {listing(names)}.")


def describe(error: BaseException, most: int = 400) -> str:
    """An exception's type and message on one line, less any array that it quotes, which may be training rows."""
    return re.sub(r"\[\[.*", "[...]", " ".join(f"{type(error).__name__}: {error}".split()))[:most]
