"""The result of a check for drift, in sentences and as a page."""

from pathlib import Path

import pandas as pd

from automl_imb.analysis.drift import PREDICTION
from automl_imb.analysis.share_tests import percent
from automl_imb.atomic import write_text
from automl_imb.model.fitted import FittedModel
from automl_imb.report.page import render

EVERY_ROW = 0.99


def verdict(table: pd.DataFrame) -> str:
    columns = table.drop(PREDICTION)["drifted"]
    rows = f"In {table.attrs['rows']:,} new rows"
    if not table["drifted"].any():
        return f"{rows}, nothing has drifted."
    scores = "have" if table.loc[PREDICTION, "drifted"] else "have not"
    return f"{rows}, {columns.sum():,} of {len(columns):,} columns drifted. The model's scores {scores} moved."


def changes(table: pd.DataFrame) -> list[str]:
    """A sentence for each thing that has drifted."""
    return [
        f"The model gives {row['change']}."
        if name == PREDICTION
        else f"{name!r} {row['change']}. Its importance is {percent(row['importance'])}."
        for name, row in table[table["drifted"]].iterrows()
    ]


def describe_flagged(table: pd.DataFrame) -> str | None:
    now, before = table.attrs["flagged_now"], table.attrs["flagged_before"]
    if now is None:
        return None
    return f"{percent(now)} of the rows are flagged{'' if before is None else f', against {percent(before)} before'}."


def describe_prevalence(table: pd.DataFrame) -> str:
    if table.attrs["prevalence_low"] > EVERY_ROW:
        return "No change in prevalence would give scores this high, so look to the columns."
    now, low, high, before = (percent(table.attrs[f"prevalence_{each}"]) for each in ("now", "low", "high", "before"))
    return (
        f"If each class looks as it did, about {now} of the rows are positive ({low} to {high}), "
        f"against {before} before."
    )


def write_drift_report(model: FittedModel, table: pd.DataFrame, name: str, path: str | Path) -> None:
    page = render(
        "drift.html",
        name=name,
        trained_on=model.record.facts["data"]["name"],
        verdict=verdict(table),
        changes=changes(table),
        flagged=describe_flagged(table),
        prevalence=describe_prevalence(table),
        columns=table.drop(PREDICTION).reset_index().to_dict("records"),
    )
    write_text(path, page)
