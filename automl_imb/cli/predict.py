"""automl-imb predict"""

import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from automl_imb.cli.history import with_history
from automl_imb.cli.inputs import model_file, open_model
from automl_imb.cli.protected import check_output_file
from automl_imb.estimator import AutoImbClassifier
from automl_imb.reading.files import read_chunks
from automl_imb.reading.writing import save_chunks, write_csv_chunks
from automl_imb.report.terminal import printable
from automl_imb.schema.frames import find_column
from automl_imb.schema.gaps import GapCount
from automl_imb.schema.spelling import Spelling

# Marks an id column whose name one of the answer's columns has too.
INPUT_PREFIX = "input_"


def run(args: Namespace) -> None:
    model = open_model(args)
    notes: list[str] = []
    answers = _answers(model, args, notes)
    if args.out:
        check_output_file(Path(args.out), model_file(args.model), Path(args.data))
        if args.history:
            check_output_file(Path(args.out), model_file(args.model), Path(args.history))
        save_chunks(answers, Path(args.out))
    else:
        write_csv_chunks(answers, sys.stdout)
    for note in dict.fromkeys(notes):
        print(printable(note), file=sys.stderr)


def _answers(model: AutoImbClassifier, args: Namespace, notes: list[str]) -> Iterator[pd.DataFrame]:
    """Yield the ids and the answer of each row, in order."""
    gaps = GapCount(model.model_.schema.columns)
    spelling = Spelling(args.decimal, args.day_first)
    fitted = with_history(model.model_, args, notes, also_data=True)
    for chunk in read_chunks(args.data, encoding=args.encoding, sheet=args.sheet, notes=notes):
        ids = chunk[list(dict.fromkeys(find_column(name, chunk) for name in args.id))]
        answers = fitted.predict_frame(chunk, spelling, gaps)
        yield pd.concat([_named_apart(ids, answers.columns, notes), answers], axis=1)
    notes.extend(gaps.warnings())


def _named_apart(ids: pd.DataFrame, taken: pd.Index, notes: list[str]) -> pd.DataFrame:
    for name in ids.columns.intersection(taken):
        free = INPUT_PREFIX + name
        while free in ids.columns:
            free = INPUT_PREFIX + free
        ids = ids.rename(columns={name: free})
        notes.append(f"The id column {name!r} is written as {free!r}, since the answers have a column of that name.")
    return ids
