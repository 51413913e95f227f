"""A neural network for tables of thousands of rows and more."""

from typing import Any

import numpy as np
from scipy.special import log_softmax
from sklearn.utils import check_random_state

from automl_imb.contract import Context
from automl_imb_plugins.classifiers.base import require_shapes
from automl_imb_plugins.classifiers.networks.layers import Adam, Layers, gradients, initial_layers, output
from automl_imb_plugins.classifiers.stopping import Sample, StopsEarly

# A pass over the rows takes at least so many steps, of so many rows.
FEWEST_STEPS = 24
FEWEST_BATCH_ROWS = 32
MOST_BATCH_ROWS = 256
# The validation loss is measured after each pass, or after so many rows if that is sooner.
MOST_EPOCH_ROWS = 50_000
MOST_EPOCHS = 200
# With no rows to watch, it trains for so many.
BLIND_EPOCHS = 15
# It waits for a gain for so many, and for this share of those that the best took.
PATIENCE = 4
PATIENT_SHARE = 0.2
# A fall in the validation loss by less than this share is no reason to go on.
LEAST_GAIN = 3e-4
# What is kept is a running mean of the layers, in which each step counts this much.
AVERAGING = 0.02
# Only so many columns are cut into bins, which bounds the width of the first layer.
MOST_BINNED = 64
BINNING_ROWS = 10_000
# Dropout masks are cut from a store of so many rows, since drawing them afresh takes as long as the rest of a step.
MASK_ROWS = 4096
BLOCK_ROWS = 4096


