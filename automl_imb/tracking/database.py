"""Looks at a database before MLflow opens it, since MLflow adds its tables to any database and migrates an old one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mlflow
import mlflow.store.db_migrations
import sqlalchemy
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock
from mlflow.entities import ExperimentTag
from mlflow.store.db.base_sql_model import Base
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

from automl_imb.atomic import replacing
from automl_imb.errors import describe
from automl_imb.tracking.moving import ARTIFACTS, OWNER_TAG, follow_folder
from automl_imb.tracking.store import DATABASES, StoreError, scheme_of, sqlite_uri, without_credentials

# Every version of MLflow has had these.
CORE_TABLES = {"experiments", "runs", "metrics", "params"}
# Long enough for another run to create the store on a busy machine.
CREATION_SECONDS = 30


def database_file(uri: str) -> Path | None:
    """The file of an SQLite store."""
    if scheme_of(uri) != "sqlite":
        return None
    try:
        url = sqlalchemy.make_url(uri)
    except sqlalchemy.exc.ArgumentError as error:
        raise StoreError(f"{uri} is not a database's address. Write it as sqlite:///PATH.") from error
    if not url.database or url.database == ":memory:":
        raise StoreError(f"{uri} names no file, so its runs would be lost. Write it as sqlite:///PATH.")
    return Path(url.database.removeprefix("file:") if "uri" in url.query else url.database).resolve()


def prepare_store(uri: str) -> None:
    """Make a store safe to log to: create it if there is none, and refuse one that MLflow would alter."""
    if (file := database_file(uri)) and _is_blank(file):
        _create(file)
    if holds_store(uri):
        follow_store(uri)


def follow_store(uri: str) -> None:
    """Mend the paths in a store of ours that has moved."""
    if file := database_file(uri):
        with _connection(uri) as connection:
            follow_folder(connection, file.parent)


def holds_store(uri: str) -> bool:
    """Whether there is a store at ``uri``. Raises if there is something that MLflow could open only by altering it."""
    if scheme_of(uri) not in DATABASES:
        return True
    if (file := database_file(uri)) and file.is_dir():
        raise StoreError(f"{file} is a folder, not an MLflow database. Name the database's file.")
    if file and _is_blank(file):
        return False
    with _connection(uri) as connection:
        inspector = sqlalchemy.inspect(connection)
        tables = {*inspector.get_table_names(), *inspector.get_view_names()}
        revisions = MigrationContext.configure(connection).get_current_heads()
    if not tables:
        return False
    place = without_credentials(uri, uri)
    if not tables >= CORE_TABLES or not revisions:
        raise StoreError(f"{place} holds other data than MLflow's, and was left as it is. Name another store.")
    migrations = ScriptDirectory(str(Path(mlflow.store.db_migrations.__file__).parent))
    if not set(revisions) <= {each.revision for each in migrations.walk_revisions()}:
        raise StoreError(
            f"{place} was made by a newer MLflow than {mlflow.__version__}, and was left as it is. "
            "Upgrade MLflow here, or name another store."
        )
    if set(revisions) != set(migrations.get_heads()) or not tables >= set(Base.metadata.tables):
        raise StoreError(
            f"{place} was made by an older MLflow than {mlflow.__version__}, and was left as it is. "
            "Name another store, or the server in front of this one. Or back it up and run `mlflow db upgrade` on it, "
            "after which the older MLflow cannot open it."
        )
    return True


def _is_blank(file: Path) -> bool:
    return not file.exists() or (file.is_file() and not file.stat().st_size)


def _create(file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    # Two runs that create the tables at once would leave neither's.
    with FileLock(file.with_name(f".{file.name}.lock"), timeout=CREATION_SECONDS):
        if not _is_blank(file):
            return
        # The tables are made under another name: a kill halfway through would leave a store that never opens.
        with replacing(file) as partial:
            store = SqlAlchemyStore(sqlite_uri(partial), (file.parent / ARTIFACTS).as_uri())
            store.set_experiment_tag(store.DEFAULT_EXPERIMENT_ID, ExperimentTag(OWNER_TAG, "true"))
            store.engine.dispose()


@contextmanager
def _connection(uri: str) -> Iterator[sqlalchemy.Connection]:
    """One transaction, on a connection of our own. MLflow's would retry a bad database for minutes."""
    try:
        with sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool).begin() as connection:
            yield connection
    except (sqlalchemy.exc.SQLAlchemyError, ImportError, ValueError) as error:
        cause = describe(getattr(error, "orig", None) or error)
        message = f"{uri} cannot be opened as a database ({cause}). Mend that, or name another store."
        raise StoreError(without_credentials(message, uri)) from error
