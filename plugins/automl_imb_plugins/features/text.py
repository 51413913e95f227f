"""Text as the score of a sparse linear model."""

import warnings

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.svm import LinearSVC

from automl_imb.contract import Context
from automl_imb_plugins.features.base import FeatureMaker, for_class, rare_targets
from automl_imb_plugins.features.columns import names_of
from automl_imb_plugins.features.ngrams import BUCKETS, term_matrix
from automl_imb_plugins.features.sizes import MOST_TEXT_TARGETS, wants_characters

# A loose fit ranks as well as an exact one, in a fifth of the time.
TOLERANCE = 0.5
MOST_PASSES = 30


class TextScores(FeatureMaker):
    """The score that a linear SVM gives the words, word pairs and character runs of all the text columns.

    A term is weighted by its inverse document frequency. It is then scaled by the root of its log count ratio between
    the classes, a milder form of Wang and Manning's NBSVM (ACL 2012). The training rows' scores are cross-fitted,
    and new rows get the mean of the folds' models.

    Parameters
    ----------
    C : float, default=0.3
        The SVM's.
    characters : bool or "auto", default="auto"
        Whether runs of three and four characters are terms too. With "auto" they are in columns of short texts.
    random_state : int, optional
    """

    def __init__(self, C: float = 0.3, characters: bool | str = "auto", random_state: int | None = None) -> None:
        self.C = C
        self.characters = characters
        self.random_state = random_state

    def _fit_columns(self, X: pd.DataFrame, y: np.ndarray, context: Context) -> np.ndarray:
        lengths = {name: X[name].fillna("").astype(object).map(len).mean() for name in names_of(X, "text")}
        self.texts_ = [(name, wants_characters(self.characters, length)) for name, length in lengths.items()]
        if not self.texts_:
            return self._columns(X)
        terms = self._terms(X)
        texts_with = np.bincount(terms.indices, minlength=BUCKETS)
        used = np.flatnonzero(texts_with > 1)
        self.rarity_ = np.zeros(BUCKETS, np.float32)
        self.rarity_[used] = 1 + np.log((1 + len(y)) / (1 + texts_with[used]))
        weighted = self._weighted(terms)[:, used]
        classes, targets = rare_targets(y, MOST_TEXT_TARGETS)
        scores = np.full((len(y), len(classes)), np.nan)
        fits = [self._fit_linear(weighted[train], targets[:, train]) for train, _ in context.folds]
        for (_, held_out), (weights, intercepts) in zip(context.folds, fits, strict=True):
            scores[held_out] = weighted[held_out] @ weights + intercepts
        if np.isnan(scores).any():  # Folds that go forward in time never train on the latest rows.
            fits = [self._fit_linear(weighted, targets)]
        self.weights_ = np.zeros((BUCKETS, len(classes)), np.float32)
        self.weights_[used], self.intercepts_ = (np.mean(each, axis=0) for each in zip(*fits, strict=True))
        for at in range(len(classes)):
            self._add_name(f"text score of {' and '.join(lengths)}{for_class(classes, at)}", list(lengths))
        return scores

    def _columns(self, X: pd.DataFrame) -> np.ndarray:
        if not self.texts_:
            return np.empty((len(X), 0))
        # Rows with the same texts are scored once.
        codes, _ = pd.factorize(pd.Series(zip(*(X[name].tolist() for name, _ in self.texts_), strict=True)))
        weighted = self._weighted(self._terms(X.iloc[np.unique_all(codes).indices]))
        scores = [_row_sums(weighted, weighted.data * weights[weighted.indices]) for weights in self.weights_.T]
        return (np.column_stack(scores) + self.intercepts_)[codes]

    def _terms(self, X: pd.DataFrame) -> sparse.csr_matrix:
        matrices = [term_matrix(X[name].to_numpy(), at, runs) for at, (name, runs) in enumerate(self.texts_)]
        return sum(matrices[1:], matrices[0])

    def _weighted(self, terms: sparse.csr_matrix) -> sparse.csr_matrix:
        """Each row with a length of 1."""
        values = terms.data * self.rarity_[terms.indices]
        lengths = np.sqrt(_row_sums(terms, values**2)).clip(min=1)
        terms.data = values / lengths.repeat(np.diff(terms.indptr))
        return terms

    def _fit_linear(self, weighted: sparse.csr_matrix, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights by term and target, and the intercepts."""
        n_terms = weighted.shape[1]
        weights, intercepts = np.zeros((n_terms, len(targets))), np.zeros(len(targets))
        in_all = np.bincount(weighted.indices, minlength=n_terms)
        for at, target in enumerate(targets):
            if n_terms and 0 < target.sum() < len(target):
                in_class = np.bincount(weighted[target].indices, minlength=n_terms)
                inside, outside = in_class + 1, in_all - in_class + 1
                scales = np.sqrt(np.abs(np.log(inside / inside.sum() * outside.sum() / outside)))
                scaled = weighted.copy()
                scaled.data *= scales[scaled.indices]
                svm = LinearSVC(
                    C=self.C, dual=True, tol=TOLERANCE, max_iter=MOST_PASSES, random_state=self.random_state
                )
                with warnings.catch_warnings(action="ignore"):
                    svm.fit(scaled, target)
                weights[:, at], intercepts[at] = svm.coef_[0] * scales, svm.intercept_[0]
        return weights, intercepts


def _row_sums(matrix: sparse.csr_matrix, values: np.ndarray) -> np.ndarray:
    """Of ``values``, which has one for each stored cell."""
    rows = np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))
    return np.bincount(rows, values, matrix.shape[0])
