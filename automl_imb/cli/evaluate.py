"""automl-imb evaluate"""

import sys
from argparse import Namespace

from automl_imb.cli.history import with_history
from automl_imb.cli.inputs import open_model
from automl_imb.errors import InputError
from automl_imb.model.file import to_json
from automl_imb.reading.files import read_labelled
from automl_imb.report.summary import plain_table
from automl_imb.report.terminal import format_metrics, printable


def run(args: Namespace) -> None:
    model = open_model(args)
    summary = model.summary()
    if not (target := args.target or summary["data"]["target"]):
        raise InputError("The model does not know the name of its label column. Pass --target.")
    X, y = read_labelled(args.data, target, encoding=args.encoding, sheet=args.sheet)
    notes = list(X.attrs["automl_imb.notes"])
    model.model_ = with_history(model.model_, args, notes)
    for note in notes:
        print(printable(note), file=sys.stderr)
    table = model.evaluate(X, y, groups=args.group, sample_weight=args.weight, by=args.by)
    if args.by is None:
        tables = {f"{(model.model_.classes.encode(y) >= 0).sum():,} labelled rows": table}
        plain = plain_table(table)
    else:
        slices = {value: part.droplevel("value") for value, part in table.groupby(level="value", sort=False)}
        tables = {f"{part['rows'].iloc[0]:,} rows where {args.by} is {value!r}": part for value, part in slices.items()}
        plain = {value: plain_table(part) for value, part in slices.items()}
    if args.json:
        print(to_json(plain))
        return
    print(summary["rule"])
    for rows, part in tables.items():
        metrics = format_metrics(part[["mean", "low", "high"]], summary["metric"])
        print(f"\nOn {printable(rows)}, with 90% intervals\n{metrics}")
