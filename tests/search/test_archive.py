"""Which trials an ensemble is chosen from."""

import numpy as np

from automl_imb.evaluation.candidate import Candidate, Recipe
from automl_imb.metrics.predictions import Predictions
from automl_imb.search.archive import Archive
from automl_imb.search.trial import Trial


def shortlisted(losses):
    """The classifiers on the shortlist, given each trial's classifier and loss, where rare rows are many."""
    y = np.arange(4000) % 4 == 0
    truth = Predictions(y.astype(int), np.empty((0, 2)), np.ones(len(y)), 1)
    trials = [
        Trial(Candidate(Recipe("none", "none", name), {"point": number}), "none", "start", number, loss=loss)
        for number, (name, loss) in enumerate(losses)
    ]
    return [trial.candidate.recipe.classifier for trial in Archive(truth, None, False, tuple(trials)).shortlist]


def test_many_tuned_copies_do_not_crowd_out_a_weaker_kind_of_model():
    copies = [(f"booster {kind}", 1000 + copy) for kind in range(8) for copy in range(10)]
    names = shortlisted([*copies, ("linear", 1300), ("neighbours", 1400), ("hopeless", 2500)])
    assert len(names) == 32
    assert {"linear", "neighbours"} <= set(names)
    assert "hopeless" not in names
