"""automl-imb evaluate"""

from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd

from automl_imb.analysis.audit import Audit, largest_slice
from automl_imb.analysis.capacity import Capacity
from automl_imb.cli.history import with_history
from automl_imb.cli.inputs import label_column, load_model, open_model, say
from automl_imb.cli.protected import checked_output
from automl_imb.errors import InputError
from automl_imb.model.file import to_json
from automl_imb.model.fitted import FittedModel
from automl_imb.reading.files import read_labelled
from automl_imb.report.summary import describe_decision, plain_table, summarise
from automl_imb.report.terminal import format_metrics, printable
from automl_imb.schema.frames import match_name
from automl_imb.schema.spelling import Spelling


def run(args: Namespace) -> None:
    model = open_model(args)
    capacity, page = Capacity.of(args.top, args.per, args.time), checked_output(args, "report")
    X, y = read_labelled(args.data, label_column(model, args), encoding=args.encoding, sheet=args.sheet)
    notes = list(X.attrs["automl_imb.notes"])
    fitted = with_history(model.model_, args, notes)
    say(notes)
    audit = Audit.of(
        fitted,
        X,
        y,
        Spelling(args.decimal, args.day_first),
        groups=args.group,
        weights=args.weight,
        by=args.by[0] if len(args.by) == 1 else args.by,
        against=_rival(args, X),
        capacity=capacity,
    )
    if page:
        from automl_imb.report.validation import write_validation  # Matplotlib is slow to import.

        write_validation(audit, X.attrs["name"], page)
    print(to_json(_plain(audit)) if args.json else _text(audit))


def _rival(args: Namespace, X: pd.DataFrame) -> FittedModel | str | None:
    if args.against is None or match_name(args.against, X.columns):
        return args.against
    if not Path(args.against).exists():
        raise InputError(f"--against names neither a model nor a column of the data: {args.against!r}.")
    rival = load_model(args.against).model_
    return with_history(rival, args, []) if rival.history else rival


def _slices(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {value: part.droplevel("value") for value, part in table.groupby(level="value", sort=False)}


def _plain(audit: Audit) -> dict[str, Any]:
    """By metric; with one --by, by slice first; and with several, by column before that."""
    if not audit.slices:
        return plain_table(audit.overall)
    columns = {
        column: {value: plain_table(part) for value, part in _slices(table).items()}
        for column, table in audit.sliced.items()
    }
    return columns if len(columns) > 1 else next(iter(columns.values()))


def _text(audit: Audit) -> str:
    metric = summarise(audit.model)["metric"]
    tables = {} if audit.slices else {f"{len(audit.scored.decided):,} labelled rows": audit.overall}
    for column, table in audit.sliced.items():
        largest = largest_slice(audit.slices[column])
        for value, part in _slices(table).items():
            rows = f"{part['rows'].iloc[0]:,} rows where {column} is {value!r}"
            if value == largest:
                tables[rows] = part.drop(columns="gap")
            else:
                tables[f"{rows}, and their gap from {largest!r}"] = part
    blocks = (
        f"On {printable(rows)}, with 90% intervals\n{format_metrics(part, metric)}" for rows, part in tables.items()
    )
    return "\n\n".join([printable(describe_decision(audit)), *blocks])
