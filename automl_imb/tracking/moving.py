"""Lets a store of ours move with its folder. MLflow keeps every artifact's absolute path in the database."""

from pathlib import Path

from sqlalchemy import Connection, text

from automl_imb.tracking.store import local_path, scheme_of

ARTIFACTS = "mlflow-artifacts"
# Where MLflow puts the artifacts of an experiment that the user creates, under the working directory.
USER_ARTIFACTS = "mlruns"
# On the default experiment of each store that we create.
OWNER_TAG = "automl_imb.created_store"
# Tables, their columns that hold a path, and the rows in which they do.
PATH_COLUMNS = (
    ("experiments", "artifact_location", "TRUE"),
    ("runs", "artifact_uri", "TRUE"),
    ("logged_models", "artifact_location", "TRUE"),
    ("model_versions", "source", "TRUE"),
    ("model_versions", "storage_location", "TRUE"),
    ("trace_tags", "value", "key = 'mlflow.artifactLocation'"),
)


def follow_folder(database: Connection, folder: Path) -> None:
    """If this SQLite store is ours and was made elsewhere than ``folder``, point its paths at the moved files."""
    former = _recorded_folder(database)
    if former is None or former == folder:
        return
    moves = {former: folder, former.parent / USER_ARTIFACTS: folder.parent / USER_ARTIFACTS}
    for table, column, condition in PATH_COLUMNS:
        rows = database.execute(text(f"SELECT rowid, {column} FROM {table} WHERE {condition}")).all()
        for row, location in rows:
            if (old := local_path(location or "")) is None or (new := _moved(old, moves)) is None:
                continue
            is_for_later_runs = table == "experiments" and old.is_relative_to(former / ARTIFACTS)
            # Files that stayed behind are still read where they are.
            if is_for_later_runs or new.exists() or not old.exists():
                values = {"row": row, "new": new.as_uri() if scheme_of(location) else str(new)}
                database.execute(text(f"UPDATE {table} SET {column} = :new WHERE rowid = :row"), values)


def is_left_behind(location: str, database: Path) -> bool:
    """Whether an experiment's artifacts belong to a folder from which its database has been moved or copied."""
    if (path := local_path(location)) is None:
        return False
    for root in (path, path.parent):
        if root.name in (ARTIFACTS, USER_ARTIFACTS) and root.parent.resolve() != database.parent:
            is_copied = root.name == ARTIFACTS and (root.parent / database.name).exists()
            return is_copied or not root.parent.exists()
    return False


def _recorded_folder(database: Connection) -> Path | None:
    """Where the store takes itself to be, or nothing if we did not create it."""
    first_two = text("SELECT artifact_location FROM experiments ORDER BY experiment_id LIMIT 2")
    default, *following = database.scalars(first_two).all() or [""]
    root = (default or "").removesuffix("/0")
    if not root.endswith(f"/{ARTIFACTS}") or (path := local_path(root)) is None:
        return None
    tagged = database.scalar(text("SELECT count(*) FROM experiment_tags WHERE key = :key"), {"key": OWNER_TAG})
    # Version 0.1.0 set no tag. Its experiment lies at the root itself, where MLflow never puts one.
    return path.parent if tagged or following == [root] else None


def _moved(path: Path, moves: dict[Path, Path]) -> Path | None:
    for old, new in moves.items():
        if path.is_relative_to(old):
            return new / path.relative_to(old)
    return None
