"""A real scheduler and two real workers, on loopback."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from automl_imb import ClassifierSpec, Float, InputError, SearchError
from automl_imb.execution.cluster import Cluster
from tests.support import blobs, free_port, install_plugin, quick

SETTINGS = {"classifiers": ["logistic", "rbf_svm"], "samplers": ["none", "range"], "max_trials": 6, "outer_cv": 4}


@pytest.fixture
def dask(tmp_path):
    """Starts a process of Dask's, and ends them all afterwards."""
    processes = []

    def start(*arguments):
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        options = {"cwd": tmp_path / "dask", "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        processes.append(subprocess.Popen([sys.executable, "-m", "dask", *arguments, *loopback], **options))
        return processes[-1]

    (tmp_path / "dask").mkdir()
    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def empty(dask):
    """The client of a scheduler with no workers yet."""
    dask("scheduler", "--port", str(port := free_port()))
    with Client(f"tcp://127.0.0.1:{port}", timeout=90, set_as_default=False) as client:
        yield client


@pytest.fixture
def hire(dask, empty):
    return lambda name: dask("worker", empty.scheduler.address, "--nthreads", "1", "--no-nanny", "--name", name)


@pytest.fixture
def client(empty, hire):
    hire("w1")
    hire("w2")
    empty.wait_for_workers(2, timeout=90)
    return empty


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
        patch.setattr("automl_imb.scheduling.budget.UNTIMED_LIMIT", 2)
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


@pytest.mark.filterwarnings("error:Sending large graph")
def test_the_data_outlives_every_worker_that_held_it(empty, hire, monkeypatch):
    numbers = np.arange(2_000_000)

    class LookUp:
        def needs(self, task):
            return None

        def prepare(self, task):
            pass

        def __call__(self, task):
            return numbers[task.split]

    def answer(split):
        cluster.submit(SimpleNamespace(split=split), 60)
        while not (ended := cluster.collect(0.2)):
            pass
        return ended[0][1]

    first = hire("first")
    empty.wait_for_workers(1, timeout=90)
    with closing(Cluster(empty, "automl_imb.execution.worker")) as cluster:
        cluster.start(LookUp())
        assert answer(5) == 5
        first.kill()
        second = hire("second")
        assert answer(1_999_999) == 1_999_999

        second.kill()
        monkeypatch.setattr("automl_imb.execution.cluster.PATIENCE_SECONDS", 0.5)
        assert "has had no workers" in answer(7).cause


def test_something_that_is_no_cluster_is_refused():
    with pytest.raises(InputError, match="must be a Dask client"):
        quick(executor=3).fit(*blobs())
