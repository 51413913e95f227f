"""automl-imb compare"""

from argparse import Namespace
from pathlib import Path

from automl_imb.cli.outputs import default_folder
from automl_imb.comparison.output import check_folder, findings, score_table
from automl_imb.comparison.run import compare
from automl_imb.errors import SearchError
from automl_imb.report.terminal import printable


def run(args: Namespace) -> None:
    folder = Path(args.out) if args.out else default_folder("compare", [], vars(args) | {"n_jobs": None})
    check_folder(folder, map(Path, args.data))
    comparison = compare(
        args.data,
        args.method,
        target=args.target,
        folds=args.folds,
        repeats=args.repeats,
        control=args.control,
        alpha=args.alpha,
        out=folder,
        n_jobs=args.n_jobs,
        tracking=not args.no_tracking,
        verbose=True,
        metric=args.metric or "balanced_accuracy",
        threshold="auto" if args.threshold is None else args.threshold,
        time_budget=args.time_budget,
        max_trials=args.max_trials,
        random_state=args.seed,
    )
    if comparison.means.isna().all(axis=None):
        raise SearchError(f"Every method failed. The first cause: {comparison.failures['cause'].iloc[0]}")
    title = f"{comparison.metric}, mean ± standard deviation over {args.folds * args.repeats} outer folds"
    print(printable("\n".join([title, score_table(comparison).to_string(), "", *findings(comparison)])))
    print(f"\nSaved in {folder}: report.html, and tables as CSV, Markdown and LaTeX")
