"""The built-in samplers' specs. Each builder imports its own sampler, when a worker first needs it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from automl_imb.contract import DataSummary, Float, Int, Params, SamplerSpec, Space, Start, hookimpl
from automl_imb_plugins.lazy import compile_solver
from automl_imb_plugins.samplers.targets import grown, shrunk
from automl_imb_plugins.suitability import too_few_rows

RATIO = {"ratio": Float(0.05, 1.0, log=True)}
# Balancing can multiply the rows, and neighbours cost their square.
MOST_ROWS = 30_000


def range_sampler(data: DataSummary, **params: Any) -> Any:
    from automl_imb_plugins.samplers.range import RangeSampler

    return RangeSampler(categorical_features=data.categorical, **params)


def slack(**params: Any) -> Any:
    from automl_imb_plugins.samplers.slack import SlackReplicator

    return SlackReplicator(**params)


def random_over(ratio: float = 1.0) -> Any:
    from imblearn.over_sampling import RandomOverSampler

    return RandomOverSampler(sampling_strategy=partial(grown, ratio))


def random_under(ratio: float = 1.0) -> Any:
    from imblearn.under_sampling import RandomUnderSampler

    return RandomUnderSampler(sampling_strategy=partial(shrunk, ratio))


def smote(data: DataSummary, ratio: float = 1.0, neighbors: int = 5) -> Any:
    from imblearn.over_sampling import SMOTE

    return SMOTE(sampling_strategy=partial(grown, ratio), k_neighbors=min(neighbors, data.rarest - 1))


def borderline_smote(data: DataSummary, ratio: float = 1.0, neighbors: int = 5) -> Any:
    from imblearn.over_sampling import BorderlineSMOTE

    return BorderlineSMOTE(**smote(data, ratio, neighbors).get_params(), m_neighbors=min(10, data.n_rows - 1))


def adasyn(data: DataSummary, ratio: float = 1.0, neighbors: int = 5) -> Any:
    from automl_imb_plugins.samplers.adasyn import ADASYN

    # It rounds the number of new rows for each old one, so too small a number gives none at all.
    return ADASYN(sampling_strategy=partial(grown, ratio, least=0.6), n_neighbors=min(neighbors, data.rarest - 1))


def smote_enn(data: DataSummary, ratio: float = 1.0, neighbors: int = 5) -> Any:
    from imblearn.combine import SMOTEENN

    from automl_imb_plugins.samplers.edited import EditedNearestNeighbours

    # Cleaning every class, as the default does, can remove a rare one altogether.
    return SMOTEENN(smote=smote(data, ratio, neighbors), enn=EditedNearestNeighbours(sampling_strategy="majority"))


def tomek() -> Any:
    from imblearn.under_sampling import TomekLinks

    return TomekLinks(sampling_strategy="majority")


def interpolating_space(data: DataSummary) -> Space:
    return {**RATIO, "neighbors": Int(1, max(min(10, data.rarest - 1), 1))}


def pairs_seconds(params: Params, data: DataSummary) -> float:
    return 0.005 + data.n_rows**2 * (4e-9 + 1e-10 * data.n_features)


@hookimpl
def automl_imb_samplers() -> list[SamplerSpec]:
    def half(rank: float) -> list[Start]:
        return [Start({"ratio": 0.5}, rank)]

    def interpolating(name: str, build: Callable[..., Any], rank: float, **more: Any) -> SamplerSpec:
        more |= {"starts": half(rank), "unsuitable": too_few_rows, "max_rows": MOST_ROWS}
        return SamplerSpec(name, build, interpolating_space, **more)

    return [
        SamplerSpec("none", None, weights=True, description="Leaves the rows as they are"),
        interpolating("smote", smote, 8.5, description="New rows between neighbouring rare rows"),
        SamplerSpec(
            "range",
            range_sampler,
            RATIO,
            starts=half(12.5),
            max_rows=MOST_ROWS,
            description="New rows within the range of the rare class; removes duplicates",
        ),
        SamplerSpec(
            "slack",
            slack,
            {"quantile": Float(0, 0.75), "max_copies": Int(2, 8), "C": Float(0.1, 100, log=True)},
            starts=[Start({"quantile": 0.5, "max_copies": 4, "C": 1.0}, 16.5)],
            weights=True,
            warm_up=compile_solver,
            seconds=lambda params, data: 0.01 + 3e-8 * min(data.n_rows, 4500) ** 2 + 3e-5 * data.rarest,
            description="Repeats the informative rare rows that violate an SVM's margin",
        ),
        SamplerSpec(
            "random_under",
            random_under,
            {"ratio": Float(0.1, 1.0)},
            starts=half(17.5),
            weights=True,
            description="Drops rows of the common classes",
        ),
        SamplerSpec(
            "random_over",
            random_over,
            RATIO,
            starts=half(20.5),
            weights=True,
            max_rows=MOST_ROWS,
            description="Repeats rare rows",
        ),
        interpolating("borderline_smote", borderline_smote, 21.5, description="SMOTE from rare rows near the boundary"),
        interpolating("adasyn", adasyn, 22.5, description="SMOTE, more where a rare row's neighbours differ"),
        interpolating(
            "smote_enn",
            smote_enn,
            23.5,
            seconds=pairs_seconds,
            description="SMOTE, then drops common rows among rare ones",
        ),
        SamplerSpec(
            "tomek",
            tomek,
            starts=[Start({}, 24.5)],
            weights=True,
            max_rows=MOST_ROWS,
            seconds=pairs_seconds,
            description="Drops each common row whose mutual nearest neighbour is rare",
        ),
    ]
