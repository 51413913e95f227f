"""Limits on memory: those of control groups, from folders laid out as the kernel does, and those of `ulimit`."""

import sys
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from automl_imb.execution import memory
from automl_imb.execution.local import LocalWorkers
from tests.support import QUICK, YEAST, start

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has these limits.")

MB = 1 << 20
HOST = 64_000 * MB
FIT = ["fit", YEAST, "--target", "target", "--no-tracking", "--outer-cv", "0", *QUICK]
SCRIPT = """
import automl_imb

try:
    model = automl_imb.AutoImbClassifier(classifiers=["knn"], max_trials=1, outer_cv=None, n_jobs=1)
    rows = [[row % 7, row % 11] for row in range(300)]
    print("Predicted", len(model.fit(rows, [row % 5 == 0 for row in range(300)]).predict(rows * 40)))
except automl_imb.InputError as error:
    print(error)
"""


def version_1(limit, usage=0, cached=0):
    statistics = f"total_rss 1\ntotal_inactive_file {cached * MB}\ntotal_active_file 0\n"
    return {"memory.limit_in_bytes": limit * MB, "memory.usage_in_bytes": usage * MB, "memory.stat": statistics}


def version_2(limit, usage=0, cached=0):
    statistics = f"anon 1\ninactive_file 0\nactive_file {cached * MB}\n"
    return {"memory.max": limit * MB if limit else "max", "memory.current": usage * MB, "memory.stat": statistics}


@pytest.fixture
def confine(tmp_path, monkeypatch):
    def lay_out(membership, root, groups):
        system = "cgroup2 cgroup2 rw" if membership.startswith("0::") else "cgroup cgroup rw,memory"
        Path("cgroup").write_text(f"3:cpu,cpuacct:/other\n{membership}\n")
        Path("mountinfo").write_text(
            f"20 1 8:1 / / rw - ext4 /dev/sda1 rw\n40 36 0:36 {root} {tmp_path}/groups rw shared:4 - {system}\n"
        )
        for group, files in groups.items():
            Path("groups", group).mkdir(parents=True, exist_ok=True)
            for name, content in files.items():
                Path("groups", group, name).write_text(f"{content}".rstrip() + "\n")

    monkeypatch.setattr(memory, "OWN_PROCESS", tmp_path)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=HOST))
    return lay_out


@pytest.mark.parametrize(
    ("membership", "root", "groups", "expected"),
    [
        ("0::/", "/", {"": version_2(2000, 500)}, 1500),
        ("0::/", "/", {"": version_2(2000, 1900, cached=1500)}, 1600),
        ("0::/pod/app", "/", {"pod": version_2(1000, 700), "pod/app": version_2(None, 100)}, 300),
        ("0::/pod/app", "/", {"pod": version_2(9000, 700), "pod/app": version_2(500, 100)}, 400),
        ("0::/app", "/", {"app": version_2(None, 100) | {"memory.high": 800 * MB}}, 700),
        ("0::/app", "/", {"app": version_2(None, 100)}, 64_000),
        ("0::/", "/", {"": {"memory.max": 900 * MB}}, 900),
        ("4:memory:/docker/abc", "/docker/abc", {"": version_1(2000, 900, cached=400)}, 1500),
        ("4:memory:/job/step", "/", {"job": version_1(3000, 1000), "job/step": version_1(2**43 - 1)}, 2000),
        ("4:memory:/elsewhere", "/docker/abc", {"": version_1(700, 800)}, 0),
    ],
)
def test_the_free_memory_is_the_least_that_any_enclosing_group_leaves(confine, membership, root, groups, expected):
    confine(membership, root, groups)
    assert memory.available_bytes() == expected * MB


def test_a_worker_is_stopped_at_its_containers_limit(confine):
    class Eater:
        def needs(self, task):
            return None

        def prepare(self, task):
            pass

        def __call__(self, task):
            eaten = b"x" * (400 * MB)
            time.sleep(20)
            return len(eaten)

    confine("0::/", "/", {"": version_2(1000, 700)})
    workers = LocalWorkers(1, "automl_imb.execution.worker")
    try:
        workers.start(Eater())
        workers.submit("eat", 60)
        while not (ended := workers.collect(1)):
            pass
    finally:
        workers.close()
    assert "GB of memory" in ended[0][1].cause


def limited(option, megabytes, *arguments):
    """The status and all the output of a process under `ulimit`. One that spins is killed."""
    import resource

    kind = {"-v": resource.RLIMIT_AS, "-d": resource.RLIMIT_DATA}[option]
    process = start(*arguments, cwd=".", preexec_fn=partial(resource.setrlimit, kind, (megabytes * MB,) * 2))
    try:
        output = "".join(process.communicate(timeout=120))
    finally:
        process.kill()
    return process.returncode, output


@pytest.mark.parametrize(("option", "megabytes"), [("-v", 500), ("-v", 800), ("-d", 200), ("-d", 400)])
def test_too_low_a_ulimit_is_named_by_the_command_and_by_python(option, megabytes):
    message = f"not enough memory: `ulimit {option}` holds this process to {megabytes} MB"
    status, output = limited(option, megabytes, *FIT)
    assert (status, message in output, output.count("\n")) == (2, True, 1), output
    (script := Path("script.py")).write_text(SCRIPT)
    status, output = limited(option, megabytes, script)
    assert (status, message in output) == (0, True), output


def test_a_ulimit_with_enough_room_gives_a_model():
    status, output = limited("-v", 1100, *FIT, "--out", "run")
    assert (status, Path("run/model.zip").exists()) == (0, True), output
    (script := Path("script.py")).write_text(SCRIPT)
    assert limited("-v", 16_000, script) == (0, "Predicted 12000\n")
