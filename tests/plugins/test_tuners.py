import itertools
from functools import partial

import numpy as np
import optuna
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from automl_imb.registry import discover
from automl_imb_plugins import AnnealingTuner, GridTuner, MLPSurrogateTuner

optuna.logging.set_verbosity(optuna.logging.ERROR)
TUNERS = {each.spec.name: each.spec for each in discover().components if each.spec.kind == "tuner"}
KINDS = [
    FloatDistribution(-2, 3),
    FloatDistribution(1e-4, 10, log=True),
    FloatDistribution(0, 1, step=0.125),
    FloatDistribution(4, 4),
    IntDistribution(1, 1000, log=True),
    IntDistribution(0, 30, step=3),
    CategoricalDistribution(["a", None, True]),
    CategoricalDistribution([1, 10, 100]),
]


def bowl(trial):
    C, gamma = trial.suggest_float("C", 0.01, 100, log=True), trial.suggest_float("gamma", 0.001, 1, log=True)
    return (np.log10(C) - 0.5) ** 2 + (np.log10(gamma) + 1.1) ** 2


@pytest.mark.parametrize("name", TUNERS)
@pytest.mark.parametrize("seed", range(4))
def test_any_flat_space_with_trials_in_flight_gives_new_repeatable_points(name, seed):
    picks = np.random.default_rng(seed).choice(len(KINDS), 4, replace=False)
    space = {f"p{at}": KINDS[at] for at in {seed % 2, *picks}}

    def run():
        study = optuna.create_study(sampler=TUNERS[name].create({}, seed=seed, space=space))
        for _ in range(4):
            for trial in reversed([study.ask(space) for _ in range(3)]):
                study.tell(trial, trial.params[f"p{seed % 2}"] if trial.number != 4 else float("nan"))
        return [trial.params for trial in study.trials]

    points = run()
    assert points == run()
    assert len({repr(point) for point in points}) == 12
    for point, (key, of) in itertools.product(points, space.items()):
        assert point[key] in of.choices if hasattr(of, "choices") else of.low <= point[key] <= of.high


def test_grid_visits_each_point_once_and_then_stops():
    study = optuna.create_study(sampler=GridTuner())
    study.optimize(bowl, n_trials=100)
    points = [(trial.params["C"], trial.params["gamma"]) for trial in study.trials]
    expected = list(itertools.product([0.01, 0.1, 1, 10, 100], np.logspace(-3, 0, 5)))
    np.testing.assert_allclose(sorted(points[:25]), expected)
    assert len(points) == 26


@pytest.mark.parametrize(
    "tuner",
    [AnnealingTuner, partial(AnnealingTuner, schedule="conventional"), partial(MLPSurrogateTuner, max_iter=300)],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_adaptive_tuners_beat_the_grids_best(tuner, sign):
    study = optuna.create_study(sampler=tuner(seed=0), direction="minimize" if sign > 0 else "maximize")
    study.optimize(lambda trial: sign * bowl(trial), n_trials=35)
    assert sign * study.best_value < 0.15  # The best of the 25-point grid is 0.37.


def test_annealing_cools_by_either_schedule():
    scores = np.zeros(5)
    np.testing.assert_allclose(AnnealingTuner(temperature=1.5).temperatures(scores), [1.5, 1.2, 0.96, 0.768])
    conventional = AnnealingTuner(temperature=1.5, schedule="conventional")
    np.testing.assert_allclose(conventional.temperatures(scores), [1.5, 0.75, 0.5, 0.375])


def test_annealing_takes_a_worse_point_with_the_metropolis_probability():
    walks = [AnnealingTuner(seed, temperature=0.5).walk(np.array([1.0, 0.6, 2.0])) for seed in range(2000)]
    assert np.mean([walk[1] for walk in walks]) == pytest.approx(np.exp(-0.4 / 0.5), abs=0.03)
    assert {walk[2] for walk in walks} == {2}
