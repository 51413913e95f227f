"""Chooses which held-out rows of a large table to keep as evidence, and what each then weighs."""

import numpy as np

# For each class, so many rows of other classes that look most like it are kept. A threshold that flags more than
# these also flags a hundred or more rows of the sample, which measure it to within a few percent.
LIKELIEST_ERRORS = 5000


def likeliest_errors(proba: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Marks the rows that a strict threshold would wrongly flag first, for any class."""
    marked = np.zeros(len(y), bool)
    for code in range(proba.shape[1]):
        others = np.flatnonzero(y != code)
        if len(others) > LIKELIEST_ERRORS:
            others = others[np.argpartition(proba[others, code], -LIKELIEST_ERRORS)[-LIKELIEST_ERRORS:]]
        marked[others] = True
    return marked


def compact_weights(y: np.ndarray, weights: np.ndarray, exact: np.ndarray, sampled: np.ndarray) -> np.ndarray:
    """A weight for each row, or zero if it is not kept. Every class keeps its total.

    The ``exact`` rows stand for themselves. The ``sampled`` ones among the others stand for all the others.
    """
    classes = y.max() + 1
    represented = np.bincount(y, weights * ~exact, classes)
    representing = np.bincount(y, weights * (sampled & ~exact), classes)
    factors = np.divide(represented, representing, out=np.ones(classes), where=representing > 0)
    stands_alone = exact | (representing == 0)[y]
    return weights * np.where(stands_alone, 1, factors[y] * sampled)
