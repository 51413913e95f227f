"""Gives a model the history that a command's files hold. Only times, entities, amounts and labels stay in memory."""

from argparse import Namespace

from automl_imb.history.events import Events
from automl_imb.model.fitted import FittedModel
from automl_imb.reading.files import read_chunks
from automl_imb.schema.frames import match_name
from automl_imb.schema.spelling import Spelling


def with_history(model: FittedModel, args: Namespace, notes: list[str], also_data: bool = False) -> FittedModel:
    """With that of --history. ``also_data`` adds DATA's rows, so that a piece of it can see those in other pieces."""
    sources: list[Events | None] = []
    if args.history:
        target = getattr(args, "target", None) or model.record.facts["data"]["target"]
        sources.append(_read(model, args.history, target, args, notes))
    if also_data and model.history:
        sources.append(_read(model, args.data, None, args, []))
    found = [each for each in sources if each is not None]
    return model.with_events(*found) if found else model


def _read(model: FittedModel, path: str, target: str | None, args: Namespace, notes: list[str]) -> Events | None:
    pieces = []
    for chunk in read_chunks(
        path, encoding=args.encoding, sheet=args.sheet if path == args.data else None, notes=notes
    ):
        label = target and match_name(target, list(chunk.columns))
        if len(chunk):
            pieces.append(
                model.read_events(chunk, chunk[label] if label else None, Spelling(args.decimal, args.day_first))
            )
    return Events.stacked(pieces) if pieces else None
