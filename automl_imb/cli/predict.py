"""automl-imb predict"""

import pickle
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterable

import pandas as pd

from automl_imb.analysis.capacity import Capacity, ranks_in
from automl_imb.analysis.explain import Explainer
from automl_imb.cli.history import with_history
from automl_imb.cli.inputs import open_model, say, with_training
from automl_imb.cli.protected import checked_output
from automl_imb.model.fitted import FittedModel
from automl_imb.reading.files import read_chunks
from automl_imb.reading.writing import save_chunks, write_csv_chunks
from automl_imb.schema.frames import find_column, free_name
from automl_imb.schema.gaps import GapCount
from automl_imb.schema.spelling import Spelling

# Rows of the data, and what is said of them.
Answered = Iterable[tuple[pd.DataFrame, pd.DataFrame]]


def run(args: Namespace) -> None:
    notes: list[str] = []
    model = open_model(args).model_
    capacity, out = Capacity.of(args.top, args.per, args.time), checked_output(args, "out")
    model = with_history(with_training(model, args), args, notes, also_data=True)
    answered = _answers(model, args, notes)
    if capacity:
        answered = _within_capacity(answered, capacity, model, args)
    chunks = (pd.concat([_ids(rows, args.id, answers.columns, notes), answers], axis=1) for rows, answers in answered)
    if out:
        save_chunks(chunks, out)
    else:
        write_csv_chunks(chunks, sys.stdout)
    say(notes)


def _answers(model: FittedModel, args: Namespace, notes: list[str]) -> Answered:
    gaps = GapCount(model.schema.columns)
    spelling = Spelling(args.decimal, args.day_first)
    explainer = None if args.reasons is None else Explainer(model, args.label)
    for chunk in read_chunks(args.data, encoding=args.encoding, sheet=args.sheet, notes=notes):
        table = model.table_of(chunk, spelling, gaps)
        answers = model.predict_frame(table, chunk, spelling)
        if explainer:
            answers = pd.concat([answers, explainer.reasons(table, chunk, args.reasons)], axis=1)
        yield chunk, answers
    notes.extend(gaps.warnings())


def _within_capacity(answered: Answered, capacity: Capacity, model: FittedModel, args: Namespace) -> Answered:
    """No row's flag is known until all are scored, so the answers wait on disk."""
    spelling = Spelling(args.decimal, args.day_first)
    with tempfile.TemporaryFile() as waiting:
        queues = []
        for rows, answers in answered:
            queues.append(capacity.queue(model, rows, answers[model.probability_columns].to_numpy(), spelling))
            pickle.dump((rows[_named(args.id, rows)], answers), waiting)
        ranks, start = ranks_in(pd.concat(queues, ignore_index=True)), 0
        waiting.seek(0)
        for queue in queues:
            rows, answers = pickle.load(waiting)
            own_ranks, start = ranks[start : start + len(queue)], start + len(queue)
            yield rows, capacity.applied(model, answers, own_ranks, queue["priority"].to_numpy())


def _named(names: Iterable[str], rows: pd.DataFrame) -> list[str]:
    return list(dict.fromkeys(find_column(name, rows) for name in names))


def _ids(rows: pd.DataFrame, names: Iterable[str], taken: pd.Index, notes: list[str]) -> pd.DataFrame:
    ids = rows[_named(names, rows)]
    for name in ids.columns.intersection(taken):
        free = free_name(name, ids.columns)
        ids = ids.rename(columns={name: free})
        notes.append(f"The id column {name!r} is written as {free!r}, since the answers have a column of that name.")
    return ids
