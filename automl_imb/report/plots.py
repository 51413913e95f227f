"""The report's figures, as SVG."""

import base64
import io
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import precision_recall_curve, roc_curve

from automl_imb.metrics.predictions import Predictions

COLOUR, GREY = "#1f6f8b", "#999999"
NOT_TUNED = "not from a tuner"
LABEL_LENGTH = 18


def curves(predictions: Predictions) -> dict[str, bytes]:
    """Precision-recall, ROC and calibration of the positive class."""
    hit = predictions.y == predictions.positive
    chance = predictions.proba[:, predictions.positive]
    weights = predictions.weights
    if not 0 < hit.sum() < len(hit):
        return {}
    precision, recall, _ = precision_recall_curve(hit, chance, sample_weight=weights, drop_intermediate=True)
    recall_plot = _axes("Recall", "Precision")
    recall_plot.step(recall, precision, where="post", color=COLOUR)
    recall_plot.axhline(predictions.prior[predictions.positive], color=GREY, linestyle=":")
    roc_plot = _axes("False-positive rate", "Recall")
    roc_plot.plot(*roc_curve(hit, chance, sample_weight=weights)[:2], color=COLOUR)
    roc_plot.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    # Each bin expects the same number of positives; bins of equal rows would hold almost none.
    order = np.argsort(chance)
    expected = (chance * weights)[order].cumsum()
    bins = np.unique(
        (expected / expected[-1] * np.clip(hit.sum() // 10, 3, 10) - 1e-9).astype(int), return_inverse=True
    )[1]
    said, seen = (
        np.bincount(bins, (each * weights)[order]) / np.bincount(bins, weights[order]) for each in (chance, hit)
    )
    calibration_plot, top = _axes("Predicted probability", "Observed share"), 1.1 * max(said.max(), seen.max())
    calibration_plot.plot([0, top], [0, top], color=GREY, linestyle=":")
    calibration_plot.plot(said, seen, "o-", color=COLOUR)
    plots = {"precision-recall": recall_plot, "roc": roc_plot, "calibration": calibration_plot}
    return {title: as_svg(axes.figure) for title, axes in plots.items()}


def effects(curves: Mapping[str, pd.Series]) -> dict[str, bytes]:
    """A plot for each column's probability by value, all on one scale."""
    top = 1.1 * max((curve.max() for curve in curves.values()), default=0) or 1
    drawn = {}
    for name, curve in curves.items():
        if isinstance(curve.index, pd.CategoricalIndex):
            axes = _axes("Mean probability", "", height=2.3)
            axes.barh(range(len(curve)), curve.sort_values(), color=COLOUR)
            labels = [_short(value) for value in curve.sort_values().index]
            axes.set_yticks(range(len(curve)), labels, parse_math=False)
            axes.set_xlim(0, top)
        else:
            axes = _axes("", "Mean probability", height=2.3)
            axes.plot(curve.index, curve, "o-", color=COLOUR, markersize=3)
            axes.xaxis.set_major_locator(MaxNLocator(2 if isinstance(curve.index, pd.DatetimeIndex) else 4))
            axes.set_ylim(0, top)
        # As text, a value in any script is drawn with the browser's fonts, whatever glyphs ours lacks.
        with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings(action="ignore", category=UserWarning):
            drawn[name] = as_svg(axes.figure)
    return drawn


def _short(value: str) -> str:
    value = "".join(each if each.isprintable() else " " for each in value)
    return value if len(value) <= LABEL_LENGTH else f"{value[: LABEL_LENGTH - 1]}…"


def gains_chart(gains: pd.DataFrame, rival: pd.DataFrame | None) -> bytes:
    axes = _axes("Share of rows, highest scores first", "Share of positives")
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    for curve, colour, label in ((rival, GREY, "the other"), (gains, COLOUR, "this model")):
        if curve is not None:
            axes.plot(np.append(0, curve["reached"]), np.append(0, curve["caught"]), color=colour, label=label)
    if rival is not None:
        axes.legend(frameon=False, loc="lower right")
    return as_svg(axes.figure)


def search_progress(leaderboard: pd.DataFrame, metric: str, higher_is_better: bool) -> bytes:
    trials = leaderboard[leaderboard["status"] == "complete"].sort_values("trial")
    axes = _axes("Trial", f"Inner {metric}", width=7)
    for name, part in trials.groupby(trials["tuner"].where(trials["origin"] == "tuner", NOT_TUNED)):
        style: Any = {"color": GREY, "linestyle": ""} if name == NOT_TUNED else {"linewidth": 0.6}
        axes.plot(part["trial"], part["score"], marker="o", markersize=4, label=name, **style)
    best = trials["score"].cummax() if higher_is_better else trials["score"].cummin()
    axes.step(trials["trial"], best, where="post", color="black", linewidth=0.8, label="best so far")
    axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return as_svg(axes.figure)


def _axes(x: str, y: str, width: float = 3.4, height: float = 2.9) -> Axes:
    axes = Figure(figsize=(width, height), layout="constrained").add_subplot(xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def as_svg(figure: Any) -> bytes:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()


def as_image(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
