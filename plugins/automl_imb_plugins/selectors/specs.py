"""The built-in selectors' specs."""

from automl_imb.contract import DataSummary, Float, Params, SelectorSpec, Start, hookimpl
from automl_imb_plugins.lazy import later
from automl_imb_plugins.limits import MUTUAL_INFO_ROWS


def mutual_info_seconds(params: Params, data: DataSummary) -> float:
    building_search_trees = 4e-4 * data.n_classes
    searching = 1.7e-6 * min(data.n_rows, MUTUAL_INFO_ROWS)
    return 0.002 + data.n_features * (building_search_trees + searching)


@hookimpl
def automl_imb_selectors() -> list[SelectorSpec]:
    return [
        SelectorSpec("none", None, description="Keeps every feature"),
        SelectorSpec(
            "mutual_info",
            later("selectors.mutual_info.MutualInfoSelector"),
            {"share": Float(0.1, 0.9)},
            starts=[Start({"share": 0.5}, 19.5)],
            seconds=mutual_info_seconds,
            unsuitable=lambda data: "there is only one feature" if data.n_features < 2 else None,
            description="Keeps the features that share most information with the label",
        ),
    ]
