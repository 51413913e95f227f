"""The command's options. Nothing heavy is imported here, so that --help is quick."""

from argparse import ArgumentParser
from typing import Any, NoReturn

KINDS = ("sampler", "classifier", "tuner", "selector")


class Parser(ArgumentParser):
    fit: ArgumentParser

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def make_parser() -> Parser:
    parser = Parser(prog="automl-imb", description="AutoML for tables where the class that matters is rare.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")

    parser.fit = command("fit", "search for a model, and estimate how well it will do")
    _add_fit(parser.fit)

    predict = command("predict", "write a prediction and a probability a class for each row")
    _add_use(predict)
    predict.add_argument(
        "--out", metavar="FILE", help="CSV, or Parquet if it ends in .parquet (default: CSV on standard output)"
    )
    predict.add_argument("--id", metavar="COL", action="append", default=[], help="a column to copy to the output")
    predict.add_argument("--reasons", metavar="N", type=int, help="add the columns that raise each row's score most")
    predict.add_argument("--label", metavar="L", help="the class that the reasons are for (default: the positive one)")
    _add_training(predict)
    _add_capacity(predict)

    evaluate = command("evaluate", "score a saved model on labelled rows that it has not seen")
    _add_use(evaluate)
    _add_target(evaluate)
    evaluate.add_argument(
        "--by", metavar="COL", action="append", default=[], help="score each value or band of this column apart"
    )
    evaluate.add_argument("--against", metavar="MODEL_OR_COL", help="compare with a model, or a column of scores")
    evaluate.add_argument("--report", metavar="FILE", help="write a page for validating the model")
    _add_rows(evaluate)
    _add_capacity(evaluate)
    _add_json(evaluate)

    drift = command("drift", "compare new rows with the training rows; the exit status is 1 if anything has drifted")
    _add_use(drift)
    drift.add_argument("--report", metavar="FILE", help="write the result as a page")
    _add_training(drift)
    _add_no_tracking(drift)
    _add_json(drift)

    _add_refit(command("refit", "fit a model's members again on new rows, with no search"))

    _add_compare(command("compare", "rank methods on the same folds of one or more data sets"))

    plugins = command("plugins", "list the installed components, check one, or start a new one")
    _add_json(plugins)
    actions = plugins.add_subparsers(dest="action", metavar="ACTION")
    check = actions.add_parser("check", help="check that a component keeps the contract")
    check.add_argument("name", metavar="NAME")
    new = actions.add_parser("new", help="write an installable plugin in ./NAME")
    new.add_argument("name", metavar="NAME")
    new.add_argument("--kind", choices=(*KINDS, "features"), default="classifier", help="default: classifier")

    export = command("export", "write a model as ONNX, or its search as Optuna studies")
    _add_model(export)
    export.add_argument(
        "--out",
        metavar="FILE",
        default="optuna.db",
        help="a new file: ONNX if it ends in .onnx, else SQLite (default: optuna.db)",
    )

    ui = command("ui", "browse the logged runs in MLflow, on this machine only")
    ui.add_argument("--port", type=int, default=5000, help="default: 5000")
    ui.add_argument("--store", metavar="URI", help="default: MLFLOW_TRACKING_URI, else automl-runs/mlflow.db")
    return parser


def _add_fit(fit: ArgumentParser) -> None:
    _add_data(fit, "?")
    fit.add_argument("--target", metavar="COL", help="the label column")
    fit.add_argument("--config", metavar="FILE", help="a TOML file of these options, such as a run's settings.toml")
    fit.add_argument("--out", metavar="DIR", help="where results go and a rerun resumes (default: under automl-runs)")
    _add_test(fit)
    fit.add_argument("--pos-label", metavar="L", help="the class that matters (default: the rarest)")
    _add_json(fit)
    _add_decision(fit)

    columns = fit.add_argument_group("columns")
    _add_rows(columns)
    columns.add_argument("--time", metavar="COL", help="train on the past and test on the future, by this column")
    columns.add_argument(
        "--time-gap",
        metavar="GAP",
        type=time_gap,
        default=0,
        help="such as 7d or 12h; or a number in the column's unit",
    )
    columns.add_argument("--entity", metavar="COL", action="append", help="judge a row by this column's earlier rows")
    columns.add_argument(
        "--label-delay", metavar="GAP", type=time_gap, help="how long after a row its label is known, such as 7d"
    )
    columns.add_argument(
        "--type", metavar="COL:KIND", action="append", help="read a column as a number, category, text or date"
    )
    columns.add_argument(
        "--monotone", metavar="COL:+", action="append", help="risk may only rise (+) or only fall (-) with this number"
    )
    columns.add_argument("--drop", metavar="COL", action="append", help="leave a column out")
    columns.add_argument("--keep", metavar="COL", action="append", help="use a column that looks like an id or a leak")

    search = fit.add_argument_group("search")
    search.add_argument("--time-budget", metavar="S", type=float, help="default: 60, or none with --max-trials")
    search.add_argument("--max-trials", metavar="N", type=int, help="with no time budget, the run is repeatable")
    for kind in KINDS:
        search.add_argument(f"--{kind}", metavar="NAME", action="append", help=f"search only the named {kind}s")
    search.add_argument("--features", metavar="NAME", action="append", help="use the named feature makers, or none")
    _add_outer_cv(search)
    search.add_argument("--no-ensemble", action="store_true", help="return the best single candidate")
    search.add_argument("--portable", action="store_const", const=True, help="search only what can be exported as ONNX")
    search.add_argument("--scheduler", metavar="ADDRESS", help="run the trials on this Dask cluster")
    _add_running(search)


