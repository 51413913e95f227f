"""A `TrainingData` as the plain data of a model file, and back."""

from dataclasses import asdict
from typing import Any

import numpy as np

from automl_imb.model.training import TrainingData
from automl_imb.schema.census import Bins
from automl_imb.schema.column import Column
from automl_imb.schema.schema import Schema
from automl_imb.schema.table import Table, word_counts


def flatten_training(training: TrainingData | None, schema: Schema) -> dict[str, Any] | None:
    """The bins go into two long arrays, since a file with an array for each column would be slow to open."""
    if training is None:
        return None
    rows = training.background
    return {
        "numbers": rows.numbers,
        "codes": rows.codes,
        "history_columns": [asdict(column) for column in rows.columns[len(schema.columns) :]],
        "cells": {name: values.tolist() if values.dtype == object else values for name, values in rows.cells.items()},
        "edges": np.concatenate([each.edges for each in training.bins]).astype(float),
        "counts": np.hstack([each.counts for each in training.bins]),
        "sizes": np.array([(len(each.edges), each.counts.shape[1]) for each in training.bins]),
        "class_shares": training.class_shares,
        "clustering": np.array([each.clustering for each in training.bins]),
    }


def restore_training(stored: dict[str, Any] | None, schema: Schema) -> TrainingData | None:
    if stored is None:
        return None
    columns = [*schema.columns, *(Column(**each) for each in stored["history_columns"])]
    cells = {name: np.array(each, object) if isinstance(each, list) else each for name, each in stored["cells"].items()}
    edge_ends, count_ends = stored["sizes"].cumsum(axis=0)[:-1].T
    edges, counts = np.split(stored["edges"], edge_ends), np.split(stored["counts"], count_ends, axis=1)
    bins = map(Bins, edges, counts, stored["clustering"], strict=True)
    background = Table(stored["numbers"], stored["codes"], word_counts(columns, cells), columns, cells)
    return TrainingData(background, list(bins), stored["class_shares"])
