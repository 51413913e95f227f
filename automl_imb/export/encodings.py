"""`Encoder.transform` and `View.transform` as steps of a graph."""

from collections.abc import Sequence

import numpy as np

from automl_imb.contract.tensor import DOUBLE, Tensor, apply, hstack
from automl_imb.contract.tensor_trees import Steps, stepped
from automl_imb.encoding import views
from automl_imb.encoding.deviations import MOST_SPREADS, Usual
from automl_imb.encoding.encoder import Encoder
from automl_imb.encoding.views import View


def encoded(encoder: Encoder, numbers: Sequence[Tensor], codes: Tensor) -> tuple[list[Tensor], list[Tensor]]:
    """The blocks of its numbers, and those of its category codes."""
    wide = {at: _positions(encoder, codes, [at], unknown=-1) for at in encoder.shares_}
    shares = [position.index_into(encoder.shares_[at]) for at, position in wide.items()]
    frequencies = [position.index_into(np.log(np.append(encoder.counts_[at], 1))) for at, position in wide.items()]
    deviating = [_deviations(usual, numbers[0], wide[int(usual["category"])]) for usual in encoder.usual_]
    narrow = [_positions(encoder, codes, encoder.narrow_, unknown=np.nan)] if encoder.narrow_ else []
    return [*numbers, *shares, *frequencies, *deviating], narrow


def viewed(view: View, numbers: Sequence[Tensor], codes: Sequence[Tensor]) -> Tensor:
    X = hstack([*numbers, *codes])
    if view.name in views.UNENCODED:
        return X if view.origin_ is None else X - view.origin_
    flags = [apply("IsNaN", X.columns(view.flagged_)).cast(DOUBLE)] if len(view.flagged_) else []
    if view.levels:
        columns, wanted = views.one_hot(view.width_, tuple(view.levels))
        flags.append(apply("Equal", X.columns(columns), wanted.astype(float)).cast(DOUBLE))
    if not numbers:
        return _without_numbers(view, hstack(flags))
    filled = hstack(numbers).filled(view.fill_)
    standard = ((_ranked(view, filled) if view.name == "ranked" else filled) - view.mean_) * view.factor_
    standard = standard.clip(-views.LARGEST_SCORE, views.LARGEST_SCORE)
    if view.name == "encoded":
        return hstack([standard, *flags])
    scaled = standard / apply("Sqrt", 1 + standard * standard / views.DRAWN_IN**2)
    if view.name in ("scaled", "ranked"):
        return hstack([scaled, *flags])
    whitened = _rounded(scaled @ view.whitened(np.eye(view.width_)))
    if view.name == "whitened":
        return hstack([whitened, *flags])
    discriminants = _rounded(hstack([scaled, *flags]) @ view.discriminants_)
    return hstack([standard, *flags, whitened, discriminants, discriminants])


def _without_numbers(view: View, flags: Tensor) -> Tensor:
    return hstack([flags, *[_rounded(flags @ view.discriminants_)] * 2]) if view.name == "projected" else flags


def _positions(encoder: Encoder, codes: Tensor, categories: Sequence[int], unknown: float) -> Tensor:
    known = {at: encoder.values_[at] for at in categories}
    tables = [Steps.of_table(at, values, np.arange(len(values)), unknown, unknown) for at, values in known.items()]
    return stepped(codes, tables)


def _deviations(usual: Usual, numbers: Tensor, position: Tensor) -> Tensor:
    logarithms = (numbers.columns(usual["columns"]) / usual["units"]).arcsinh()
    scaled = ((logarithms - usual["centres"]) / usual["spreads"]).clip(-MOST_SPREADS, MOST_SPREADS)
    return (scaled - position.index_into(usual["means"].astype(float))) @ usual["axes"]


def _ranked(view: View, numbers: Tensor) -> Tensor:
    """Each cell finds its piece of the line through the knots. Beyond the first and last knot the line is flat."""
    pieces: list[tuple[float, float, float]] = []
    functions = []
    for at, (values, scores) in enumerate(view.knots_):
        functions.append(Steps(at, values, len(pieces) + np.arange(len(values) + 1), 0))
        slopes = [0, *np.diff(scores) / np.diff(values), 0]
        pieces += zip([values[0], *values], [scores[0], *scores], slopes, strict=True)
    piece = stepped(numbers, functions)
    start, score, slope = (piece.index_into(each) for each in np.array(pieces).T)
    return (numbers - start) * slope + score


def _rounded(products: Tensor) -> Tensor:
    return products + views.ROUNDER - views.ROUNDER
