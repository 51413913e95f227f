import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from automl_imb import ClassifierSpec, InputError, compare
from automl_imb.comparison.output import findings, score_table
from tests.support import ROOT, blobs, start

TABLES = {f"set_{seed}": blobs(150, 0.2, 2.5, seed=seed) for seed in range(4)}
CHANCE = ClassifierSpec("chance", DummyClassifier)
QUICK = {"folds": 3, "max_trials": 1, "inner_cv": 2, "n_jobs": 2}


class CrashesOnWide(LogisticRegression):
    def fit(self, X, y):
        return os._exit(1) if X.shape[1] > 4 else super().fit(X, y)


def test_earlier_results_are_kept_when_another_comparison_takes_the_folder():
    for metric in ("f1", "mcc"):
        compare({"blobs": blobs()}, ["logistic", CHANCE], folds=2, max_trials=1, n_jobs=1, out="out", metric=metric)
        Path("out/table.tex").write_text(metric)
    assert Path("out/earlier-1/table.tex").read_text() == "f1"


def test_methods_meet_the_same_folds_and_are_ranked():
    found = compare(TABLES, {"one": "logistic", "same": "none+logistic", "chance": CHANCE}, threshold="native", **QUICK)
    by_fold = found.scores.pivot(index=["data", "fold"], columns="method", values="balanced_accuracy")
    assert by_fold["one"].equals(by_fold["same"])
    assert set(by_fold["chance"]) == {0.5}
    assert found.ranks.to_dict() == {"one": 1.5, "same": 1.5, "chance": 3}
    assert found.means.loc["set_0", "one"] == pytest.approx(by_fold.loc["set_0", "one"].mean())
    assert found.friedman.chi_square == pytest.approx(6)


def test_a_failed_cell_is_shown_and_not_ranked_and_a_loss_ranks_lowest_first():
    tables = {**dict(list(TABLES.items())[:2]), "wide": blobs(150, features=5)}
    found = compare(tables, [CHANCE, ClassifierSpec("fragile", CrashesOnWide)], metric="log_loss", **QUICK)
    assert score_table(found).loc["wide", "fragile"] == "failed"
    assert found.ranks.to_dict() == {"fragile": 1, "chance": 2}
    assert findings(found)[0] == "Not ranked, because a method failed there: wide."
    assert "crashed its worker" in findings(found)[-1]


def test_a_rerun_fits_only_what_is_new_and_one_data_set_gets_a_paired_test():
    one = {"set": TABLES["set_0"]}
    first = compare(one, ["logistic", CHANCE], out="out", **QUICK)
    second = compare(one, ["logistic", CHANCE, "knn"], out="out", repeats=2, **QUICK)
    assert set(first.scores["seconds"]) < set(second.scores["seconds"])
    assert len(list(Path("out/fits").iterdir())) == len(second.scores) == 18
    assert "Corrected paired t-test" in findings(second)[0]
    assert "logistic beats chance" in findings(second)[0]


def test_the_command_writes_tables_a_report_and_a_run(command):
    names = ["a_b.csv", "<i>|c.csv"]
    for name, (X, y) in zip(names, TABLES.values(), strict=False):
        pd.DataFrame(np.column_stack([X, y]), columns=list("abcdy")).to_csv(name, index=False)
    methods = ["--method", "range+linear_svm+annealing", "--method", "adaboost", "auto"]
    result = command("compare", *names, *methods, "--folds", "2", "--max-trials", "2", "--out", "out")
    assert "average rank" in result.out
    assert "Friedman test on 2 data sets" in result.out
    assert "&lt;i&gt;|c" in Path("out/report.html").read_text()
    assert r"| \<i\>\|c |" in Path("out/table.md").read_text()
    assert r"a\_b & 0." in Path("out/table.tex").read_text()
    assert pd.read_csv("out/table.csv").shape == (3, 4)
    client = MlflowClient(f"sqlite:///{Path('automl-runs/mlflow.db').resolve()}")
    runs = client.search_runs([client.get_experiment_by_name("automl-imb").experiment_id])
    assert sum(run.data.metrics.get("average_rank", 0) for run in runs) == 6
    assert "ranks.svg" in [each.path for each in client.list_artifacts(runs[-1].info.run_id)]


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        (["logistic"], "at least two"),
        (["logistic", "smote"], "names no classifier"),
        (["logistic", "knn+mlp"], "names two classifiers"),
        (["logistic", "smot+knn"], "Did you mean 'smote'"),
    ],
)
def test_bad_methods_are_refused(methods, message):
    with pytest.raises(InputError, match=message):
        compare(TABLES, methods)


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ("reproduce_aih_svm", "adaptive"),
        ("reproduce_annealed_svm", "proposed"),
        ("reproduce_aswboost", "Friedman test"),
        ("compare_tuners", "mlp_surrogate"),
    ],
)
def test_each_papers_script_runs_small(script, printed, tmp_path):
    examples = ROOT / "examples"
    process = start(examples / f"{script}.py", examples / "data", "--small", cwd=tmp_path)
    out, err = process.communicate()
    assert process.returncode == 0, err
    assert printed in out
    assert "NaN" not in out
