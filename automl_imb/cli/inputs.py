"""What several commands read: a labelled table, and a model with the decision that the options ask for."""

from argparse import Namespace
from pathlib import Path

import pandas as pd

from automl_imb.data.files import read_table
from automl_imb.data.labels import typed_labels
from automl_imb.data.schema import find_column
from automl_imb.estimator import AutoImbClassifier, load


def read_labelled(args: Namespace, target: str) -> tuple[pd.DataFrame, pd.Series]:
    frame = read_table(args.data, encoding=args.encoding, sheet=args.sheet)
    labels = frame.pop(find_column(target, frame))
    return frame, typed_labels(labels)


def open_model(args: Namespace) -> AutoImbClassifier:
    path = Path(args.model)
    model = load(path / "model.zip" if path.is_dir() else path).set_params(
        decimal=args.decimal, day_first=args.day_first
    )
    if args.prevalence is not None:
        return model.set_objective(args.metric, threshold=args.threshold, prevalence=args.prevalence)
    if args.metric is not None or args.threshold is not None:
        return model.set_objective(args.metric, threshold=args.threshold)
    return model
