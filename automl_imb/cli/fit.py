"""automl-imb fit"""

import shlex
from argparse import Namespace

from automl_imb.cli import outputs
from automl_imb.cli.protected import FILES
from automl_imb.errors import InputError
from automl_imb.estimator import AutoImbClassifier
from automl_imb.execution.interrupts import deferring_interrupt
from automl_imb.model.file import to_json
from automl_imb.reading.files import read_labelled
from automl_imb.report.terminal import format_fields, format_run


def run(args: Namespace) -> None:
    X, y = read_labelled(args.data, args.target, encoding=args.encoding, sheet=args.sheet)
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
        pos_label=args.pos_label,
        types=_types(args.type),
        drop=args.drop,
        keep=args.keep,
        threshold="auto" if args.threshold is None else args.threshold,
        prevalence=args.prevalence,
        ensemble=not args.no_ensemble,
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
        model.fit(X, y, groups=args.group, time=args.time, sample_weight=args.weight)
        with deferring_interrupt():
            summary = outputs.write_results(model, folder, args)
    if args.json:
        print(to_json(summary))
        return
    earlier, logged = summary.get("earlier"), summary["mlflow"]
    fields = [
        ("Saved", f"{folder}: {', '.join(FILES)}"),
        ("Earlier", earlier and f"The model that was there is now in {earlier}"),
        ("MLflow", logged and f"run {logged['run_id']}; browse it with: automl-imb ui"),
    ]
    print(f"{format_run(model.model_)}\n\n{format_fields(fields)}")
    print(f"{'Next':<12}automl-imb predict {shlex.quote(str(folder / 'model.zip'))} NEW_DATA")


def _types(options: list[str] | None) -> dict[str, str] | None:
    types = {}
    for option in options or ():
        column, _, kind = option.rpartition(":")
        if not column:
            raise InputError(f"Give --type as COL:KIND, such as zip:category, not {option!r}.")
        types[column] = kind
    return types or None
