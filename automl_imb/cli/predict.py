"""automl-imb predict"""

import sys
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from automl_imb.atomic import replacing
from automl_imb.cli.inputs import open_model
from automl_imb.errors import InputError
from automl_imb.reading.files import read_chunks
from automl_imb.reading.writing import write_csv
from automl_imb.schema.schema import find_column


def run(args: Namespace) -> None:
    model = open_model(args)
    with ExitStack() as stack:
        stream = sys.stdout
        if args.out:
            if Path(args.out).resolve() in (Path(args.data).resolve(), Path(args.model).resolve()):
                raise InputError(f"--out would overwrite {args.out}, which is an input. Name another file.")
            if not Path(args.out).resolve().parent.is_dir() or Path(args.out).is_dir():
                raise InputError(f"--out must name a file in a folder that exists, not {args.out}.")
            stream = stack.enter_context(stack.enter_context(replacing(args.out)).open("w", encoding="utf-8"))
        for number, chunk in enumerate(read_chunks(args.data, encoding=args.encoding, sheet=args.sheet)):
            ids = chunk[[find_column(name, chunk) for name in args.id]]
            write_csv(pd.concat([ids, model.predict_frame(chunk)], axis=1), stream, header=number == 0)
