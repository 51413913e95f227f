"""Turns portfolio.toml into each classifier's starts for a data set."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from automl_imb.contract import DataSummary, Start

LARGE_ROWS = 20_000
# Boosting takes this many times fewer, longer steps where each round is dear.
HASTE = 2.5


@cache
def read_portfolio() -> dict[str, list[dict[str, Any]]]:
    return tomllib.loads(files(__package__).joinpath("portfolio.toml").read_text())


def starts(portfolio: dict[str, list[dict[str, Any]]], name: str, data: DataSummary) -> list[Start]:
    large = data.n_rows > LARGE_ROWS
    first = portfolio["large"] if large else []
    found = []
    for rank, entry in enumerate([*first, *portfolio["starts"]], 1 - len(first)):
        params = {key: value for key, value in entry.items() if key not in ("classifier", "rows")}
        if "learning_rate" in params and (large or data.n_classes > 2):
            params["n_estimators"] = round(params["n_estimators"] / HASTE)
            params["learning_rate"] = round(params["learning_rate"] * HASTE, 3)
        if entry["classifier"] == name:
            found.append(Start(params, rank, entry.get("rows")))
    return found
