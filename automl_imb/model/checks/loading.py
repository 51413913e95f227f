"""Builds a model's objects from their archive, with a check before and a check after."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import skops.io

from automl_imb.errors import ModelFileError, describe
from automl_imb.model.checks.damage import DamageError
from automl_imb.model.checks.objects import check_objects
from automl_imb.model.checks.packing import check_packed_objects
from automl_imb.model.moved import with_current_paths


def load_checked(objects: bytes, trusted: list[str], moved: Mapping[str, str]) -> Any:
    """What a skops archive holds, once all that compiled code will read has been found sound."""
    with _reporting_damage():
        check_packed_objects(objects)
    stored = skops.io.loads(with_current_paths(objects, moved), trusted=trusted)
    with _reporting_damage():
        check_objects(stored)
    return stored


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except ModelFileError, MemoryError:
        raise
    except Exception as error:  # A check may itself stumble on a part that is missing or of the wrong kind.
        fault = str(error) if isinstance(error, DamageError) else describe(error)
        raise ModelFileError(f"it is damaged ({fault.rstrip('.')}). Use the model.zip that fit wrote.") from error
