"""Keeps results from replacing files that the user did not ask to have replaced."""

from collections.abc import Iterable
from pathlib import Path

from automl_imb.errors import InputError, listing
from automl_imb.reading.parts import data_files


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Whether one of ``others`` is the same file, under whatever name or link."""
    resolved = path.resolve()
    exists = path.exists()
    return any(path.samefile(each) if exists and each.exists() else resolved == each.resolve() for each in others)


def refuse_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    files = [file for each in inputs for file in data_files(each)]
    for output in outputs:
        if output.is_file() and is_among(output, files):
            raise InputError(f"--out would overwrite {output}, which is an input. Name another place.")


def refuse_foreign_files(folder: Path, names: Iterable[str]) -> None:
    """Refuse a folder that has any of ``names``, which are about to be written and are not known to be ours."""
    if present := [name for name in names if (folder / name).exists() or (folder / name).is_symlink()]:
        raise InputError(
            f"The results would replace {listing(present)} in {folder}, which no earlier run of this kind wrote. "
            "Choose another folder, or move what is there."
        )
