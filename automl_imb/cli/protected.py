"""Which files belong to a run, and so what `fit` and `predict` may not write over."""

import json
import zipfile
from argparse import Namespace
from pathlib import Path

from automl_imb.cli.inputs import model_file
from automl_imb.errors import InputError
from automl_imb.reading.overwriting import is_among, refuse_foreign_files, refuse_inputs
from automl_imb.tracking.store import DEFAULT_STORE

FILES = ("model.zip", "report.html", "leaderboard.csv", "summary.json", "settings.toml")
# What a run keeps beside its results: the trials with SQLite's own files, and the locks.
WORKING_FILES = ("trials.db", "trials.db-wal", "trials.db-shm", ".trials.lock", ".results.lock")
SUMMARY_KEYS = {"out", "metric", "settings"}


def check_run_folder(folder: Path, *data: str | Path | None) -> None:
    """Refuse a folder where the results would replace the data, or a file that no earlier run wrote."""
    refuse_inputs([folder / name for name in (*FILES, *WORKING_FILES)], [Path(each) for each in data if each])
    if _holds_results(folder):
        refuse_foreign_files(folder, [name for name in FILES if (folder / name).is_symlink()])
    else:
        refuse_foreign_files(folder, [name for name in FILES if name != "model.zip" or not _is_model(folder / name)])


def checked_output(args: Namespace, option: str) -> Path | None:
    """The file that an option names for a command's results, if any. It must spare all the command's inputs."""
    if not (out := getattr(args, option)):
        return None
    for data in (getattr(args, name, None) for name in ("data", "history", "training")):
        if data:
            _check_output_file(Path(out), model_file(args.model), Path(data), f"--{option}")
    return Path(out)


def _check_output_file(out: Path, model: Path, data: Path, option: str) -> None:
    """Refuse a file for answers that is an input, belongs to a run, or cannot be made."""
    refuse_inputs([out], [model, data])
    target = out.resolve()
    if data.is_dir() and data.resolve() in target.parents:
        raise InputError(f"{option} names a file inside {data}, where it would become part of the data. Name another.")
    folders = [each for each in (model.parent, model.resolve().parent, target.parent) if _holds_results(each)]
    kept = [folder / name for folder in folders for name in (*FILES, *WORKING_FILES)]
    if is_among(out, [*kept, DEFAULT_STORE]) or _is_model(target):
        raise InputError(f"{option} would overwrite {out}, which belongs to a run. Name another file.")
    if out.is_dir() or not (out.exists() or target.parent.is_dir()):
        raise InputError(f"{option} must name a file in a folder that exists, not {out}.")


def _holds_results(folder: Path) -> bool:
    """Whether `write_results` has been at work here, so that `FILES` are its own."""
    if (folder / "trials.db").is_file() and _is_model(folder / "model.zip"):
        return True
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
    except OSError, ValueError:
        return False
    return isinstance(summary, dict) and summary.keys() >= SUMMARY_KEYS


def _is_model(file: Path) -> bool:
    if not file.is_file() or file.is_symlink():
        return False
    try:
        with zipfile.ZipFile(file) as archive:
            return {"manifest.json", "run.json"} <= set(archive.namelist())
    except OSError, zipfile.BadZipFile:
        return False
