"""Tuning with a neural network that predicts the score."""

import warnings
from collections.abc import Callable, Mapping
from itertools import product

import numpy as np
from optuna.distributions import BaseDistribution

from automl_imb.contract import History, Tuner
from automl_imb_plugins.tuners.grid import new_grid_points

FINE = 41


class MLPSurrogateTuner(Tuner):
    """Scores a coarse grid, fits a small network to the scores, and proposes its best point on a fine grid.

    Step 4 of "An Adaptive Imbalance-Aware Hybrid SVM Framework for Classification of Imbalanced Datasets" (ECSA-13,
    2026): 16 and 8 ReLU units, L-BFGS, and 41 values an axis. Beyond the paper: any flat space, with 41 x 41 random
    points where it has over two axes; scores are standardised; the proposal is evaluated, and the network refitted.

    Parameters
    ----------
    seed, space
        As for `Tuner`.
    n_initial : int, default=25
        How many points of the grid of five values an axis are tried first.
    max_iter : int, default=5000
        The most L-BFGS iterations a fit.
    """

    def __init__(
        self,
        seed: int | None = None,
        space: Mapping[str, BaseDistribution] | None = None,
        n_initial: int = 25,
        max_iter: int = 5000,
    ) -> None:
        super().__init__(seed, space)
        self.n_initial, self.max_iter = n_initial, max_iter

    def propose(self, history: History, rng: np.random.Generator) -> np.ndarray | None:
        if len(history.tried) < self.n_initial and (point := next(new_grid_points(history, 5), None)) is not None:
            return point
        if len(history.scores) < 3:
            return history.draw(rng)
        ticks = [np.linspace(0, 1, int(min(axis.size, FINE))) for axis in history.axes]
        if len(ticks) <= 2:
            points = np.array(list(product(*ticks)))
        else:
            points = np.column_stack([rng.choice(values, FINE * FINE) for values in ticks])
        predicted = self.surface(history, int(rng.integers(2**31)))(points)
        return next((point for point in points[np.argsort(-predicted)] if history.is_new(point)), None)

    def surface(self, history: History, seed: int) -> Callable[[np.ndarray], np.ndarray]:
        """The network's prediction of the score, as a function of points."""
        from sklearn.exceptions import ConvergenceWarning  # Listing the plugins need not wait for scikit-learn.
        from sklearn.neural_network import MLPRegressor

        def features(points: np.ndarray) -> np.ndarray:
            columns = [
                at[:, None] if axis.ordered else np.eye(int(axis.size))[np.rint(at * (axis.size - 1)).astype(int)]
                for axis, at in zip(history.axes, points.T, strict=True)
            ]
            return np.hstack(columns)

        known, scores = features(history.points), history.scores
        centre, spread = known.mean(axis=0), np.maximum(known.std(axis=0), 0.1)
        network = MLPRegressor(
            hidden_layer_sizes=(16, 8), solver="lbfgs", alpha=0.001, max_iter=self.max_iter, random_state=seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit((known - centre) / spread, (scores - scores.mean()) / (scores.std() or 1))
        return lambda points: network.predict((features(points) - centre) / spread) * scores.std() + scores.mean()
