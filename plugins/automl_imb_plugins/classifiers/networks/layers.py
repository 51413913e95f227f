"""A stack of dense layers with rectifiers between them: its output, its gradients, and a step of Adam."""

from itertools import pairwise

import numpy as np

# Each layer is one matrix, whose last row holds the biases.
Layers = list[np.ndarray]

MOMENTUM = 0.9
VARIANCE_MOMENTUM = 0.99
# Keeps the moments of a dead unit away from the subnormal numbers, on which a processor is a hundred times slower.
TINY = 1e-20


def initial_layers(sizes: list[int], output_biases: np.ndarray, rng: np.random.Generator) -> Layers:
    """Random layers whose output starts near ``output_biases``."""
    layers = [np.vstack([rng.normal(0, n_in**-0.5, (n_in, n_out)), np.zeros(n_out)]) for n_in, n_out in pairwise(sizes)]
    layers[-1] *= 0.1
    layers[-1][-1] = output_biases
    return [layer.astype(np.float32) for layer in layers]


def output(layers: Layers, X: np.ndarray) -> np.ndarray:
    for layer in layers[:-1]:
        X = np.maximum(X @ layer[:-1] + layer[-1], 0)
    return X @ layers[-1][:-1] + layers[-1][-1]


def gradients(
    layers: Layers, X: np.ndarray, targets: np.ndarray, weights: np.ndarray, masks: list[np.ndarray]
) -> Layers:
    """Of the weighted sum of the rows' log losses. Each hidden layer's output is multiplied by its entry of ``masks``.

    ``targets`` has one column for two classes, and else one a class.
    """
    inputs, gates = [X], []
    for layer, mask in zip(layers[:-1], masks, strict=True):
        hidden = inputs[-1] @ layer[:-1]
        hidden += layer[-1]
        gates.append((hidden > 0) * mask)
        hidden *= gates[-1]
        inputs.append(hidden)
    slopes = (probabilities(inputs[-1] @ layers[-1][:-1] + layers[-1][-1]) - targets) * weights[:, None]
    found = [np.empty_like(layer) for layer in layers]
    for at in reversed(range(len(layers))):
        np.matmul(inputs[at].T, slopes, out=found[at][:-1])
        found[at][-1] = slopes.sum(axis=0)
        if at:
            slopes = slopes @ layers[at][:-1].T
            slopes *= gates[at - 1]
    return found


def probabilities(log_odds: np.ndarray) -> np.ndarray:
    """In the shape of ``log_odds``."""
    if log_odds.shape[1] == 1:
        return 0.5 + 0.5 * np.tanh(0.5 * log_odds)
    odds = np.exp(np.maximum(log_odds - log_odds.max(axis=1, keepdims=True), -30))
    return odds / odds.sum(axis=1, keepdims=True)


class Adam:
    """Moves layers against their gradients, as in Kingma and Ba (ICLR 2015)."""

    def __init__(self, layers: Layers, learning_rate: float) -> None:
        self.learning_rate = learning_rate
        self.steps = 0
        self._means = [np.zeros_like(layer) for layer in layers]
        self._variances = [np.zeros_like(layer) for layer in layers]

    def step(self, layers: Layers, slopes: Layers) -> None:
        self.steps += 1
        size = self.learning_rate * (1 - VARIANCE_MOMENTUM**self.steps) ** 0.5 / (1 - MOMENTUM**self.steps)
        for layer, slope, mean, variance in zip(layers, slopes, self._means, self._variances, strict=True):
            mean += (1 - MOMENTUM) * (slope - mean) + TINY
            variance += (1 - VARIANCE_MOMENTUM) * (slope * slope - variance) + TINY
            layer -= size * mean / (np.sqrt(variance) + 1e-8)
