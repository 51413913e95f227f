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
    # Studies here are short, so the two that model the score start to do so sooner than by their own defaults.
    return [
        TunerSpec(
            "tpe",
            partial(TPESampler, n_startup_trials=5),
            starts=[Start({}, 17.6)],
            description="Tree-structured Parzen estimator",
        ),
        TunerSpec(
            "mlp_surrogate",
            partial(MLPSurrogateTuner, n_initial=6, max_iter=60),
            starts=[Start({}, 16.7)],
            description="A small neural network predicts the score",
        ),
        TunerSpec(
            "annealing",
            AnnealingTuner,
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
