"""Keeps results from replacing files that the user did not ask to have replaced."""

import itertools
import shutil
import tempfile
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


def keep_earlier(folder: Path, names: Iterable[str]) -> Path | None:
    """Copy the results that are about to be replaced to a numbered folder, and return that if there were any."""
    present = [name for name in names if (folder / name).exists()]
    if not present:
        return None
    earlier = next(path for number in itertools.count(1) if not (path := folder / f"earlier-{number}").exists())
    # Copied, so that the folder holds whole results at every moment.
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as partial:
        copies = Path(partial, "copies")
        copies.mkdir()
        for name in present:
            shutil.copy2(folder / name, copies)
        return copies.rename(earlier)
