"""Opens what a command's options name: a model with its decision, and further files of rows."""

import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from automl_imb.errors import InputError
from automl_imb.estimator import AutoImbClassifier, load
from automl_imb.model.fitted import FittedModel
from automl_imb.reading.files import read_labelled, read_table
from automl_imb.report.terminal import printable
from automl_imb.schema.spelling import Spelling


def model_file(path: str) -> Path:
    """The file that MODEL means, which may name a run's folder."""
    return Path(path, "model.zip") if Path(path).is_dir() else Path(path)


def load_model(path: str) -> AutoImbClassifier:
    return load(model_file(path))


def open_model(args: Namespace) -> AutoImbClassifier:
    model = load_model(args.model).set_params(decimal=args.decimal, day_first=args.day_first)
    if args.prevalence is not None:
        return model.set_objective(args.metric, threshold=args.threshold, prevalence=args.prevalence)
    if args.metric is not None or args.threshold is not None:
        return model.set_objective(args.metric, threshold=args.threshold)
    return model


def with_training(model: FittedModel, args: Namespace) -> FittedModel:
    """With the rows of --training, if there is one."""
    if not args.training:
        return model
    rows = read_table(args.training, encoding=args.encoding)
    return model.with_training_rows(rows, Spelling(args.decimal, args.day_first))


def label_column(model: AutoImbClassifier, args: Namespace) -> str:
    if not (target := args.target or model.model_.record.facts["data"]["target"]):
        raise InputError("The model does not know the name of its label column. Pass --target.")
    return target


def read_test(args: Namespace, target: str) -> tuple[pd.DataFrame, pd.Series] | None:
    if not args.test:
        return None
    X, y = read_labelled(args.test, target, encoding=args.encoding)
    say(f"In the test rows: {note}" for note in X.attrs["automl_imb.notes"])
    return X, y


def say(notes: Iterable[str | None]) -> None:
    """Tell the user each thing once, apart from the command's answer."""
    for note in dict.fromkeys(filter(None, notes)):
        print(printable(note), file=sys.stderr)
