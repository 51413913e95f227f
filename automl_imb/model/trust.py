"""Which types a model file may hold. The answer comes from installed code, never from the file."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from automl_imb.contract import DataSummary, Spec
from automl_imb.contract.spaces import middle
from automl_imb.encoding.encoder import Encoder
from automl_imb.encoding.made import MadeColumns
from automl_imb.encoding.views import View
from automl_imb.errors import ModelFileError, describe, listing
from automl_imb.evaluation.building import build
from automl_imb.evaluation.steps import ClassWeighted, Relabelled

CORE = (Encoder, MadeColumns, View, ClassWeighted, Relabelled)
# The fitted state of scikit-learn's own estimators, which a plugin should not have to know of. A model file names
# each class by the module that defines it, so there is no public way to name these.
SCIKIT_LEARN = (
    "collections.OrderedDict",
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.feature_selection._mutual_info.mutual_info_classif",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
)


def trusted_types(specs: Iterable[Spec]) -> list[str]:
    types: list[Any] = [*CORE, *SCIKIT_LEARN]
    for spec in specs:
        types += spec.trusted
        types += spec.moved.values()
        if isinstance(spec.build, type):
            types.append(spec.build)
        if spec.build and not spec.missing_modules():
            with suppress(Exception):  # A spec that cannot be built here must name its types itself.
                data = DataSummary((100, 100), 10)
                component = build(spec, middle(spec.space_for(data)), data, 0)
                types.append(type(component))
                types += [type(part) for part in component.get_params().values() if hasattr(part, "fit")]
    return [each if isinstance(each, str) else f"{each.__module__}.{each.__name__}" for each in types]


def dump_trusted(content: Any, specs: Iterable[Spec]) -> bytes:
    """``content`` in skops format. What could not be opened again is refused now, while it is still in memory."""
    import skops.io  # It takes a second, which a fit that saves nothing need not spend.

    try:
        objects = skops.io.dumps(content)
        foreign = set(skops.io.get_untrusted_types(data=objects)) - set(trusted_types(specs))
    except Exception as error:
        raise ModelFileError(f"A plugin's fitted state cannot be stored: {describe(error)}.") from error
    if nameless := [name for name in foreign if "<" in name]:
        raise ModelFileError(
            f"The model holds {listing(nameless)}, which has no name to load by. Use a named function."
        )
    if foreign:
        raise ModelFileError(f"The model holds {listing(sorted(foreign))}. Add them to `trusted` in the plugin's spec.")
    return objects
