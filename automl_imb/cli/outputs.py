"""The folder that `fit` writes."""

import hashlib
import shlex
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from automl_imb.atomic import write_text
from automl_imb.cli.config import write_settings
from automl_imb.cli.protected import FILES, check_run_folder
from automl_imb.errors import InputError, ModelFileError
from automl_imb.estimator import AutoImbClassifier
from automl_imb.model.file import to_json
from automl_imb.reading.overwriting import keep_earlier
from automl_imb.reading.parts import data_files
from automl_imb.reading.writing import save_csv
from automl_imb.report.terminal import format_fields, format_run
from automl_imb.scheduling.run_folder import lock_folder
from automl_imb.tracking.store import DEFAULT_STORE

# Options that a rerun may change and still go on with the same search.
FREE = (
    "data",
    "time_budget",
    "max_trials",
    "n_jobs",
    "json",
    "no_tracking",
    "prevalence",
    "config",
    "scheduler",
    "test",
)
LATER = ("type", "features", "entity", "label_delay", "monotone", "portable")


def choose_folder(args: Namespace) -> Path:
    """--out, or else a folder that is the same whenever the data and the search are."""
    if args.out:
        folder = Path(args.out)
    else:
        options = {name: value for name, value in vars(args).items() if name not in FREE}
        # Folders that were named before there were these options keep their names.
        options = {name: value for name, value in options.items() if value is not None or name not in LATER}
        name = Path(args.data).name or Path(args.data).resolve().name
        folder = default_folder(name.split(".")[0], [args.data], options)
    check_run_folder(folder, args.data, args.test)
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


def write_results(model: AutoImbClassifier, folder: Path, args: Namespace | None) -> dict[str, Any]:
    """Write `FILES`, and return the summary. Results that were there move to a folder of their own.

    ``args`` are those of the search, if there was one.
    """
    summary = model.summary() | {"out": str(folder)}
    try:
        if earlier := keep_earlier(folder, FILES):
            summary["earlier"] = str(earlier)
        model.save(folder / "model.zip")
    except (OSError, ModelFileError) as error:
        if not isinstance(error, OSError) and not isinstance(error.__cause__, OSError):
            raise
        model.save(spare := Path(tempfile.mkdtemp(prefix="automl-imb-"), "model.zip"))
        raise ModelFileError(f"{str(error).rstrip('.')}. The model is in {spare} instead.") from error
    write_text(folder / "summary.json", to_json(summary))
    save_csv(model.leaderboard_, folder / "leaderboard.csv")
    if args:
        write_settings(args, folder / "settings.toml")
    model.report(folder / "report.html")
    return summary


def show_results(model: AutoImbClassifier, summary: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(to_json(summary))
        return
    folder, earlier, logged = Path(summary["out"]), summary.get("earlier"), summary["mlflow"]
    fields = [
        ("Saved", f"{folder}: {', '.join(name for name in FILES if (folder / name).exists())}"),
        ("Earlier", earlier and f"The model that was there is now in {earlier}"),
        ("MLflow", logged and f"run {logged['run_id']}; browse it with: automl-imb ui"),
    ]
    print(f"{format_run(model.model_)}\n\n{format_fields(fields)}")
    print(f"{'Next':<12}automl-imb predict {shlex.quote(str(folder / 'model.zip'))} NEW_DATA")
