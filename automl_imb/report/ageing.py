"""The scores by window and by age as a table and in sentences, for a model that was tested forward in time."""

from typing import Any

import pandas as pd

from automl_imb.history.lengths import DAY, in_words
from automl_imb.model.fitted import FittedModel

COLUMNS = ["by", "start", "end", "positives", "score"]


def ageing_table(model: FittedModel) -> pd.DataFrame:
    """With dates, a window's ends are timestamps and an age's are timedeltas."""
    records = [each | {end: _typed(each, end, model) for end in ("start", "end")} for each in model.decision.ageing]
    return pd.DataFrame(records, columns=COLUMNS)


def _typed(record: dict[str, Any], end: str, model: FittedModel) -> Any:
    if not _is_dated(model):
        return record[end]
    if record["by"] == "age":
        return pd.Timedelta(round(record[end]), unit="s")
    return pd.Timestamp(round(record[end]), unit="s", tz=model.record.facts["data"]["zone"])


def ageing_rows(model: FittedModel) -> list[dict[str, Any]]:
    """The records, each with its ``span`` in words."""
    return [each | {"span": _span(each, model)} for each in model.decision.ageing]


def describe_ageing(model: FittedModel) -> str | None:
    rows = ageing_rows(model)
    if not (ages := [row for row in rows if row["by"] == "age"]):
        return None
    horizon = _span({"by": "age", "start": ages[0]["start"], "end": ages[-1]["end"]}, model)
    by_window = ", ".join(_shown(row["score"]) for row in rows if row["by"] == "window")
    by_age = ", ".join(f"{_shown(row['score'])} at {row['span']}" for row in ages)
    return (
        f"The estimate is for rows that come {horizon} after training; later ones may do worse. "
        f"By window the score was {by_window}. By age it was {by_age}."
    )


def _is_dated(model: FittedModel) -> bool:
    return bool(model.record.facts["data"].get("dated"))


def _span(record: dict[str, Any], model: FittedModel) -> str:
    dated = _is_dated(model)
    start, end = record["start"], record["end"]
    if record["by"] == "age" or not dated:
        return f"{in_words(start, dated)} to {in_words(end, dated)}"
    length = len("2024-01-31") if end - start > 3 * DAY else len("2024-01-31 12:00")
    return " to ".join(str(_typed(record, each, model))[:length] for each in ("start", "end"))


def _shown(score: float | None) -> str:
    return "undefined" if score is None else f"{score:.3f}"
