import math
import time

import pytest

from automl_imb.execution.local import DEPTH, QUEUED_SECONDS, LocalWorkers


def sleeping():
    class Sleeper:
        def needs(self, task):
            return None

        def prepare(self, task):
            pass

        def __call__(self, task):
            time.sleep(task[1])
            return task[0]

    return Sleeper()


@pytest.fixture
def workers():
    workers = LocalWorkers(1, "automl_imb.execution.worker")
    workers.start(sleeping())
    yield workers
    workers.close()


def results(workers, count):
    ended = []
    while len(ended) < count:
        ended += workers.collect(1)
    return [result for _, result in ended]


@pytest.mark.parametrize(("expected", "depth"), [(math.inf, DEPTH), (QUEUED_SECONDS / 6.5, 7)])
def test_quick_tasks_queue_deeper_and_end_in_order(workers, expected, depth):
    count = 0
    while workers.has_room():
        workers.submit((count, 0), 60, expected)
        count += 1
    assert results(workers, count) == list(range(depth))


def test_the_tasks_behind_one_that_hangs_come_back_unharmed(workers):
    for number, seconds in enumerate([600, 0, 0, 0]):
        workers.submit((number, seconds), 0.1, 0.001)
    hung, *others = results(workers, 4)
    assert "stopped" in hung.cause
    assert others == [None] * 3
