"""The built-in selectors' specs."""

from automl_imb.contract import Float, SelectorSpec, Start, hookimpl
from automl_imb_plugins.lazy import later
from automl_imb_plugins.limits import MUTUAL_INFO_ROWS


@hookimpl
def automl_imb_selectors() -> list[SelectorSpec]:
    return [
        SelectorSpec("none", None, description="Keeps every feature"),
        SelectorSpec(
            "mutual_info",
            later("selectors.mutual_info.MutualInfoSelector"),
            {"share": Float(0.1, 0.9)},
            starts=[Start({"share": 0.5}, 19.5)],
            seconds=lambda params, data: 0.002 + data.n_features * (2e-5 + 2e-7 * min(data.n_rows, MUTUAL_INFO_ROWS)),
            unsuitable=lambda data: "there is only one feature" if data.n_features < 2 else None,
            description="Keeps the features that share most information with the label",
        ),
    ]
