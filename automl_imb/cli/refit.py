"""automl-imb refit"""

from argparse import Namespace
from pathlib import Path

from automl_imb.cli import outputs
from automl_imb.cli.inputs import label_column, load_model, read_test
from automl_imb.cli.protected import check_run_folder
from automl_imb.execution.interrupts import deferring_interrupt
from automl_imb.reading.files import read_labelled


def run(args: Namespace) -> None:
    earlier = load_model(args.model).set_params(
        decimal=args.decimal,
        day_first=args.day_first,
        n_jobs=args.n_jobs,
        random_state=args.seed,
        tracking=not args.no_tracking,
        outer_cv="auto" if args.outer_cv is None else args.outer_cv or None,
        verbose=True,
    )
    target = label_column(earlier, args)
    X, y = read_labelled(args.data, target, encoding=args.encoding, sheet=args.sheet)
    check_run_folder(folder := Path(args.out), args.data, args.test)
    with outputs.holding(folder):
        model = earlier.refit(X, y, args.group, args.time, args.weight, read_test(args, target))
        with deferring_interrupt():
            summary = outputs.write_results(model, folder, None)
    outputs.show_results(model, summary, args.json)
