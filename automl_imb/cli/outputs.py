"""The folder that `fit` writes, and what no command may write over."""

import hashlib
import itertools
import json
import shutil
import tempfile
import zipfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from automl_imb.atomic import write_text
from automl_imb.cli.config import write_settings
from automl_imb.errors import InputError, ModelFileError
from automl_imb.estimator import AutoImbClassifier
from automl_imb.model.file import to_json
from automl_imb.reading.overwriting import is_among, refuse_foreign_files, refuse_inputs
from automl_imb.reading.parts import data_files
from automl_imb.reading.writing import save_csv
from automl_imb.search.journal import lock_folder
from automl_imb.tracking.store import DEFAULT_STORE

FILES = ("model.zip", "report.html", "leaderboard.csv", "summary.json", "settings.toml")
# What a run keeps beside its results: the trials with SQLite's own files, and the locks.
WORKING_FILES = ("trials.db", "trials.db-wal", "trials.db-shm", ".trials.lock", ".results.lock")
SUMMARY_KEYS = {"out", "metric", "settings"}
# Options that a rerun may change and still go on with the same search.
FREE = ("data", "time_budget", "max_trials", "n_jobs", "json", "no_tracking", "prevalence", "config", "scheduler")


def choose_folder(args: Namespace) -> Path:
    """--out, or else a folder that is the same whenever the data and the search are."""
    if args.out:
        folder = Path(args.out)
    else:
        options = {name: value for name, value in vars(args).items() if name not in FREE}
        name = Path(args.data).name or Path(args.data).resolve().name
        folder = default_folder(name.split(".")[0], [args.data], options)
    refuse_inputs([folder / name for name in (*FILES, *WORKING_FILES)], [Path(args.data)])
    if _holds_results(folder):
        refuse_foreign_files(folder, [name for name in FILES if (folder / name).is_symlink()])
    else:
        refuse_foreign_files(folder, [name for name in FILES if name != "model.zip" or not _is_model(folder / name)])
    return folder


def default_folder(name: str, tables: list[str], options: dict[str, Any]) -> Path:
    digest = hashlib.sha256(repr(sorted(options.items())).encode())
    for table in map(Path, tables):
        for file in data_files(table):
            if file != table:  # A part's path can hold values.
                digest.update(bytes(file.relative_to(table)))
            with file.open("rb") as data:
                digest.update(hashlib.file_digest(data, "sha256").digest())
    return DEFAULT_STORE.parent / f"{name}-{digest.hexdigest()[:6]}"


def check_output_file(out: Path, model: Path, data: Path) -> None:
    """Refuse a file for answers that is an input, belongs to a run, or cannot be made."""
    refuse_inputs([out], [model, data])
    target = out.resolve()
    if data.is_dir() and data.resolve() in target.parents:
        raise InputError(f"--out names a file inside {data}, where it would become part of the data. Name another.")
    folders = [each for each in (model.parent, model.resolve().parent, target.parent) if _holds_results(each)]
    kept = [folder / name for folder in folders for name in (*FILES, *WORKING_FILES)]
    if is_among(out, [*kept, DEFAULT_STORE]) or _is_model(target):
        raise InputError(f"--out would overwrite {out}, which belongs to a run. Name another file.")
    if out.is_dir() or not (out.exists() or target.parent.is_dir()):
        raise InputError(f"--out must name a file in a folder that exists, not {out}.")


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Keep other runs out until the results are written. Bad input leaves no new folder behind."""
    created = [each for each in (folder, *folder.parents) if not each.exists()]
    with ExitStack() as stack:
        stack.enter_context(lock_folder(folder, ".results.lock"))
        try:
            yield
        except InputError:
            if created and [each.name for each in folder.iterdir()] == [".results.lock"]:
                stack.close()
                with suppress(OSError):
                    (folder / ".results.lock").unlink(missing_ok=True)
                    for each in created:
                        each.rmdir()
            raise


def write_results(model: AutoImbClassifier, folder: Path, args: Namespace) -> dict[str, Any]:
    """Write `FILES`, and return the summary. Results that were there move to a folder of their own."""
    summary = model.summary() | {"out": str(folder)}
    try:
        if earlier := _set_aside(folder):
            summary["earlier"] = str(earlier)
        model.save(folder / "model.zip")
    except (OSError, ModelFileError) as error:
        if not isinstance(error, OSError) and not isinstance(error.__cause__, OSError):
            raise
        model.save(spare := Path(tempfile.mkdtemp(prefix="automl-imb-"), "model.zip"))
        raise ModelFileError(f"{str(error).rstrip('.')}. The model is in {spare} instead.") from error
    write_text(folder / "summary.json", to_json(summary))
    save_csv(model.leaderboard_, folder / "leaderboard.csv")
    write_settings(args, folder / "settings.toml")
    model.report(folder / "report.html")
    return summary


def _set_aside(folder: Path) -> Path | None:
    present = [name for name in FILES if (folder / name).exists()]
    if not present:
        return None
    earlier = next(path for number in itertools.count(1) if not (path := folder / f"earlier-{number}").exists())
    # Copied, so that the folder holds a whole model at every moment.
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as partial:
        copies = Path(partial, "copies")
        copies.mkdir()
        for name in present:
            shutil.copy2(folder / name, copies)
        return copies.rename(earlier)


def _holds_results(folder: Path) -> bool:
    """Whether `write_results` has been at work here, so that `FILES` are its own."""
    if (folder / "trials.db").is_file() and _is_model(folder / "model.zip"):
        return True
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
    except (OSError, ValueError):
        return False
    return isinstance(summary, dict) and summary.keys() >= SUMMARY_KEYS


def _is_model(file: Path) -> bool:
    if not file.is_file() or file.is_symlink():
        return False
    try:
        with zipfile.ZipFile(file) as archive:
            return {"manifest.json", "run.json"} <= set(archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False
