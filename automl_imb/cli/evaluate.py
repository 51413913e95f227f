"""automl-imb evaluate"""

import sys
from argparse import Namespace

from automl_imb.cli.inputs import open_model
from automl_imb.errors import InputError
from automl_imb.model.file import to_json
from automl_imb.reading.files import read_labelled
from automl_imb.report.summary import plain_table
from automl_imb.report.terminal import format_metrics


def run(args: Namespace) -> None:
    model = open_model(args)
    summary = model.summary()
    if not (target := args.target or summary["data"]["target"]):
        raise InputError("The model does not know the name of its label column. Pass --target.")
    X, y = read_labelled(args.data, target, encoding=args.encoding, sheet=args.sheet)
    table = model.evaluate(X, y, groups=args.group, sample_weight=args.weight)
    labelled = (model.model_.classes.encode(y) >= 0).sum()
    if labelled < len(y):
        print(f"Set aside {len(y) - labelled:,} rows that have no label.", file=sys.stderr)
    if args.json:
        print(to_json(plain_table(table)))
    else:
        print(
            f"{summary['rule']}\n\nOn {labelled:,} rows, with 90% intervals\n{format_metrics(table, summary['metric'])}"
        )
