import os
from types import SimpleNamespace

import pytest

from automl_imb.cli import main
from automl_imb.export import runtime
from automl_imb.tracking.store import OFFLINE
from tests.support import payments, quick

os.environ.update(OFFLINE | runtime.OFFLINE)
os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(capsys):
    """Runs the command in this process."""

    def run(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def fitted():
    """A small ensemble on the payments table. Tests must not change it."""
    return quick(classifiers=["logistic", "linear_discriminant", "aswboost"], max_trials=3).fit(*payments())
