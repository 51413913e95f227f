"""automl-imb fit"""

from argparse import Namespace

from automl_imb.cli import outputs
from automl_imb.cli.inputs import read_test
from automl_imb.errors import InputError
from automl_imb.estimator import AutoImbClassifier
from automl_imb.execution.interrupts import deferring_interrupt
from automl_imb.reading.files import read_labelled

DIRECTIONS = {"+": 1, "+1": 1, "1": 1, "-": -1, "-1": -1}


def run(args: Namespace) -> None:
    X, y = read_labelled(args.data, args.target, encoding=args.encoding, sheet=args.sheet)
    test = read_test(args, args.target)
    folder = outputs.choose_folder(args)
    model = AutoImbClassifier(
        args.metric or "balanced_accuracy",
        time_budget="auto" if args.time_budget is None else args.time_budget,
        max_trials=args.max_trials,
        samplers=args.sampler,
        classifiers=args.classifier,
        tuners=args.tuner,
        selectors=args.selector,
        features=args.features,
        outer_cv="auto" if args.outer_cv is None else args.outer_cv or None,
        time_gap=args.time_gap,
        entities=args.entity,
        label_delay=args.label_delay,
        monotone=_monotone(args.monotone),
        pos_label=args.pos_label,
        types=_types(args.type),
        drop=args.drop,
        keep=args.keep,
        threshold="auto" if args.threshold is None else args.threshold,
        prevalence=args.prevalence,
        ensemble=not args.no_ensemble,
        portable=bool(args.portable),
        decimal=args.decimal,
        day_first=args.day_first,
        n_jobs=args.n_jobs,
        executor=args.scheduler,
        run_dir=folder,
        tracking=not args.no_tracking,
        random_state=args.seed,
        verbose=True,
    )
    with outputs.holding(folder):
        model.fit(X, y, groups=args.group, time=args.time, sample_weight=args.weight, test=test)
        with deferring_interrupt():
            summary = outputs.write_results(model, folder, args)
    outputs.show_results(model, summary, args.json)


def _types(options: list[str] | None) -> dict[str, str] | None:
    types = {}
    for option in options or ():
        column, _, kind = option.rpartition(":")
        if not column:
            raise InputError(f"Give --type as COL:KIND, such as zip:category, not {option!r}.")
        types[column] = kind
    return types or None


def _monotone(options: list[str] | None) -> dict[str, int] | None:
    signs = {}
    for option in options or ():
        column, _, direction = option.rpartition(":")
        if not column or direction.strip() not in DIRECTIONS:
            raise InputError(f"Give --monotone as COL:+ or COL:-, such as arrears:+, not {option!r}.")
        signs[column] = DIRECTIONS[direction.strip()]
    return signs or None
