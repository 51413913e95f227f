"""Opens a model with the decision that the options ask for."""

from argparse import Namespace
from pathlib import Path

from automl_imb.estimator import AutoImbClassifier, load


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
