from types import SimpleNamespace

import numpy as np
from automl_imb.search.budget import Budget

from automl_imb.evaluation.candidate import Candidate, Fit, Recipe
from automl_imb.scheduling.dispatcher import Dispatcher
from automl_imb.scheduling.run_folder import Journal


def test_a_candidate_that_proves_too_slow_to_end_in_time_is_dropped_and_the_others_stay():
    budget = Budget(10, 0, workers=1, fits=5, modelled=lambda _: 0.1)
    no_faults = SimpleNamespace(fault=lambda _: None)
    dispatcher = Dispatcher(SimpleNamespace(), budget, Journal(None, []), (), has_rivals=True, check=no_faults)
    quick, slow = (Candidate(Recipe("none", "none", name), {}) for name in ("quick", "slow"))
    for candidate in (quick, slow):
        dispatcher.request(candidate, range(5))
    dispatcher.shed(2)
    assert len(dispatcher.queue) == 10

    dispatcher.record(dispatcher.queue.pop(), Fit(np.zeros((1, 1)), 0.5, (), ()))
    dispatcher.shed(2)
    assert [task.candidate for task in dispatcher.queue] == [quick] * 5
    assert dispatcher.backlog == 0.5
