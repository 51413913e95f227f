"""The page that `evaluate` writes, for someone who must sign a model off."""

from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from automl_imb.analysis.audit import Audit, largest_slice
from automl_imb.atomic import write_text
from automl_imb.metrics import bands
from automl_imb.report import plots
from automl_imb.report import summary as words
from automl_imb.report.page import render

SLICE_RATES = ("positive_share", "flagged_share", "recall", "precision", "false_positive_rate", "roc_auc")


def write_validation(audit: Audit, name: str, path: str | Path) -> None:
    model, predictions = audit.model, audit.scored.predictions
    summary = words.summarise(model)
    rival = audit.rival and audit.rival.predictions
    drawn = plots.curves(predictions)
    if drawn:
        drawn["gains"] = plots.gains_chart(bands.gains(predictions), bands.gains(rival) if rival else None)
    page = render(
        "validation.html",
        name=name,
        today=date.today(),
        summary=summary,
        words=words,
        decision=words.describe_decision(audit),
        rows=len(predictions.y),
        positives=np.count_nonzero(predictions.y == predictions.positive),
        metrics=audit.overall.to_dict("index"),
        has_rival=rival is not None,
        bands=bands.score_bands(predictions).to_dict("records"),
        ks=bands.ks_statistic(predictions),
        images={title: plots.as_image(svg) for title, svg in drawn.items()},
        slices=_slices(audit, summary["metric"]),
    )
    write_text(path, page)


def _slices(audit: Audit, metric: str) -> list[dict[str, Any]]:
    return [
        {
            "column": column,
            "largest": largest_slice(audit.slices[column]),
            "metrics": {
                name: table.xs(name, level="metric").to_dict("index")
                for name in dict.fromkeys((metric, *SLICE_RATES))
                if name in table.index.unique("metric")
            },
        }
        for column, table in audit.sliced.items()
    ]
