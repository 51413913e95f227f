"""The summary that the command prints."""

import re
import shutil
import textwrap
from collections.abc import Iterable

import pandas as pd

from automl_imb.errors import listing
from automl_imb.model.fitted import FittedModel
from automl_imb.report import summary as words
from automl_imb.report.ageing import describe_ageing
from automl_imb.schema.column import TYPES
from automl_imb.schema.schema import Schema

SHOWN_COLUMNS = 12


def format_metrics(table: pd.DataFrame, chosen: str) -> str:
    """A line a metric, with any gap and gain."""
    width = max(map(len, table.index))
    lines = []
    for name, row in table.iterrows():
        mean, low, high = row[["mean", "low", "high"]]
        line = f"{'*' if name == chosen else ' '} {name:<{width}}  {mean:6.3f}   {low:.3f} to {high:.3f}"
        for more in ("gap", "gain"):
            if pd.notna(row.get(more)):
                line += f"   {more} {row[more]:+.3f} ({row[f'{more}_low']:+.3f} to {row[f'{more}_high']:+.3f})"
        lines.append(line)
    return "\n".join(lines)


def format_fields(fields: Iterable[tuple[str, str | None]]) -> str:
    width = max(min(shutil.get_terminal_size((110, 20)).columns, 110), 40)
    options = {"subsequent_indent": " " * 12, "break_long_words": False, "break_on_hyphens": False}
    return "\n".join(
        textwrap.fill(f"{name:<12}{printable(text)}", width, **options)  # type: ignore[arg-type]
        for name, text in fields
        if text
    )


def format_run(model: FittedModel) -> str:
    summary, estimate = words.summarise(model), model.decision.estimate
    fields = [
        ("Data", words.describe_data(summary)),
        ("Columns", describe_columns(model.schema)),
        *(("Note", note) for note in summary["notes"]),
        ("Model", words.describe_model(summary)),
        ("Features", words.describe_feature_making(model)),
        ("Resampling", words.describe_resampling(summary)),
        ("Decision", summary["rule"]),
    ]
    tested = ""
    if (test := model.decision.test) is not None:
        tested = f"\n\nOn the test rows, with 90% intervals\n{format_metrics(test, summary['metric'])}"
    if estimate is None:
        return format_fields(fields) + tested
    title = f"Estimate on new data, with 90% intervals (nested cross-validation, {summary['data']['splits']})"
    meaning = format_fields(
        [
            ("Baseline", words.describe_baseline(summary)),
            ("In use", words.describe_outcomes(model)),
            ("Ageing", describe_ageing(model)),
        ]
    )
    return f"{format_fields(fields)}\n\n{title}\n{format_metrics(estimate, summary['metric'])}\n\n{meaning}{tested}"


def describe_columns(schema: Schema) -> str | None:
    """The types that the columns in use were read as."""
    sentences = []
    for kind, title in zip(TYPES, ("Numbers", "Categories", "Text", "Dates"), strict=True):
        if names := [column.name for column in schema.columns if column.type == kind]:
            sentences.append(f"{title}: {listing(names, SHOWN_COLUMNS)}.")
    return " ".join([*sentences, "Change one with --type COL:KIND."]) if sentences else None


def printable(text: str) -> str:
    """Users' text, without the characters that would command a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)