class NetworkClassifier(StopsEarly):
    """A multilayer perceptron that is trained by Adam, averages its weights, and stops early.

    It takes columns on a common scale. The bins are the piecewise-linear encoding of Gorishniy, Rubachev and Babenko
    (NeurIPS 2022), here given beside the columns themselves. scikit-learn's ``MLPClassifier`` has no dropout, no
    sparsity, and no way to watch given rows.

    Parameters
    ----------
    units : int, default=128
        The width of the first hidden layer. Any others have half as many.
    layers : int, default=2
        How many hidden layers there are.
    bins : int, default=0
        Into how many quantiles each column is also cut, which lets the network learn sharp steps.
    dropout : float, default=0.25
        The share of the hidden units that each training row goes without.
    sparsity : float, default=0.1
        The strength of a group-lasso penalty on each input's weights, which shuts out the useless inputs.
    learning_rate : float, default=0.003
    random_state : int or RandomState, optional

    Attributes
    ----------
    layers_ : list of ndarray
        Each layer's weights, above a last row of biases.
    n_iter_ : int
        The epoch whose layers were kept.
    """

    def __init__(
        self,
        units: int = 128,
        layers: int = 2,
        bins: int = 0,
        dropout: float = 0.25,
        sparsity: float = 0.1,
        learning_rate: float = 0.003,
        random_state: Any = None,
    ) -> None:
        self.units = units
        self.layers = layers
        self.bins = bins
        self.dropout = dropout
        self.sparsity = sparsity
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, context: Context | None = None) -> NetworkClassifier:
        if not (self.units >= 2 and self.layers >= 1 and 0 <= self.dropout < 1 and self.learning_rate > 0):
            raise ValueError("It needs 2 or more units, 1 or more layers, a dropout below 1 and a positive rate.")
        self._fit_in_steps(Sample(*self._training_rows(X, y, sample_weight)), context, MOST_EPOCHS, BLIND_EPOCHS)
        return self

    def check_loaded(self) -> None:
        binned = self.binned_.shape
        require_shapes(self, lows_=binned, widths_=binned, centre_=(self.n_features_in_ + len(self.binned_),))
        if self.layers_[-1].shape[1] != self._n_scores or not all(np.isfinite(each).all() for each in self.layers_):
            raise ValueError("a network's layers are not finite, or are for other classes")

    def _scores(self, X: np.ndarray) -> np.ndarray:
        """In double precision, so that a row's score hardly depends on its batch."""
        layers = [layer.astype(float) for layer in self.layers_]
        blocks = (self._inputs(X[start : start + BLOCK_ROWS], float) for start in range(0, len(X), BLOCK_ROWS))
        return np.concatenate([output(layers, block) for block in blocks])

    def _fit_inputs(self, X: np.ndarray) -> None:
        """Each bin's column, lower edge and width, and each input's mean."""
        edges = [np.unique(column) for column in np.quantile(X, np.linspace(0, 1, self.bins + 1), 0, method="lower").T]
        cut = [at for at, each in enumerate(edges) if len(each) > 2][:MOST_BINNED]
        self.binned_ = np.array([at for at in cut for _ in edges[at][1:]], int)
        self.lows_ = np.array([low for at in cut for low in edges[at][:-1]])
        self.widths_ = np.array([width for at in cut for width in np.diff(edges[at])])
        self.centre_ = np.zeros(X.shape[1] + len(self.binned_))
        self.centre_ = self._inputs(X, float).mean(axis=0)

    def _inputs(self, X: np.ndarray, dtype: Any) -> np.ndarray:
        inputs = np.empty((len(X), len(self.centre_)), dtype)
        for start in range(0, len(X), BLOCK_ROWS):
            block = X[start : start + BLOCK_ROWS]
            filled = np.clip((block[:, self.binned_] - self.lows_) / self.widths_, 0, 1)
            inputs[start : start + BLOCK_ROWS] = np.hstack([block, filled]) - self.centre_
        return inputs

    def _train(self, rows: Sample, steps: int, watched: Sample | None, context: Context) -> int:
        self._fit_inputs(rows.X[:: len(rows.X) // BINNING_ROWS + 1])
        rows = Sample(self._inputs(rows.X, np.float32), rows.codes, rows.weights / rows.weights.mean())
        if watched:
            watched = watched._replace(X=self._inputs(watched.X, np.float32))
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        log_shares = np.log(np.bincount(rows.codes, rows.weights))
        biases = np.diff(log_shares) if self._n_scores == 1 else log_shares - log_shares.mean()
        hidden = [self.units, *[self.units // 2] * (self.layers - 1)]
        trainer = _Trainer(self, initial_layers([rows.X.shape[1], *hidden, self._n_scores], biases, rng), rows, rng)
        least = np.inf
        gained_at = 0
        for epoch in range(1, steps + 1):
            trainer.run_epoch()
            loss = _log_loss(output(trainer.averaged, watched.X), watched) if watched else 1 / epoch
            if loss < least * (1 - LEAST_GAIN):
                gained_at = epoch
            if loss < least or epoch == 1:
                least = loss
                self.layers_ = [layer.copy() for layer in trainer.averaged]
                self.n_iter_ = epoch
            if epoch > gained_at * (1 + PATIENT_SHARE) + PATIENCE or context.out_of_time():
                break
        return self.n_iter_


class _Trainer:
    """The state of one training run. ``averaged`` is the running mean of its layers."""

    def __init__(self, network: NetworkClassifier, layers: Layers, rows: Sample, rng: np.random.Generator) -> None:
        self.layers = layers
        self.averaged = [layer.copy() for layer in layers]
        self.X = rows.X
        self.targets = np.ascontiguousarray(network._targets(rows.codes).T, np.float32)
        self.batch_rows = int(np.clip(len(rows.X) // FEWEST_STEPS, FEWEST_BATCH_ROWS, MOST_BATCH_ROWS))
        self.weights = (rows.weights / self.batch_rows).astype(np.float32)
        # The penalty that just shuts out an input of noise falls with the root of the rows.
        self.penalty = network.sparsity / len(rows.X) ** 0.5
        self.rng = rng
        self.adam = Adam(layers, network.learning_rate)
        kept = np.float32(1 - network.dropout)
        self.masks = [(rng.random((MASK_ROWS, each.shape[1]), np.float32) < kept) / kept for each in layers[:-1]]

    def run_epoch(self) -> None:
        order = self.rng.permutation(len(self.X))[:MOST_EPOCH_ROWS]
        batches = np.array_split(order, max(len(order) // self.batch_rows, 1))
        starts = self.rng.integers(MASK_ROWS - len(batches[0]), size=len(batches))
        for batch, start in zip(batches, starts, strict=True):
            masks = [each[start : start + len(batch)] for each in self.masks]
            slopes = gradients(self.layers, self.X[batch], self.targets[batch], self.weights[batch], masks)
            first = self.layers[0][:-1]
            slopes[0][:-1] += first * (self.penalty / (np.sqrt(np.einsum("ij,ij->i", first, first)) + 1e-3))[:, None]
            self.adam.step(self.layers, slopes)
            # The first steps count for more, so that the random start is soon forgotten.
            share = max(AVERAGING, 4 / (self.adam.steps + 4))
            for mean, layer in zip(self.averaged, self.layers, strict=True):
                mean += share * (layer - mean)


def _log_loss(log_odds: np.ndarray, rows: Sample) -> float:
    if log_odds.shape[1] == 1:
        log_odds = np.hstack([np.zeros_like(log_odds), log_odds])
    return float(np.average(-log_softmax(log_odds, axis=1)[np.arange(len(log_odds)), rows.codes], weights=rows.weights))
