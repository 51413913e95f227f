"""Opens a model with the decision that the options ask for."""

from argparse import Namespace
from pathlib import Path

from automl_imb.estimator import AutoImbClassifier, load


def load_model(path: str) -> AutoImbClassifier:
    return load(Path(path, "model.zip") if Path(path).is_dir() else path)


def open_model(args: Namespace) -> AutoImbClassifier:
    model = load_model(args.model).set_params(decimal=args.decimal, day_first=args.day_first)
    if args.prevalence is not None:
        return model.set_objective(args.metric, threshold=args.threshold, prevalence=args.prevalence)
    if args.metric is not None or args.threshold is not None:
        return model.set_objective(args.metric, threshold=args.threshold)
    return model
