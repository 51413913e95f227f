"""The built-in tuners' specs."""

from functools import partial

from optuna.samplers import RandomSampler, TPESampler

from automl_imb.contract import Start, TunerSpec, hookimpl
from automl_imb_plugins.tuners.annealing import AnnealingTuner
from automl_imb_plugins.tuners.grid import GridTuner
from automl_imb_plugins.tuners.mlp_surrogate import MLPSurrogateTuner


@hookimpl
def automl_imb_tuners() -> list[TunerSpec]:
    # In the order in which examples/compare_tuners.py ranks them over short studies, which is how ties for a turn fall.
    # Studies here are short, and hear of the starts. So each tuner heeds the scores sooner than by its own defaults.
    return [
        TunerSpec(
            "tpe",
            partial(TPESampler, n_startup_trials=3),
            starts=[Start({}, 17.6)],
            description="Tree-structured Parzen estimator",
        ),
        TunerSpec(
            "mlp_surrogate",
            partial(MLPSurrogateTuner, n_initial=4, max_iter=60),
            starts=[Start({}, 16.7)],
            description="A small neural network predicts the score",
        ),
        TunerSpec(
            "annealing",
            partial(AnnealingTuner, cooling=0.5),
            starts=[Start({}, 16.6)],
            description="Simulated annealing, cooled geometrically",
        ),
        TunerSpec(
            "grid",
            GridTuner,
            exhaustive=True,
            starts=[Start({}, 16.8)],
            description="Five values a range, every value of a choice",
        ),
        TunerSpec("random", RandomSampler, default=False, description="Random points"),
    ]
