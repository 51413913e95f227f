"""A description of the data for the report. The search never sees it."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors

from automl_imb.encoding.encoder import Encoder
from automl_imb.encoding.views import View
from automl_imb.schema.dataset import Dataset
from automl_imb.schema.table import parts

NEIGHBOURS = 5
MOST_CELLS = 300_000
MOST_RARE = 200


def profile(data: Dataset) -> dict[str, Any]:
    """Each column's share of missing values, and how the positive rows lie among their five nearest neighbours."""
    missing = {}
    for column, (block, span) in zip(data.schema.columns, parts(data.schema.columns), strict=True):
        if block == "counts":
            missing[column.name] = column.gaps
        else:
            first = getattr(data.table, block)[:: len(data.y) // 100_000 + 1, span.start]
            missing[column.name] = float(np.mean(first == -1 if block == "codes" else np.isnan(first)))
    return {"missing": {name: share for name, share in missing.items() if share}, "neighbours": _neighbours(data)}


def _neighbours(data: Dataset) -> dict[str, float] | None:
    width = data.table.numbers.shape[1] + 3 * data.table.codes.shape[1]
    # A uniform sample keeps the classes' densities in proportion.
    rows = np.random.default_rng(0).choice(len(data.y), min(len(data.y), MOST_CELLS // (width + 10)), replace=False)
    positive = data.y[rows] == data.classes.positive
    if not width or not NEIGHBOURS < positive.sum() < len(rows) - NEIGHBOURS:
        return None
    encoder = Encoder()
    encoded = encoder.fit_transform(replace(data.table, counts=None)[rows], positive)
    X = View("scaled", encoder.levels_).fit_transform(encoded, positive)
    index = NearestNeighbors(n_neighbors=NEIGHBOURS + 1, algorithm="brute").fit(X)
    asked = np.flatnonzero(positive)[:MOST_RARE]
    near = index.kneighbors(X[asked], return_distance=False)
    alike = np.minimum((positive[near] & (near != asked[:, None])).sum(axis=1), NEIGHBOURS)
    kinds = {"safe": alike >= 4, "borderline": (alike >= 2) & (alike < 4), "isolated": alike < 2}
    return {
        "overlap": float(1 - alike.mean() / NEIGHBOURS),
        **{name: float(each.mean()) for name, each in kinds.items()},
    }
