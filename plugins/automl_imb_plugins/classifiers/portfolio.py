"""Turns portfolio.toml into each classifier's starts for a data set."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from automl_imb.contract import DataSummary, Start
from automl_imb_plugins.classifiers.sizes import can_stop_early

# From this size of a training fold, the "large" entries open the search and boosters find their own number of rounds.
LARGE_FOLD_ROWS = 5_000
# With a fixed number of rounds and several classes, boosting takes this many times fewer, longer steps.
HASTE = 2.5
# Where a booster stops early, it opens with steps of this length.
QUICK_RATE = 0.12


@cache
def read_portfolio() -> dict[str, list[dict[str, Any]]]:
    return tomllib.loads(files(__package__).joinpath("portfolio.toml").read_text())


def starts(portfolio: dict[str, list[dict[str, Any]]], name: str, data: DataSummary) -> list[Start]:
    """A classifier's entries, each ranked by its place in the list that suits the data."""
    first = portfolio["large"] if _is_large(data) else []
    usual = [entry for entry in portfolio["starts"] if data.n_rows >= entry.get("fewest_rows", 0)]
    ranked = enumerate([*first, *usual], 1 - len(first))
    return [
        Start(_point(entry, data), rank, entry.get("rows")) for rank, entry in ranked if entry["classifier"] == name
    ]


def _is_large(data: DataSummary) -> bool:
    return can_stop_early(data) and data.n_rows > LARGE_FOLD_ROWS


def _point(entry: dict[str, Any], data: DataSummary) -> dict[str, Any]:
    params = {key: value for key, value in entry.items() if key not in ("classifier", "rows", "fewest_rows")}
    if "learning_rate" in params and "n_estimators" in params:
        if _is_large(data):
            del params["n_estimators"]
            params["learning_rate"] = QUICK_RATE
        elif data.n_classes > 2:
            params["n_estimators"] = round(params["n_estimators"] / HASTE)
            params["learning_rate"] = round(params["learning_rate"] * HASTE, 3)
    return params