def _add_refit(refit: ArgumentParser) -> None:
    _add_model(refit)
    _add_data(refit)
    refit.add_argument("--out", metavar="DIR", required=True, help="where the new model and its results go")
    _add_target(refit)
    _add_test(refit)
    _add_outer_cv(refit)
    _add_json(refit)
    _add_running(refit)
    columns = refit.add_argument_group("columns, if not those used at fit")
    _add_rows(columns)
    columns.add_argument("--time", metavar="COL", help="each row's time")


def _add_compare(compare: ArgumentParser) -> None:
    compare.add_argument("data", metavar="DATA", nargs="+", help="data files")
    compare.add_argument(
        "--method",
        metavar="SPEC",
        nargs="+",
        action="extend",
        required=True,
        help="a classifier, a combination such as range+linear_svm+annealing, or auto for the full search",
    )
    compare.add_argument("--target", metavar="COL", help="the label column (default: the last)")
    compare.add_argument("--out", metavar="DIR", help="where results go and a rerun resumes")
    compare.add_argument("--metric", metavar="M", help="what is tuned and ranked (default: balanced_accuracy)")
    compare.add_argument(
        "--threshold", metavar="P", type=threshold, help="native, a probability, or auto (the default)"
    )
    compare.add_argument("--folds", metavar="K", type=int, default=5, help="outer folds (default: 5)")
    compare.add_argument("--repeats", metavar="R", type=int, default=1, help="rounds of outer folds (default: 1)")
    compare.add_argument("--control", metavar="SPEC", help="the method to test the others against (default: the first)")
    compare.add_argument("--alpha", type=float, default=0.05, help="the tests' level (default: 0.05)")
    compare.add_argument("--max-trials", metavar="N", type=int, help="for each method in each fold (default: 20)")
    compare.add_argument("--time-budget", metavar="S", type=float, help="for each method in each fold")
    _add_running(compare)


def _add_running(parser: Any) -> None:
    parser.add_argument("--n-jobs", metavar="N", type=int, default=-1, help="worker processes (default: one a core)")
    parser.add_argument("--seed", metavar="N", type=int, default=0, help="default: 0")
    _add_no_tracking(parser)


def _add_no_tracking(parser: Any) -> None:
    parser.add_argument("--no-tracking", action="store_true", help="do not log to MLflow")


def _add_outer_cv(parser: Any) -> None:
    parser.add_argument("--outer-cv", metavar="K", type=int, help="folds of the estimate; 0 for no estimate")


def _add_test(parser: ArgumentParser) -> None:
    parser.add_argument("--test", metavar="FILE", help="labelled rows that are only scored, never fitted or chosen on")


def _add_target(parser: ArgumentParser) -> None:
    parser.add_argument("--target", metavar="COL", help="the label column (default: the one used at fit)")


def _add_training(parser: ArgumentParser) -> None:
    parser.add_argument("--training", metavar="FILE", help="the training rows, for a model of an earlier release")


def _add_capacity(parser: ArgumentParser) -> None:
    capacity = parser.add_argument_group("capacity")
    capacity.add_argument("--top", metavar="N", type=int, help="flag the N riskiest rows, in place of a threshold")
    capacity.add_argument("--per", metavar="PERIOD", help="of each hour, day, week or month, or each value of a column")
    capacity.add_argument("--time", metavar="COL", help="the dates behind the periods (default: the model's time)")


def _add_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model.zip, or the folder that holds it")


def _add_use(parser: ArgumentParser) -> None:
    _add_model(parser)
    _add_data(parser)
    parser.add_argument("--history", metavar="FILE", help="the rows since training, with any labels that are known")
    _add_decision(parser)


def _add_data(parser: ArgumentParser, nargs: Any = None) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        nargs=nargs,
        help="CSV, TSV, ARFF or KEEL (each also compressed), Parquet (also a folder of parts) or a workbook",
    )
    reading = parser.add_argument_group("reading, where the file leaves it open")
    reading.add_argument("--encoding", help="if not UTF-8, UTF-16 or cp1252")
    reading.add_argument("--sheet", help="the workbook's sheet")
    reading.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    reading.add_argument("--day-first", action="store_const", const=True, help="01/02/2024 is 1 February")
    reading.add_argument("--month-first", action="store_const", const=False, dest="day_first", help="it is 2 January")


def _add_decision(parser: ArgumentParser) -> None:
    decision = parser.add_argument_group("decision")
    goal = decision.add_mutually_exclusive_group()
    goal.add_argument(
        "--metric",
        metavar="M",
        help="balanced_accuracy (the default at fit), g_mean, macro_f1, f1, mcc, precision, recall, accuracy, roc_auc, "
        "average_precision, log_loss, brier, recall@precision=0.8, recall@fpr=1%% or top=5%%",
    )
    goal.add_argument(
        "--cost",
        metavar="FP:FN",
        dest="metric",
        type="cost={}".format,
        help="minimise the cost of false alarms and misses, each a number or a column: 1:20, 5:amount",
    )
    decision.add_argument("--threshold", metavar="P", type=threshold, help="a probability, or native")
    decision.add_argument("--prevalence", metavar="P", type=float, help="the positive class's share in use")


def _add_rows(parser: Any) -> None:
    parser.add_argument("--group", metavar="COL", help="rows with the same value belong together")
    parser.add_argument("--weight", metavar="COL", help="each row's weight")


def _add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def threshold(text: str) -> float | str:
    return text if text in ("auto", "native") else float(text)


def time_gap(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
