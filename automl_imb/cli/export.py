"""automl-imb export"""

import shutil
import tempfile
from argparse import Namespace
from pathlib import Path

import optuna

from automl_imb.atomic import replacing
from automl_imb.cli.inputs import load_model
from automl_imb.errors import InputError
from automl_imb.estimator import AutoImbClassifier


def run(args: Namespace) -> None:
    model = load_model(args.model)
    if Path(args.out).exists() or not Path(args.out).resolve().parent.is_dir():
        raise InputError(f"--out must name a new file in a folder that exists, not {args.out}.")
    if Path(args.out).suffix.lower() == ".onnx":
        model.export(args.out)
        print(f"Wrote {args.out}, after checking it against the model. It runs with onnxruntime alone.")
    else:
        _write_studies(model, args)


def _write_studies(model: AutoImbClassifier, args: Namespace) -> None:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    # In a database URL, a ? or % in the user's path would name another file.
    with tempfile.TemporaryDirectory() as scratch, replacing(args.out) as partial:
        database = Path(scratch, "studies.db")
        storage = optuna.storages.RDBStorage(f"sqlite:///{database}")
        studies = model.to_optuna(storage)
        storage.engine.dispose()
        shutil.copyfile(database, partial)
    print(f"Wrote {len(studies)} studies. Browse them with: optuna-dashboard sqlite:///{args.out}")
