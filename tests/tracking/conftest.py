import os

import mlflow
import pytest
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """The bytes of a store that MLflow itself made, which are quicker to copy than to make."""
    folder = tmp_path_factory.mktemp("empty")
    SqlAlchemyStore(f"sqlite:///{folder}/mlflow.db", str(folder / "mlruns")).engine.dispose()
    return (folder / "mlflow.db").read_bytes()


@pytest.fixture(autouse=True)
def _restore_mlflow(monkeypatch):
    """Undo what a test sets in the role of the user."""
    monkeypatch.setattr("mlflow.tracking.fluent._active_experiment_id", None)
    yield
    mlflow.set_tracking_uri(None)
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_ID"):
        os.environ.pop(name, None)
