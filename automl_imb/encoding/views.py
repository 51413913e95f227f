"""Feature views: the encoded matrix in the form that suits a kind of learner."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import ndtri
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.extmath import randomized_svd

from automl_imb.contract import far_origin

# The views that keep missing values and category codes.
UNENCODED = ("native", "coded")
# For each view that mixes columns, the nearest one that keeps every number's order.
UNMIXED = {"whitened": "scaled", "projected": "encoded"}
QUANTILES = 128
AXES = 64
# Added to each principal variance, so that whitening does not blow up directions that hold only rounding error.
RIDGE = 0.02
# Outliers are drawn in to at most so many standard deviations. In any view, a score stays within single precision.
DRAWN_IN = 5
LARGEST_SCORE = 1e30
# Adding and subtracting this rounds to about eight decimals.
ROUNDER = 1.5 * 2**26


class View(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turns the output of `Encoder` into one of the views.

    Every view but "native" and "coded" fills a missing number with the median, flags it, and one-hot encodes
    categories.

    Parameters
    ----------
    name : str
        "native" and "coded" only move a column that lies far from zero. "encoded" standardises numbers. "scaled" also
        draws in outliers. "ranked" maps their ranks onto a normal distribution. "whitened" also removes correlation
        from the scaled numbers. "projected" gives trees slanted cuts: it adds the whitened numbers and the linear
        discriminant scores to "encoded".
    levels : sequence of int
        `Encoder.levels_`.

    Attributes
    ----------
    categorical_ : tuple of tuple of int
        For each categorical feature, the output columns that stand for it.
    origin_ : ndarray or None
        What the native view subtracts from each column, if anything.
    """

    origin_: np.ndarray | None = None

    def __init__(self, name: str = "scaled", levels: Sequence[int] = ()) -> None:
        self.name, self.levels = name, levels

    def fit(self, X: np.ndarray, y: Any) -> View:
        self.width_ = X.shape[1] - len(self.levels)
        if self.name in UNENCODED:
            self.categorical_: tuple[tuple[int, ...], ...] = tuple((at,) for at in range(self.width_, X.shape[1]))
            self.origin_ = far_origin(X)
            if self.origin_ is not None:  # A code is a name, and must not be moved.
                self.origin_[self.width_ :] = 0
            return self
        numbers = X[:, : self.width_]
        missing = np.isnan(numbers)
        gappy = np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0))
        self.flagged_ = np.array(list({missing[:, at].tobytes(): at for at in gappy}.values()), int)
        self.fill_ = np.median(numbers[:: len(numbers) // 5000 + 1], axis=0)
        for at in np.flatnonzero(missing.any(axis=0)):
            self.fill_[at] = 0 if missing[:, at].all() else np.nanmedian(numbers[:, at])
        numbers = np.where(missing, self.fill_, numbers)
        if self.name == "ranked":
            self.knots_ = [_knots(column) for column in np.sort(numbers, axis=0).T]
            numbers = self._ranked(numbers)
        self.mean_, spread = numbers.mean(axis=0), numbers.std(axis=0)
        varies = (spread > 1e-12 * np.abs(self.mean_)) | (np.ptp(numbers, axis=0) >= 1)
        self.factor_ = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
        if self.name in ("whitened", "projected"):
            scaled = _drawn_in(self._standard(numbers))
            self.axes_, variances = _principal_axes(scaled - scaled.mean(axis=0))
            self.stretch_ = 1 / np.sqrt(variances + RIDGE)
            if self.name == "projected":
                self.discriminants_ = _discriminants(_joined([scaled, *self._flags(X)]), y)
        widths = [1] * len(self.flagged_) + [1 if count == 2 else count for count in self.levels]
        starts = self.width_ + np.cumsum([0, *widths])
        self.categorical_ = tuple(
            tuple(range(start, start + width)) for start, width in zip(starts, widths, strict=False)
        )
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        if self.name in UNENCODED:
            return X if self.origin_ is None else X - self.origin_
        numbers, flags = X[:, : self.width_], self._flags(X)
        if np.count_nonzero(missing := np.isnan(numbers)):
            numbers = np.where(missing, self.fill_, numbers)
        standard = self._standard(self._ranked(numbers) if self.name == "ranked" else numbers)
        if self.name == "encoded":
            return _joined([standard, *flags])
        scaled = _drawn_in(standard)
        if self.name in ("scaled", "ranked"):
            return _joined([scaled, *flags])
        whitened = self.whitened(scaled)
        if self.name == "whitened":
            return _joined([_rounded(whitened), *flags])
        discriminants = _rounded(_times(_joined([scaled, *flags]), self.discriminants_))
        # Twice, so that a random subset of the columns often has one.
        return _joined([standard, *flags, _rounded(whitened), discriminants, discriminants])

    def whitened(self, scaled: np.ndarray) -> np.ndarray:
        """The scaled numbers without their correlation. This is a linear map."""
        whitened = _times(scaled, self.axes_) * self.stretch_
        if self.width_ <= 2 * AXES:
            return _times(whitened, self.axes_.T)  # Back to the rotation in which each column keeps its meaning.
        if self.name == "whitened":
            return scaled + _times(whitened - _times(scaled, self.axes_), self.axes_.T)
        return whitened

    def _standard(self, numbers: np.ndarray) -> np.ndarray:
        """Trees work in single precision, which a large common offset, such as a timestamp's, would swamp."""
        scores = numbers - self.mean_
        scores *= self.factor_
        return np.minimum(np.maximum(scores, -LARGEST_SCORE, out=scores), LARGEST_SCORE, out=scores)

    def _ranked(self, numbers: np.ndarray) -> np.ndarray:
        ranked = np.empty_like(numbers)
        for at, (values, scores) in enumerate(self.knots_):
            ranked[:, at] = np.interp(numbers[:, at], values, scores)
        return ranked

    def _flags(self, X: np.ndarray) -> list[np.ndarray]:
        flags = [np.isnan(X[:, self.flagged_])] if len(self.flagged_) else []
        if self.levels:
            columns, codes = one_hot(self.width_, tuple(self.levels))
            flags.append(X[:, columns] == codes)
        return flags


@lru_cache(maxsize=64)
def one_hot(first: int, levels: tuple[int, ...]) -> np.ndarray:
    """Each flag's column and code. A category of two values needs only one."""
    return np.array([(first + at, code) for at, count in enumerate(levels) for code in range(count == 2, count)]).T


def _rounded(products: np.ndarray) -> np.ndarray:
    """A product's last digits depend on how many rows are multiplied at once, and trees would split on them."""
    products += ROUNDER
    products -= ROUNDER
    return products


def _drawn_in(scores: np.ndarray) -> np.ndarray:
    return scores / np.sqrt(1 + scores * scores / DRAWN_IN**2)


def _joined(blocks: list[np.ndarray]) -> np.ndarray:
    return np.concatenate(blocks, axis=1) if blocks[1:] else blocks[0]


def _times(X: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The product, laid out by column if ``X`` is."""
    return (matrix.T @ X.T).T if X.flags.fnc else X @ matrix


def _knots(ordered: np.ndarray) -> np.ndarray:
    """Some of a sorted column's values, above the normal scores of their middle ranks."""
    values = np.unique(ordered[np.linspace(0, len(ordered) - 1, QUANTILES).astype(int)])
    ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    return np.array([values, ndtri(ranks / (2 * len(ordered)))])


def _principal_axes(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if centred.shape[1] <= 2 * AXES:
        variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
        return axes, np.maximum(variances, 0)
    _, singular, axes = randomized_svd(centred, AXES, n_iter=2, random_state=0)
    return axes.T, singular**2 / len(centred)


def _discriminants(X: np.ndarray, y: Any) -> np.ndarray:
    """Fisher's directions, shrunk more as the columns near the rows in number."""
    y = np.unique(y, return_inverse=True)[1]
    means = np.array([X[y == code].mean(axis=0) for code in range(y.max() + 1)])
    within, gaps = X - means[y], (means[1:] - means[:1] if len(means) == 2 else means - X.mean(axis=0)).T
    axes, variances = _principal_axes(within)
    ridge = 0.005 + (X.shape[1] / len(X)) ** 2
    inside = axes.T @ gaps
    return axes @ (inside / (variances + ridge)[:, None]) + (gaps - axes @ inside) / (1 + ridge)
