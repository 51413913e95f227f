from automl_imb import ClassifierSpec, Float, Start
from automl_imb_plugins.classifiers.linear.logistic import LogisticClassifier
from tests.support import blobs, quick


def test_only_a_trial_that_a_tuner_proposed_is_shown_with_one():
    model = quick(samplers=["none", "random_over"], tuners=["tpe"], max_trials=6, outer_cv=None).fit(*blobs())
    board = model.leaderboard_
    assert set(board.query("origin == 'tuner'")["tuner"]) == {"tpe"}
    assert set(board.query("origin != 'tuner'")["tuner"]) == {"none"}
    exported = [trial.user_attrs for study in model.to_optuna().values() for trial in study.trials]
    assert {each["tuner"] for each in exported if each["origin"] == "start"} == {"none"}


def test_a_trial_on_more_rows_has_the_tuner_of_the_one_that_it_grew_from():
    space = {"C": Float(1e-4, 10, log=True)}
    spec = ClassifierSpec("few", LogisticClassifier, space, starts=[Start({"C": 1e-4}, rows=100)])
    board = quick(classifiers=[spec], tuners=["tpe"], max_trials=12, outer_cv=None).fit(*blobs(2000)).leaderboard_
    assert "more rows" in set(board["origin"])
    assert board["tuner"].tolist() == ["none" if each["C"] == 1e-4 else "tpe" for each in board["params"]]
