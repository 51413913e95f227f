"""Reasons for leaving a component out that several specs share."""

from automl_imb.contract import DataSummary


def too_few_rows(data: DataSummary) -> str | None:
    return "a training fold has only one row of some class" if data.rarest < 2 else None
