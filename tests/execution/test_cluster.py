"""A real scheduler and two real workers, on loopback."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from automl_imb import ClassifierSpec, Float, InputError, SearchError
from tests.support import blobs, free_port, install_plugin, quick

SETTINGS = {"classifiers": ["logistic", "rbf_svm"], "samplers": ["none", "range"], "max_trials": 6, "outer_cv": 4}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", str(port), *shared]]
    commands += [["worker", address, "--nthreads", "1", "--no-nanny", "--name", name, *shared] for name in ("w1", "w2")]
    options = {"cwd": tmp_path_factory.mktemp("dask"), "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    processes = [subprocess.Popen([sys.executable, "-m", "dask", *each], **options) for each in commands]
    try:
        with Client(address, timeout=90, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
            yield client
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_is_as_good_as_local_workers_whatever_goes_wrong(client, tmp_path, monkeypatch):
    """One test, since a cluster takes seconds to start and its last part takes a worker away."""
    X, y = blobs()
    local, remote = quick(**SETTINGS).fit(X, y), clone(quick(**SETTINGS, executor=client)).fit(X, y)
    pd.testing.assert_frame_equal(remote.estimate_, local.estimate_)
    np.testing.assert_array_equal(remote.predict_proba(X), local.predict_proba(X))

    class Hangs(LogisticRegression):
        def fit(self, X, y):
            time.sleep(1000)

    with monkeypatch.context() as patch:
        patch.setattr("automl_imb.search.budget.UNTIMED_LIMIT", 2)
        specs = [ClassifierSpec("hangs", Hangs), "logistic"]
        model = quick(classifiers=specs, max_trials=2, outer_cv=None, executor=client.scheduler.address).fit(X, y)
    assert model.leaderboard_["status"].tolist() == ["complete", "failed"]
    assert "stopped after 2 s" in model.leaderboard_.loc[1, "cause"]

    monkeypatch.syspath_prepend(tmp_path)
    source = "from sklearn.svm import SVC\nclass Only(SVC): pass"
    install_plugin(tmp_path, "only_here", source)
    with pytest.raises(SearchError, match=r"a worker lacks the classifier 'only'.*\(on w[12]\)"):
        quick(classifiers=[ClassifierSpec("only", __import__("only_here").Only)], executor=client).fit(X, y)

    marker = str(tmp_path / "killed")

    class KillsItsHost(LogisticRegression):
        def fit(self, X, y):
            if self.C != 1 and "worker" in (host := psutil.Process().parent()).cmdline():
                try:
                    Path(marker).mkdir()
                    os.kill(host.pid, signal.SIGKILL)
                except FileExistsError:
                    pass
            return super().fit(X, y)

    specs = [ClassifierSpec("killer", KillsItsHost, {"C": Float(0.1, 10, log=True)})]
    remote = quick(classifiers=specs, max_trials=5, executor=client).fit(X, y)
    assert len(client.nthreads()) == 1
    pd.testing.assert_frame_equal(remote.estimate_, quick(classifiers=specs, max_trials=5).fit(X, y).estimate_)


def test_something_that_is_no_cluster_is_refused():
    with pytest.raises(InputError, match="must be a Dask client"):
        quick(executor=3).fit(*blobs())
