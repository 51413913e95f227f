"""Synthetic tables with 0.1% positives, from which any number of fresh rows can be drawn."""

import numpy as np

SHARE = 0.001
COLUMNS = 8
KINDS = ("shifted", "clustered", "heavy-tailed", "hidden")


def draw(kind, y, rng):
    """Rows for the labels ``y``. The kinds differ in what makes a negative row score highly."""
    X, positives = rng.standard_normal((len(y), COLUMNS)), np.flatnonzero(y)
    if kind == "shifted":  # Normal classes, which a linear model suits.
        X[positives, :4] += 2.25
    elif kind == "clustered":  # Two kinds of positive, which no one line parts from the rest.
        X[positives, :3] += 2.7 * rng.choice([-1, 1], (len(positives), 1))
    elif kind == "heavy-tailed":  # One negative in a hundred is an outlier.
        X[rng.random(len(y)) < 0.01] *= 2
        X[positives] = 0.8 * rng.standard_normal((len(positives), COLUMNS)) + [2.3, 2.3, 2.3, 2.3, 0, 0, 0, 0]
    else:  # Four positives in ten leave hardly a trace.
        X[positives, :4] += np.where(rng.random((len(positives), 1)) < 0.4, 0.7, 2.2)
    return X


def training_table(kind, rows, rng):
    y = (rng.random(rows) < SHARE).astype(int)
    return draw(kind, y, rng), y


def fresh_table(kind, rng, negatives=1_000_000, positives=20_000):
    """Far more positives than their share, which makes recall exact. The weights restore that share."""
    y = np.repeat([0, 1], [negatives, positives])
    return draw(kind, y, rng), y, np.where(y, SHARE / positives, (1 - SHARE) / negatives)
