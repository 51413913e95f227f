from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from automl_imb import InputError, load
from automl_imb.schema.labels import find_classes, typed_labels
from tests.support import QUICK, blobs, quick


@pytest.mark.parametrize(
    ("cells", "labels", "codes"),
    [
        (["1.0", "-1", " 1", "", "NA"], [-1, 1], [1, 0, 1, -1, -1]),
        (["01", "1", "2"], ["01", "1", "2"], [0, 1, 2]),
        (["007", "010", "NA"], ["007", "010"], [0, 1, -1]),
        (["1,000", "2,000", "1E2"], ["1,000", "1E2", "2,000"], [0, 2, 1]),
        (["1.00e+00", "0,0"], [0, 1], [1, 0]),
        (["+1", "-1"], ["+1", "-1"], [0, 1]),
        (["TRUE", "FALSE", "NA"], ["FALSE", "TRUE"], [1, 0, -1]),
        (["yes", "no", "N/A", "Yes", "yes"], ["no", "yes"], [1, 0, -1, 1, 1]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"], [0, 1, 2]),
        (["None", "NA", "none ", "None", None, "?"], ["NA", "None"], [1, 0, 1, 1, -1, -1]),
        (["yes", "no", "Y", "N", "yes", "no"], ["no", "yes"], [1, 0, 1, 0, 1, 0]),
        (["+", "-"], ["+", "-"], [0, 1]),
        ([True, False, None], [False, True], [1, 0, -1]),
        ([1, 2.0, None], [1, 2], [0, 1, -1]),
    ],
)
def test_labels_are_kept_as_written(cells, labels, codes):
    classes, found = find_classes(typed_labels(pd.Series(cells)), None, [])
    assert (classes.labels.tolist(), found.tolist()) == (labels, codes)


def test_merged_spellings_and_a_class_that_could_mean_no_label_are_reported():
    notes = []
    find_classes(["fraud", "Fraud", "fraud", "ok", "NA"], None, notes)
    assert notes[0] == "Took 'fraud', 'Fraud' to be one class."
    assert notes[1].startswith("Took 'NA' to be a class.")


def test_later_labels_match_across_types_and_a_new_one_is_refused():
    classes = find_classes(["TRUE", "FALSE"], True, [])[0]
    assert classes.positive == 1
    assert classes.encode(pd.Series([True, 0, "true", None], dtype=object)).tolist() == [1, 0, 1, -1]
    assert find_classes(["007", "010"], None, [])[0].encode([10, 7]).tolist() == [1, 0]
    with pytest.raises(InputError, match="no class '2'"):
        classes.encode([1, 2])


def test_bands_from_cut_are_classes():
    X = blobs(gap=0)[0]
    y = pd.Series(pd.cut(X[:, 0] + X[:, 1], [-9, 1.5, 9, 99]))
    quick().fit(X, y).save("model.zip")
    model = load("model.zip")
    assert model.pos_label_ == "(1.5, 9.0]"
    assert np.mean(model.predict(X) == y.astype(str)) > 0.85
    assert model.score(X, y) > 0.9


def test_the_command_answers_in_the_files_labels(command):
    X, y = blobs(gap=4)
    pd.DataFrame(X).add_prefix("v").assign(y=np.where(y, "007", "07")).to_csv("a.csv", index=False)
    assert command("fit", "a.csv", "--target", "y", "--out", "run", "--no-tracking", *QUICK).status == 0
    command("predict", "run", "a.csv", "--out", "out.csv")
    assert Path("out.csv").read_text().startswith("prediction,probability_007,probability_07\n")
    assert np.mean(pd.read_csv("out.csv", dtype=str)["prediction"] == np.where(y, "007", "07")) > 0.9
